#pragma once

#include <dredge/core/detail/approval.hpp>
#include <dredge/lake/detail/sweep/lake_view.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <utility>

namespace dredge::lake::detail {

using SurroundingsFor = std::function<Surroundings(const JobTraits&)>;

/// Plans one table's jobs on one reading of its metadata.
class TablePlanner {
public:
    TablePlanner(const OpenTable& table, std::span<const AnyJob> jobs, SurroundingsFor surroundings, Time now)
        : table_(&table),
          entry_(&table.entry()),
          jobs_(jobs),
          surroundings_(std::move(surroundings)),
          now_(now),
          plan_{{.path = entry_->path,
                 .format = entry_->format,
                 .catalog_name = entry_->in_catalog ? entry_->name : "",
                 .error = entry_->error}} {}

    TablePlan run() && {
        if (!plan_.error) {
            contain(plan_.error, entry_->path, [&] { plan_or_skip(); });
        }
        if (plan_.error || !plan_.skip_reason.empty()) {
            plan_.jobs.clear();
        }
        return std::move(plan_);
    }

private:
    void plan_or_skip() {
        try {
            if (!entry_->shared_with.empty()) {
                skip("shared_folder"_code, "its folder is shared with " + in_quotes(entry_->shared_with.front()));
                attempt([&] { add_evidence_of_derivation(); });
            } else if (std::ranges::count(jobs_, entry_->format, &AnyJob::format) == 0) {
                skip("no_job"_code, entry_->format == RootKind::hudi ? "a Hudi table's jobs need a policy"
                                                                     : "no job is for its format");
            } else if (entry_->format == RootKind::iceberg && table_->as_iceberg().state().is_guess()) {
                iceberg::require_own_folder(table_->as_iceberg(), table_->threads());
                skip("guess"_code, table_->as_iceberg().state().doubt());
            } else {
                std::ranges::for_each(jobs_, [&](const AnyJob& job) { add(job); });
            }
        } catch (const NotOurs& refusal) {
            skip("other_owner"_code, refusal.message());
        }
    }

    void skip(ReasonCode code, std::string reason) {
        plan_.skip_code = code;
        plan_.skip_reason = std::move(reason);
    }

    void add_evidence_of_derivation() {
        std::string evidence;
        if (entry_->format == RootKind::iceberg) {
            evidence = iceberg::derivation(table_->as_iceberg().state());
        } else if (entry_->format == RootKind::delta) {
            evidence = table_->as_delta().derivation();
        }
        plan_.skip_reason += evidence.empty() ? "" : ", and " + evidence;
    }

    void add(const AnyJob& job) {
        if (job.format() != entry_->format) {
            return;
        }
        JobContext context{.table = *table_,
                           .now = now_,
                           .threads = table_->threads(),
                           .surroundings = surroundings_(job.traits()),
                           .in_sweep = true};
        for (const JobPlan& earlier : plan_.jobs) {
            context.earlier_jobs.emplace_back(earlier.name());
        }
        try {
            JobPlan planned = plan_job(job, context);
            if (!planned.change || planned.change->is_needed) {
                drop_repeats(planned.plan);
                plan_.jobs.push_back(std::move(planned));
            }
        } catch (const NotOurs&) {
            throw;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::refused || job.traits().when_refused.empty()) {
                throw;
            }
            plan_.notices.push_back(std::string(job.traits().when_refused) + ": " + error.message() + ".");
        }
    }

    /// The files that an interrupted expiry left behind, for one, are orphans too.
    void drop_repeats(Plan& plan) const {
        for (const JobPlan& earlier : plan.file_count() == 0 ? std::span<const JobPlan>{} : plan_.jobs) {
            const auto taken = paths_in(earlier.plan);
            for (Stage& stage : plan.stages) {
                std::erase_if(stage, [&](const PlannedFile& file) { return taken.contains(file.path); });
            }
        }
    }

    const OpenTable* table_;
    const Table* entry_;
    std::span<const AnyJob> jobs_;
    SurroundingsFor surroundings_;
    Time now_;
    TablePlan plan_;
};

}  // namespace dredge::lake::detail
