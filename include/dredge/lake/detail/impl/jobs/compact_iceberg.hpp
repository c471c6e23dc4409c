#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/compact.hpp>
#include <dredge/iceberg/compact/manifests.hpp>
#include <dredge/lake/detail/jobs/rewrites.hpp>
#include <dredge/lake/jobs/compact_iceberg.hpp>

#include <string>
#include <utility>

namespace dredge::lake {
namespace detail {

/// Many JSON readers lose 64-bit numbers.
inline Change snapshot_change(rewrite::Report report, std::string_view noun) {
    Change change = rewrite_change(std::move(report), "snapshot", noun);
    change.fields.erase("version");
    change.fields["snapshot_id"] = change.version ? JsonValue(std::to_string(*change.version)) : JsonValue();
    return change;
}

inline Change compaction_change(const iceberg::CompactionReport& report) {
    Change change = snapshot_change(report, "file");
    change.fields.update(
        {{"delete_files_removed", report.delete_files_removed}, {"delete_files_added", report.delete_files_added}});
    if (report.delete_files_removed != 0) {
        change.summary = (change.is_needed ? change.summary + " " : "") +
                         (report.applied ? "Removed " : "Would remove ") +
                         counted(report.delete_files_removed, "delete file") +
                         (report.delete_files_added == 0
                              ? ""
                              : ", with " + std::to_string(report.delete_files_added) + " in their place") +
                         ".";
        change.is_needed = true;
    }
    return change;
}

inline iceberg::ManifestOptions manifest_options(const CompactManifests::Options& options, const JobContext& context) {
    return {options.target_size,
            min_files_of(options.min_files, context),
            {context.threads, !options.ignore_totals},
            options.purge};
}

inline Change manifest_change(iceberg::ManifestReport done) {
    rewrite::Report report{.applied = done.applied,
                           .held = std::move(done.held),
                           .version = done.snapshot_id,
                           .notices = std::move(done.notices)};
    for (iceberg::ManifestGroup& group : done.groups) {
        report.add_group({.partition = "spec " + std::to_string(group.spec_id),
                          .reason = group.holds_deletes ? "delete manifests" : "data manifests",
                          .inputs = std::move(group.inputs),
                          .outputs = std::move(group.outputs),
                          .files_out = group.manifests_out,
                          .bytes_in = group.bytes_in,
                          .bytes_out = group.bytes_out});
    }
    const JsonValue counts{{"manifests_in", report.files_in}, {"manifests_out", report.files_out}};
    Change change = snapshot_change(std::move(report), "manifest");
    change.fields.update(counts);
    return change;
}

}  // namespace detail

DREDGE_INLINE Change CompactIceberg::plan(const JobContext& context) const {
    const iceberg::CompactionPlan plan =
        iceberg::plan_compaction(context.table.as_iceberg(), detail::compact_options(options, context),
                                 {context.threads, !options.ignore_totals});
    const iceberg::CompactionReport report = iceberg::preview(plan);
    Change change = detail::compaction_change(report);
    change.approval = detail::approval_of(report, plan.options.min_files, plan.deletes_removed);
    return change;
}

DREDGE_INLINE Change CompactIceberg::run(const JobRun& run) const {
    return detail::compaction_change(iceberg::compact(
        run.table.as_iceberg(), detail::compact_options(options, run), detail::commit_options(options, run.how.stop),
        detail::run_options(options, run), {run.threads, !options.ignore_totals}));
}

DREDGE_INLINE Change CompactManifests::plan(const JobContext& context) const {
    const iceberg::ManifestOptions wanted = detail::manifest_options(options, context);
    Change change = detail::manifest_change(iceberg::plan_manifest_compaction(context.table.as_iceberg(), wanted));
    change.approval = {{"min_files", wanted.min_files}};
    return change;
}

DREDGE_INLINE Change CompactManifests::run(const JobRun& run) const {
    return detail::manifest_change(iceberg::compact_manifests(run.table.as_iceberg(), run.clock,
                                                              detail::manifest_options(options, run), run.how.stop));
}

}  // namespace dredge::lake
