#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/size.hpp>
#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/cleanup.hpp>
#include <dredge/delta/vacuum.hpp>
#include <dredge/lake/jobs/delta.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace dredge::lake {

namespace detail {

inline Change checkpoint_change(delta::CheckpointReport report, bool is_written) {
    const std::string version = std::to_string(report.version);
    const std::string what = std::string(report.is_v2 ? "a V2" : "a classic") + " checkpoint of version " + version +
                             " with " + counted(report.actions, "action");
    Change change{.is_needed = report.needed, .version = report.version, .notices = std::move(report.notices)};
    if (!report.needed) {
        change.summary = "Version " + version + " already has a sound checkpoint.";
    } else {
        change.summary = is_written ? "Wrote " + what + ", " + format_bytes(report.written_bytes) + "."
                                    : "Would write " + what + ".";
    }
    change.fields = {
        {"version", report.version}, {"needed", report.needed},   {"kind", report.is_v2 ? "v2" : "classic"},
        {"actions", report.actions}, {"written", report.written}, {"written_bytes", report.written_bytes}};
    return change;
}

inline delta::VacuumOptions vacuum_options(const Vacuum::Options& options, const JobContext& context) {
    return {.retention = options.retention,
            .force = options.force,
            .log_only = options.log_only,
            .unknown_files = options.unknown_files,
            .surroundings = context.surroundings};
}

inline delta::CleanupOptions cleanup_options(const Cleanup::Options& options, const JobContext& context) {
    return {.retention = options.retention, .force = options.force, .surroundings = context.surroundings};
}

}  // namespace detail

DREDGE_INLINE Plan Vacuum::plan(const JobContext& context) const {
    return delta::plan_vacuum(context.table.as_delta(), context.now, detail::vacuum_options(options, context));
}

DREDGE_INLINE Receipt Vacuum::run(const JobRun& run) const {
    // On an opening of its own, whose index of the log is gone before the receipt grows.
    Plan fresh =
        run.approved_part(delta::plan_vacuum(delta::Table(run.table.fs(), run.table.path(), {run.table.threads()}),
                                             run.now, detail::vacuum_options(options, run)));
    const AnyFs fs = run.storage_for(fresh);
    return delta::apply_vacuum(fs, std::move(fresh), run.how);
}

DREDGE_INLINE Change Checkpoint::plan(const JobContext& context) const {
    const delta::Table& table = context.table.as_delta();
    if (!context.in_sweep) {
        return detail::checkpoint_change(delta::plan_checkpoint(table, context.now), false);
    }
    // A sweep decodes every page of a checkpoint only where a cleanup is to rely on it.
    const std::string version =
        context.is_after_rewrite ? "the new version" : "version " + std::to_string(table.version());
    return {.is_needed = context.is_after_rewrite || !table.is_checkpointed(),
            .summary = "Would write a checkpoint of " + version + ".",
            .version = table.version(),
            .fields = {{"version", table.version()}}};
}

DREDGE_INLINE Change Checkpoint::run(const JobRun& run) const {
    return detail::checkpoint_change(delta::write_checkpoint(run.table.as_delta(), run.now), true);
}

DREDGE_INLINE Plan Cleanup::plan(const JobContext& context) const {
    const delta::CleanupOptions wanted = detail::cleanup_options(options, context);
    delta::require_safe_retention(context.table.path(), wanted);
    const delta::Table& table = context.table.as_delta();
    return std::ranges::count(context.earlier_jobs, Checkpoint::name) != 0
               ? delta::preview_cleanup_after_checkpoint(table, context.now, wanted)
               : delta::plan_cleanup(table, context.now, wanted);
}

DREDGE_INLINE Receipt Cleanup::run(const JobRun& run) const {
    const delta::CleanupOptions wanted = detail::cleanup_options(options, run);
    // An approved plan may come from `plan_cleanup`, which keeps the last day in place of refusing.
    if (run.how.approved == nullptr) {
        delta::require_safe_retention(run.table.path(), wanted);
    }
    Plan fresh = run.approved_part(delta::plan_cleanup(run.table.as_delta(), run.now, wanted));
    const AnyFs fs = run.storage_for(fresh);
    return dredge::apply(fs, std::move(fresh), run.how);
}

}  // namespace dredge::lake
