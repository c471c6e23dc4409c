#pragma once

#include <dredge/lake/detail/rehearsal_fs.hpp>
#include <dredge/lake/detail/run_job.hpp>
#include <dredge/lake/detail/sweep/lake_view.hpp>

#include <optional>
#include <string>
#include <utility>

namespace dredge::lake::detail {

/// Plans one table's jobs on one reading of its metadata, which mostly shows its needs too.
class TablePlanner {
public:
    TablePlanner(const Table& table, SurroundingsFor surroundings, NeedsCollector needs, Time now, std::size_t threads)
        : table_(&table),
          surroundings_(std::move(surroundings)),
          collector_(std::move(needs)),
          now_(now),
          threads_(threads),
          plan_{{.path = table.path,
                 .format = table.format,
                 .catalog_name = table.in_catalog ? table.name : "",
                 .error = table.error}} {}

    /// The needs are absent if they must be read separately.
    std::pair<TablePlan, std::optional<Needs>> run() && {
        if (!plan_.error) {
            contain(plan_.error, table_->path, [&] { plan_or_skip(); });
        }
        if (plan_.error || !plan_.skip_reason.empty()) {
            plan_.jobs.clear();
        }
        return {std::move(plan_), std::move(needs_)};
    }

private:
    void plan_or_skip() {
        if (!table_->shared_with.empty()) {
            plan_.skip_reason = "its folder is shared with " + in_quotes(table_->shared_with.front());
            attempt([&] { add_evidence_of_derivation(); });
            return;
        }
        try {
            switch (table_->format) {
                case RootKind::delta: plan_delta_jobs(table_->open().fs); break;
                case RootKind::iceberg: plan_iceberg_jobs(table_->open()); break;
                default: plan_.skip_reason = "Hudi tables are only reported"; break;
            }
        } catch (const NotOurs& refusal) {
            plan_.skip_reason = refusal.message();
        }
    }

    void add_evidence_of_derivation() {
        const Access access = table_->open();
        std::string evidence;
        if (table_->format == RootKind::iceberg) {
            evidence = iceberg::detail::derivation_of(access.catalog.load(access.name));
        } else if (table_->format == RootKind::delta) {
            const delta::detail::Log<AnyFs> log(access.fs, table_->path, threads_);
            evidence = xtable_evidence(replay_latest(log, delta::detail::Reading::table_only).metadata().properties);
        }
        plan_.skip_reason += evidence.empty() ? "" : ", and " + evidence;
    }

    void plan_delta_jobs(const AnyFs& fs) {
        namespace internals = delta::detail;
        const std::vector<FileInfo> sidecars = internals::list_sidecars(fs, plan_.path);
        const internals::Log<AnyFs> log(fs, plan_.path, threads_);
        const internals::Replay latest = replay_latest(log, internals::Reading::files);
        std::optional<internals::LoggedFiles> files;
        add(Job::vacuum, plan_vacuum(log, latest, now_, {.surroundings = surroundings_(Job::vacuum)}, files));
        collect_delta(log, latest, *files, now_, collector_);
        needs_ = std::move(collector_).finish();

        const bool is_checkpointed =
            latest.version == 0 || (latest.checkpoint != nullptr && latest.checkpoint->version == latest.version);
        if (!is_checkpointed) {
            add(Job::checkpoint, {{.root = plan_.path, .version = latest.version}});
        }
        const delta::CleanupOptions options{.threads = threads_, .surroundings = surroundings_(Job::cleanup)};
        if (is_checkpointed ||
            internals::Properties(plan_.path, latest.metadata()).log_retention().length > Duration{}) {
            add(Job::cleanup, plan_cleanup(log, latest, sidecars, now_, options));
            return;
        }
        // With no retention, the new checkpoint expires at once and frees the log in this same sweep.
        const AnyFs rehearsal{RehearsalFs(fs, now_)};
        const AnyClock clock = AnyClock(ManualClock(now_));
        delta::write_checkpoint(rehearsal, clock, plan_.path, {threads_});
        add(Job::cleanup, delta::plan_cleanup(rehearsal, clock, plan_.path, options));
    }

    void plan_iceberg_jobs(const Access& access) {
        namespace internals = iceberg::detail;
        const iceberg::Table state = access.catalog.load(access.name);
        if (state.is_guess()) {
            static_cast<void>(internals::require_ours(access.fs, state, threads_));
            plan_.skip_reason = state.doubt();
            return;
        }
        const iceberg::ExpiryOptions options{.read = {.threads = threads_}, .surroundings = surroundings_(Job::expire)};
        const Plan empty = internals::start_plan(access.fs, state, {}, threads_);
        const internals::Retention retention = internals::RetentionRules(state, options, now_, nullptr).decide();
        internals::GuardedPlan expiry = internals::ExpiryPlanner(access.fs, state, retention, options, empty).run();
        add(Job::expire, std::move(expiry.plan));
        if (!expiry.live.has_files_outside() && !state.is_moved() && table_->writes_to.empty() &&
            !collector_.is_contested()) {
            collector_.set_state(state_of(state));
            needs_ = std::move(collector_).finish();
        }
        try {
            plan_orphans(access, state, empty);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::refused) {
                throw;
            }
            plan_.notices.push_back("Orphans are left alone: " + error.message() + ".");
        }
    }

    void plan_orphans(const Access& access, const iceberg::Table& state, const Plan& empty) {
        const iceberg::OrphanOptions options{.read = {.threads = threads_},
                                             .surroundings = surroundings_(Job::orphans)};
        iceberg::detail::OrphanSearch<AnyFs> search(access.fs, state, options, now_, empty);
        Plan orphans = std::move(search).run([&] { return access.catalog.load(access.name); }).plan;
        // The files that an interrupted expiry left behind are in both plans.
        const auto expired = paths_in(plan_.jobs.back().plan);
        for (Stage& stage : orphans.stages) {
            std::erase_if(stage, [&](const PlannedFile& file) { return expired.contains(file.path); });
        }
        add(Job::orphans, std::move(orphans));
    }

    void add(Job job, Plan plan) { plan_.jobs.push_back({job, {}, std::move(plan)}); }

    const Table* table_;
    SurroundingsFor surroundings_;
    NeedsCollector collector_;
    Time now_;
    std::size_t threads_;
    TablePlan plan_;
    std::optional<Needs> needs_;
};

}  // namespace dredge::lake::detail
