#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/size.hpp>
#include <dredge/delta/compact.hpp>
#include <dredge/delta/restore.hpp>
#include <dredge/lake/jobs/compact.hpp>
#include <dredge/rewrite/json.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

inline delta::CompactOptions compact_options(const CompactDelta::Options& options, const JobContext& context) {
    const std::int64_t min_files = options.min_files.value_or(context.in_sweep ? 5 : 2);
    if (min_files < 1) {
        throw Error(ErrorKind::invalid_argument, "", "option `min_files` must be at least 1");
    }
    if (options.where && trim(*options.where).empty()) {
        throw Error(ErrorKind::invalid_argument, "", "option `where` is empty");
    }
    return {.target_size = options.target_size,
            .min_files = static_cast<std::size_t>(min_files),
            .where = options.where.value_or(""),
            .purge = options.purge,
            .sort_by = options.sort_by,
            .zorder_by = options.zorder_by,
            .max_rewrite = options.max_rewrite,
            .only_files = options.only_files};
}

inline Change rewrite_change(rewrite::Report report) {
    const auto files = [](std::uint64_t count, std::uint64_t bytes) {
        return counted(count, "file") + " (" + format_bytes(bytes) + ")";
    };
    Change change{.is_needed = !report.groups.empty(), .version = report.version, .fields = as_json(report)};
    if (report.groups.empty()) {
        change.summary = report.applied && !(report.ok() && report.conflicts.empty()) ? "Nothing was committed."
                                                                                      : "There is nothing to compact.";
    } else {
        change.summary = (report.applied ? "Rewrote " : "Would rewrite ") + files(report.files_in, report.bytes_in) +
                         (report.applied ? " as " : " as about ") + files(report.files_out, report.bytes_out) +
                         (report.rows_purged == 0 ? "" : ", without " + counted(report.rows_purged, "deleted row")) +
                         (report.applied ? ", in version " + std::to_string(report.version.value_or(0)) : "") + ".";
    }
    change.fields.erase("held");
    change.notices = std::move(report.notices);
    change.held = std::move(report.held);
    change.cancelled = report.cancelled;
    for (const Error& error : report.errors) {
        change.failed.push_back({error.path(), error.message()});
    }
    return change;
}

inline std::int64_t version_to_restore(const RestoreDelta::Options& options, const delta::Table& table) {
    if (!options.to) {
        throw Error(ErrorKind::invalid_argument, "", "name a version with option `to`");
    }
    if (options.from.value_or(table.version()) != table.version()) {
        throw Error(ErrorKind::conflict, table.path(),
                    "the table has had a commit since the restore was planned; plan it again");
    }
    return *options.to;
}

inline Change restore_change(delta::RestoreReport report, std::int64_t to, bool is_applied) {
    const std::string what = "version " + std::to_string(to) + ": " + counted(report.files_restored, "file") +
                             " back in and " + std::to_string(report.files_removed) + " out" +
                             (report.changes_metadata ? ", with its schema and properties" : "");
    Change change{.is_needed = report.is_needed, .version = report.version, .notices = std::move(report.notices)};
    if (!report.is_needed) {
        change.summary = "The table is already as it was in version " + std::to_string(to) + ".";
    } else {
        change.summary = is_applied ? "Version " + std::to_string(report.version) + " restores " + what + "."
                                    : "Would restore " + what + ".";
    }
    change.fields = {{"version", report.version},
                     {"restored_version", to},
                     {"files_restored", report.files_restored},
                     {"bytes_restored", report.bytes_restored},
                     {"files_removed", report.files_removed},
                     {"bytes_removed", report.bytes_removed},
                     {"changes_metadata", report.changes_metadata}};
    for (const std::string& path : report.lost) {
        change.failed.push_back({path, "the new version needs it, and a vacuum has deleted it meanwhile"});
    }
    return change;
}

}  // namespace detail

DREDGE_INLINE Change CompactDelta::plan(const JobContext& context) const {
    const delta::Table& table = context.table.as_delta();
    const delta::CompactOptions wanted = detail::compact_options(options, context);
    const rewrite::Report report =
        delta::preview(table, delta::plan_compaction(table, wanted), {options.conditional_writers, options.no_writers});
    std::vector<std::string> inputs;
    for (const rewrite::GroupReport& group : report.groups) {
        inputs.insert(inputs.end(), group.inputs.begin(), group.inputs.end());
    }
    Change change = detail::rewrite_change(report);
    change.approval = {{"only_files", std::move(inputs)}, {"min_files", wanted.min_files}};
    return change;
}

DREDGE_INLINE Change CompactDelta::run(const JobRun& run) const {
    rewrite::RunOptions how{.clock = run.clock, .progress = run.how.progress};
    how.write.verify = !options.no_verify;
    how.write.memory_bytes = options.memory.value_or(how.write.memory_bytes);
    how.write.spill_folder = options.spill_folder.value_or("");
    how.write.threads = run.threads;
    return detail::rewrite_change(delta::compact(run.table.as_delta(), detail::compact_options(options, run),
                                                 {options.conditional_writers, options.no_writers, run.how.stop}, how));
}

DREDGE_INLINE Change RestoreDelta::plan(const JobContext& context) const {
    const delta::Table& table = context.table.as_delta();
    const std::int64_t to = detail::version_to_restore(options, table);
    Change change = detail::restore_change(
        delta::plan_restore(table, to, {options.conditional_writers, options.no_writers}), to, false);
    change.approval = {{"from", table.version()}};
    return change;
}

DREDGE_INLINE Change RestoreDelta::run(const JobRun& run) const {
    const delta::Table& table = run.table.as_delta();
    const std::int64_t to = detail::version_to_restore(options, table);
    return detail::restore_change(
        delta::restore(table, run.clock, to, {options.conditional_writers, options.no_writers, run.how.stop}), to,
        true);
}

}  // namespace dredge::lake
