#pragma once

#include <dredge/lake/detail/rehearsal_fs.hpp>
#include <dredge/lake/detail/run_job.hpp>

#include <exception>
#include <string>

namespace dredge::lake::detail {

/// Runs `action`, and keeps whatever goes wrong in `error`, so that one table cannot stop the rest.
template <class Action>
void contain(std::optional<Error>& error, std::string_view path, Action action) {
    try {
        action();
    } catch (const Error& thrown) {
        error = thrown;
    } catch (const std::exception& thrown) {
        error = Error(ErrorKind::io, path, thrown.what());
    }
}

/// The three jobs share one listing and one replay of the log.
inline void plan_delta_jobs(const AnyFs& fs, Time now, std::size_t threads, TablePlan& table) {
    const std::vector<FileInfo> sidecars = delta::detail::list_sidecars(fs, table.path);
    const delta::detail::Log<AnyFs> log(fs, table.path, threads);
    const delta::detail::Replay latest = delta::detail::replay_latest(log, delta::detail::Reading::files);
    table.jobs.push_back({Job::vacuum, {}, delta::detail::plan_vacuum(log, latest, now, {})});

    const bool is_checkpointed =
        latest.version == 0 || (latest.checkpoint != nullptr && latest.checkpoint->version == latest.version);
    if (!is_checkpointed) {
        table.jobs.push_back({Job::checkpoint, {}, {{.root = table.path, .version = latest.version}}});
    }
    if (is_checkpointed ||
        delta::detail::Properties(table.path, latest.metadata()).log_retention().length > Duration{}) {
        table.jobs.push_back({Job::cleanup, {}, delta::detail::plan_cleanup(log, latest, sidecars, now, {})});
        return;
    }
    // With no retention, the new checkpoint expires at once and frees the log in this same sweep.
    const AnyFs rehearsal{RehearsalFs(fs, now)};
    const AnyClock clock = any_clock(ManualClock(now));
    delta::write_checkpoint(rehearsal, clock, table.path, {threads});
    table.jobs.push_back({Job::cleanup, {}, delta::plan_cleanup(rehearsal, clock, table.path, {.threads = threads})});
}

inline void plan_iceberg_jobs(Access access, const AnyClock& clock, std::size_t threads, TablePlan& table) {
    const iceberg::Table state = access.catalog.load(access.name);
    if (state.is_guess()) {
        table.skip_reason = state.doubt();
        return;
    }
    const JobRunner runner(std::move(access), table.path, clock, threads);
    table.jobs.push_back({Job::expire, {}, runner.plan(Job::expire, {})});
    try {
        Plan orphans = runner.plan(Job::orphans, {});
        // The files that an interrupted expiry left behind are in both plans.
        std::unordered_set<std::string_view> expired;
        for (const Stage& stage : table.jobs.back().plan.stages) {
            for (const PlannedFile& file : stage) {
                expired.insert(file.path);
            }
        }
        for (Stage& stage : orphans.stages) {
            std::erase_if(stage, [&](const PlannedFile& file) { return expired.contains(file.path); });
        }
        table.jobs.push_back({Job::orphans, {}, std::move(orphans)});
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::refused) {
            throw;
        }
        table.notices.push_back("Orphans are left alone: " + error.message() + ".");
    }
}

inline TablePlan plan_table(const Table& table, const AnyClock& clock, std::size_t threads) {
    TablePlan plan{{.path = table.path,
                    .format = table.format,
                    .catalog_name = table.in_catalog ? table.name : "",
                    .error = table.error}};
    if (plan.error) {
        return plan;
    }
    if (!table.shared_with.empty()) {
        plan.skip_reason = "its folder is shared with " + in_quotes(table.shared_with.front());
    } else if (table.format == RootKind::hudi) {
        plan.skip_reason = "Hudi tables are only reported";
    } else if (table.format == RootKind::delta) {
        contain(plan.error, table.path, [&] { plan_delta_jobs(table.open().fs, clock.now(), threads, plan); });
    } else {
        contain(plan.error, table.path, [&] { plan_iceberg_jobs(table.open(), clock, threads, plan); });
    }
    if (plan.error) {
        plan.jobs.clear();
    }
    return plan;
}

}  // namespace dredge::lake::detail
