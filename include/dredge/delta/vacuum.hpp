#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/delta/detail/vacuum_planner.hpp>

#include <optional>
#include <string_view>
#include <utility>

namespace dredge::delta {

struct VacuumOptions {
    std::optional<Duration> retention{};  ///< Replaces `delta.deletedFileRetentionDuration`.
    bool force = false;                   ///< Allows a retention shorter than the table's.
    bool log_only = false;                ///< Deletes only files that the log names, so it finds no orphans.
    std::size_t threads = 0;
};

namespace detail {

/// Records the retention in `plan`, and returns the time before which files have expired.
inline Time vacuum_cutoff(const Replay& latest, const VacuumOptions& options, Time now, Plan& plan) {
    const Retention tables = Properties(plan.root, latest.metadata()).file_retention();
    const Retention retention = options.retention ? retention_from(*options.retention, "given for this run") : tables;
    const Time cutoff = retention_cutoff(now, retention.length);
    if (retention.length < tables.length && !options.force) {
        throw Error(ErrorKind::refused, plan.root,
                    "a retention of " + retention.setting.value + " is below the table's " + tables.setting.value +
                        " (" + tables.setting.origin +
                        "); add --force if no reader or writer can still need those files");
    }
    if (retention.length < std::chrono::hours{1} && !options.log_only) {
        plan.notices.emplace_back(
            "With a retention under an hour, files that a running writer has yet to commit look like orphans.");
    }
    plan.settings.push_back(retention.setting);
    return cutoff;
}

/// `latest` must have its files if it started from a checkpoint.
template <FileSystem Fs>
Plan plan_vacuum(const Log<Fs>& log, const Replay& latest, Time now, const VacuumOptions& options) {
    Plan plan = start_plan(log, latest);
    const Time cutoff = vacuum_cutoff(latest, options, now, plan);
    const History history = HistoryReader<Fs>(log, now).read();
    return VacuumPlanner<Fs>(log, latest, history, std::move(plan), cutoff, options.log_only).plan();
}

}  // namespace detail

/// Plans the removal of data files that no version within the retention needs. It keeps hidden
/// folders, UniForm metadata, nested tables, and files that are too young or not Delta's.
///
/// Throws `refused` for a retention that is too short or that the log cannot honour, for a shared
/// or catalog-managed table, and `unsupported` for an unknown feature.
template <FileSystem Fs, Clock C>
[[nodiscard]] Plan plan_vacuum(const Fs& fs, const C& clock, std::string_view table,
                               const VacuumOptions& options = {}) {
    const Time now = clock.now();
    const detail::Log<Fs> log(fs, table, options.threads);
    const detail::Replay latest =
        detail::replay_latest(log, log.checkpoints().empty() ? detail::Reading::table_only : detail::Reading::files);
    return detail::plan_vacuum(log, latest, now, options);
}

/// Carries out a vacuum's plan. Between rounds of deletes it reads the commits made since the plan,
/// and spares the files that they name, as a restore does.
template <FileSystem Fs>
[[nodiscard]] Receipt apply_vacuum(const Fs& fs, Plan plan, ApplyOptions options = {}) {
    options.guard = dredge::detail::both_guards(std::move(options.guard),
                                                detail::CommitWatch<Fs>(fs, plan.root, plan.version.value_or(0)));
    return dredge::apply(fs, std::move(plan), options);
}

}  // namespace dredge::delta
