#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/cleanup.hpp>
#include <dredge/delta/detail/cleanup/boundary.hpp>
#include <dredge/delta/detail/cleanup/log_litter.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/owners.hpp>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace dredge::delta {

namespace detail {

/// The versions before `first_kept` that the log can rebuild now, judging by its file names.
inline std::vector<std::int64_t> replayable_before(const LogListing& log, std::int64_t first_kept) {
    std::vector<std::int64_t> versions;
    for (const LogFile& file : log.files()) {
        const std::int64_t version = file.parsed.version;
        const std::int64_t previous = versions.empty() ? -1 : versions.back();
        const bool continues = file.is(LogKind::commit) && version == previous + 1;
        const bool restarts = file.is(LogKind::checkpoint) && !log.checkpoints_at(version).empty();
        if (version < first_kept && version > previous && (continues || restarts)) {
            versions.push_back(version);
        }
    }
    return versions;
}

/// Counts the commits and checkpoints that stay, under the reason for each.
inline void hold_remaining(const Log& log, std::int64_t first_kept, Time cutoff, const Reason& why_expired_stay,
                           Plan& plan) {
    const Reason why_young_stay{"within_retention"_code,
                                "within the retention, which reaches back to " + format_time(cutoff)};
    for (const LogFile& file : log.files()) {
        if ((file.is(LogKind::commit) || file.is(LogKind::checkpoint)) && file.parsed.version >= first_kept &&
            !log.is_planned(file)) {
            hold_file(plan.held, is_expired(file, cutoff) ? why_expired_stay : why_young_stay, in_log(file.name),
                      file.bytes);
        }
    }
}

/// Records the retention in `plan`, and returns the time before which files have expired.
inline Time cleanup_cutoff(const Properties& properties, const CleanupOptions& options, Time now, Plan& plan) {
    const Retention retention =
        options.retention ? retention_from(*options.retention, "given for this run") : properties.log_retention();
    const Time cutoff = retention_cutoff(now, retention.length);
    if (retention.length < writer_grace && options.force) {
        plan.notices.emplace_back(
            "With a retention under 24 hours, a writer that is still running can take a freed number and lose its "
            "commit.");
    }
    plan.settings.push_back(retention.setting);
    return cutoff;
}

inline Plan plan_log(const Log& log, const Replay& latest, const std::vector<FileInfo>& sidecars, Time now,
                     const CleanupOptions& options) {
    Plan plan = start_plan(log, latest, options.surroundings);
    const Properties properties(log.table(), latest.metadata());
    const Time cutoff = cleanup_cutoff(properties, options, now, plan);
    const Reason obstacle =
        properties.flag("delta.enableExpiredLogCleanup").value_or(true)
            ? options.surroundings.why_kept(delta_mark)
            : Reason{"cleanup_disabled"_code, "the table property delta.enableExpiredLogCleanup is false"};
    if (!obstacle.empty()) {
        hold_remaining(log, 0, Time::max(), obstacle, plan);
        return plan;
    }
    CleanupBoundary boundary(log, latest, cutoff, options.force ? Time::max() : time_before(now, writer_grace));
    const std::int64_t first_kept = boundary.find();
    plan.stages = superseded_files(log.files(), first_kept);
    plan.versions_lost = replayable_before(log, first_kept);
    hold_remaining(log, first_kept, cutoff, boundary.explain(first_kept), plan);
    LitterPlanner(log, plan, first_kept, options.force).add_all(sidecars, cutoff, now);
    return plan;
}

/// With `checkpoint_first`, as if the latest version had just been given one.
inline Plan plan_log_of(TableState& opened, Time now, const CleanupOptions& options, bool checkpoint_first) {
    const Log& listed = opened.log();
    const std::vector<FileInfo> sidecars = listed.has_entry(sidecar_folder)
                                               ? list_folder(listed.fs(), listed.path_of(sidecar_folder))
                                               : std::vector<FileInfo>{};
    // A sidecar may go only if the log was listed after it, so that its checkpoint is known.
    std::optional<TableState> relisted;
    TableState& state = sidecars.empty() ? opened : relisted.emplace(listed.fs(), listed.table(), listed.threads());
    const Replay& latest = state.latest(Reading::table_only);
    Plan plan = checkpoint_first ? plan_log(Log(state.log(), now), latest, sidecars, now, options)
                                 : plan_log(state.log(), latest, sidecars, now, options);
    if (!opened.is_alone()) {
        require_own_log(state.log(), latest);
    }
    return plan;
}

}  // namespace detail

DREDGE_INLINE Plan plan_cleanup(const Table& table, Time now, const CleanupOptions& options) {
    return detail::plan_log_of(table.state(), now, options, false);
}

DREDGE_INLINE Plan preview_cleanup_after_checkpoint(const Table& table, Time now, const CleanupOptions& options) {
    const Duration retention = options.retention
                                   ? *options.retention
                                   : detail::Properties(table.path(), table.metadata()).log_retention().length;
    if (retention > Duration{}) {
        return plan_cleanup(table, now, options);
    }
    Plan plan = detail::plan_log_of(table.state(), now, options, true);
    plan.needs_checkpoint = true;
    return plan;
}

DREDGE_INLINE void require_safe_retention(std::string_view table, const CleanupOptions& options) {
    if (options.retention && *options.retention < detail::writer_grace && !options.force) {
        throw Error(ErrorKind::refused, table,
                    "with a log retention under 24 hours, a slow writer could take a freed version number and lose "
                    "its commit; add option `force` if nothing is writing");
    }
}

}  // namespace dredge::delta
