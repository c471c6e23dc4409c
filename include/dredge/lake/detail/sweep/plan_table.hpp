#pragma once

#include <dredge/core/detail/approval.hpp>
#include <dredge/lake/detail/policy/table_policy.hpp>
#include <dredge/lake/detail/sweep/lake_view.hpp>
#include <dredge/lake/detail/sweep/setbacks.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/sweep_options.hpp>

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
    TablePlanner(const OpenTable& table, const SweepOptions& options, SurroundingsFor surroundings, Time now)
        : table_(&table),
          entry_(&table.entry()),
          options_(&options),
          surroundings_(std::move(surroundings)),
          now_(now),
          plan_{{.path = entry_->path,
                 .format = entry_->format,
                 .catalog_name = entry_->in_catalog ? entry_->name : "",
                 .error = entry_->error}} {
        if (options.policy) {
            jobs_ = policy_.emplace(*options.policy, *entry_, entry_->sight ? entry_->sight->root : "").jobs();
        } else {
            jobs_ = options.jobs.empty() ? standard_jobs() : options.jobs;
            std::erase_if(jobs_, [&](const AnyJob& job) { return job.format() != entry_->format; });
        }
    }

    TablePlan run() && {
        std::optional<Error> fatal = plan_.error;
        if (!fatal) {
            contain(fatal, entry_->path, [&] { plan_or_skip(); });
        }
        if (fatal || !plan_.skip_reason.empty()) {
            plan_.error = fatal;
            plan_.jobs.clear();
            plan_.setbacks.clear();
        }
        return std::move(plan_);
    }

private:
    void plan_or_skip() {
        const bool is_iceberg = entry_->format == RootKind::iceberg;
        try {
            if (!entry_->shared_with.empty()) {
                skip("shared_folder"_code, "its folder is shared with " + in_quotes(entry_->shared_with.front()));
                attempt([&] { add_evidence_of_derivation(); });
            } else if (jobs_.empty()) {
                skip("no_job"_code, entry_->format == RootKind::hudi ? "a Hudi table's jobs need a policy"
                                                                     : "no job is for its format");
            } else if (is_iceberg && table_->as_iceberg().state().is_guess()) {
                iceberg::require_own_folder(table_->as_iceberg(), table_->threads());
                skip("guess"_code, table_->as_iceberg().state().doubt());
            } else if (is_iceberg && !iceberg::allows_cleaning(table_->as_iceberg().state())) {
                iceberg::require_own_folder(table_->as_iceberg(), table_->threads());
                skip("gc_disabled"_code, "the table property gc.enabled is false");
            } else {
                std::ranges::for_each(jobs_, [&](const AnyJob& job) { try_to_add(job); });
                add_cautions();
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

    void try_to_add(const AnyJob& job) {
        if (lacks_its_dependency(plan_, job)) {
            return;
        }
        bool is_scheduled = false;
        try {
            const ScheduledJob scheduled = policy_ ? policy_->schedule(job, *table_) : ScheduledJob{job};
            is_scheduled = true;
            add(scheduled);
        } catch (const NotOurs&) {
            throw;
        } catch (const Error& error) {
            if (halts_table(error)) {
                throw;
            }
            if (!is_scheduled || !record_as_notice(plan_, job, error)) {
                record_error(plan_, job.name(), error);
            }
        }
    }

    void add(const ScheduledJob& scheduled) {
        const AnyJob& job = scheduled.job;
        if (options_->is_for_trash) {
            require_undoable(job, entry_->path);
        }
        JobContext context{.table = *table_,
                           .now = now_,
                           .threads = table_->threads(),
                           .surroundings = surroundings_(job.traits()),
                           .in_sweep = true};
        for (const JobPlan& earlier : plan_.jobs) {
            context.earlier_jobs.emplace_back(earlier.name());
            context.is_after_rewrite = context.is_after_rewrite || earlier.definition->traits().rewrites;
        }
        JobPlan planned = plan_job(job, context);
        if (planned.change && !planned.change->is_needed) {
            defer_what_is_over_budget(planned);
            return;
        }
        drop_repeats(planned.plan);
        planned.is_provisional = context.is_after_rewrite && job.traits().follows_rewrites;
        planned.from_policy = scheduled.settings;
        credit_policy(planned.plan.settings, planned.from_policy);
        if (!options_->names_held_files) {
            forget_held_names(planned.plan);
        }
        defer_what_is_over_budget(planned);
        plan_.jobs.push_back(std::move(planned));
    }

    void defer_what_is_over_budget(const JobPlan& job) {
        for (const Held& held : job.plan.held) {
            if (held.code == "over_budget"_code) {
                const Reason reason{held.code, "the table's max_rewrite leaves it for the next run"};
                plan_.setbacks.push_back({std::string(job.name()), Outcome::deferred, reason, held.files, held.bytes});
            }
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

    void add_cautions() {
        const auto commits = [](const JobPlan& job) { return job.change || job.plan.changes_metadata; };
        if (entry_->format == RootKind::iceberg && !entry_->in_catalog && std::ranges::any_of(plan_.jobs, commits)) {
            plan_.cautions.emplace_back(
                "A commit to a path table is unsafe beside a writer that uses Hadoop's catalog, which can overwrite "
                "it. "
                "Run the sweep while no such writer does.");
        }
    }

    const OpenTable* table_;
    const Table* entry_;
    const SweepOptions* options_;
    SurroundingsFor surroundings_;
    Time now_;
    TablePlan plan_;
    std::optional<TablePolicy> policy_;
    std::vector<AnyJob> jobs_;
};

}  // namespace dredge::lake::detail
