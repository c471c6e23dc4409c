#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/vacuum/planner.hpp>
#include <dredge/delta/vacuum.hpp>

#include <algorithm>
#include <chrono>
#include <optional>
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

/// They say which versions a delete would cost, and may know a file that the checkpoint has forgotten.
inline bool needs_no_older_commits(const Plan& plan) {
    return std::ranges::all_of(plan.held, [](const Held& held) {
        return held.code == "within_retention"_code || held.code == "too_young"_code;
    });
}

}  // namespace detail

DREDGE_INLINE Plan plan_vacuum(const Table& table, Time now, const VacuumOptions& options) {
    detail::TableState& state = table.state();
    Plan empty;
    Time cutoff;
    const auto read_log = [&] {
        const detail::Replay& latest = state.latest_for_history();
        empty = detail::start_plan(state.log(), latest, options.surroundings);
        cutoff = detail::vacuum_cutoff(latest, options, now, empty);
        if (!options.log_only) {
            state.index_files(now, cutoff);
        }
    };
    std::optional<detail::TreeListing> listing;
    if (options.log_only) {
        read_log();
    } else {
        listing = detail::list_beside(state.log().fs(), table.path(), state.log().threads(), read_log);
    }
    const auto planner = [&](detail::LoggedFiles& files) {
        return detail::VacuumPlanner(state.log(), state.latest_for_history(), files, empty, cutoff, options);
    };
    std::optional<Plan> plan;
    const auto plan_from_recent = [&](detail::LoggedFiles& files) {
        plan = planner(files).plan_if_idle(listing);
        return plan && detail::needs_no_older_commits(*plan);
    };
    if (options.log_only || !state.try_recent_files(now, cutoff, plan_from_recent)) {
        plan = state.with_logged_files(
            now, [&](detail::LoggedFiles& files) { return planner(files).plan(std::move(listing)); });
    }
    state.mark_alone();
    return std::move(plan).value();
}

DREDGE_INLINE Receipt apply_vacuum(const AnyFs& fs, Plan plan, ApplyOptions options) {
    options.guard =
        detail::both_guards(std::move(options.guard), detail::CommitWatch(fs, plan.root, plan.version.value_or(0)));
    return dredge::apply(fs, std::move(plan), options);
}

}  // namespace dredge::delta
