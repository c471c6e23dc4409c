#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/delta/detail/vacuum/planner.hpp>
#include <dredge/delta/options.hpp>

#include <optional>
#include <string_view>
#include <utility>

namespace dredge::delta {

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
                        "); add option `force` if no reader or writer can still need those files");
    }
    if (retention.length < std::chrono::hours{1} && !options.log_only) {
        plan.notices.emplace_back(
            "With a retention under an hour, files that a running writer has yet to commit look like orphans.");
    }
    plan.settings.push_back(retention.setting);
    plan.retention = retention.length;
    return cutoff;
}

/// `latest` must have its files if it started from a checkpoint. `files` receives what the log names.
template <FileSystem Fs>
Plan plan_vacuum(const Log<Fs>& log, const Replay& latest, Time now, const VacuumOptions& options,
                 std::optional<LoggedFiles>& files) {
    Plan plan = start_plan(log, latest, options.surroundings);
    const Time cutoff = vacuum_cutoff(latest, options, now, plan);
    return VacuumPlanner<Fs>(log, latest, files.emplace(log, latest, now), std::move(plan), cutoff, options).plan();
}

}  // namespace detail

/// Plans the removal of data files that no version within the retention needs. It keeps hidden
/// folders, UniForm metadata, nested tables, the files of pending commits, and files that are too
/// young or not Delta's.
///
/// Throws `refused` for a retention that is too short or that the log cannot honour, and for a table
/// that is shared or that a catalog or another system manages; `unsupported` for an unknown feature.
template <FileSystem Fs, Clock C>
[[nodiscard]] Plan plan_vacuum(const Fs& fs, const C& clock, std::string_view table,
                               const VacuumOptions& options = {}) {
    const Time now = clock.now();
    const detail::Log<Fs> log(fs, table, options.threads);
    const detail::Replay latest = detail::replay_for_history(log);
    std::optional<detail::LoggedFiles> files;
    return detail::plan_vacuum(log, latest, now, options, files);
}

/// Carries out a vacuum's plan. Around each round of deletes it reads the commits made since the
/// plan, and spares the files that they add, as a restore does. If one has already gone, it is
/// brought back from the trash, or else listed as `lost`.
template <FileSystem Fs>
[[nodiscard]] Receipt apply_vacuum(const Fs& fs, Plan plan, ApplyOptions options = {}) {
    options.guard = dredge::detail::both_guards(std::move(options.guard),
                                                detail::CommitWatch<Fs>(fs, plan.root, plan.version.value_or(0)));
    return dredge::apply(fs, std::move(plan), options);
}

}  // namespace dredge::delta
