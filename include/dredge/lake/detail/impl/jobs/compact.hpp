#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/compact.hpp>
#include <dredge/delta/restore.hpp>
#include <dredge/delta/touch.hpp>
#include <dredge/lake/detail/jobs/rewrites.hpp>
#include <dredge/lake/jobs/compact.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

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

inline Change touch_change(delta::TouchReport report, const std::string& summary) {
    return {.is_needed = true,
            .summary = summary,
            .version = report.version,
            .notices = std::move(report.notices),
            .fields = {{"version", report.version}}};
}

}  // namespace detail

DREDGE_INLINE Change CompactDelta::plan(const JobContext& context) const {
    const delta::Table& table = context.table.as_delta();
    const delta::CompactOptions wanted = detail::compact_options(options, context);
    const rewrite::Report report =
        delta::preview(table, delta::plan_compaction(table, wanted), detail::commit_options(options));
    Change change = detail::rewrite_change(report, "version");
    change.approval = detail::approval_of(report, wanted.min_files);
    return change;
}

DREDGE_INLINE Change CompactDelta::run(const JobRun& run) const {
    return detail::rewrite_change(
        delta::compact(run.table.as_delta(), detail::compact_options(options, run),
                       detail::commit_options(options, run.how.stop), detail::run_options(options, run)),
        "version");
}

DREDGE_INLINE Change RestoreDelta::plan(const JobContext& context) const {
    const delta::Table& table = context.table.as_delta();
    const std::int64_t to = detail::version_to_restore(options, table);
    Change change = detail::restore_change(delta::plan_restore(table, to, detail::commit_options(options)), to, false);
    change.approval = {{"from", table.version()}};
    return change;
}

DREDGE_INLINE Change RestoreDelta::run(const JobRun& run) const {
    const delta::Table& table = run.table.as_delta();
    const std::int64_t to = detail::version_to_restore(options, table);
    return detail::restore_change(delta::restore(table, run.clock, to, detail::commit_options(options, run.how.stop)),
                                  to, true);
}

DREDGE_INLINE Change TouchDelta::plan(const JobContext& context) const {
    return detail::touch_change(delta::plan_touch(context.table.as_delta(), detail::commit_options(options)),
                                "Would commit a version that changes nothing.");
}

DREDGE_INLINE Change TouchDelta::run(const JobRun& run) const {
    const delta::TouchReport report =
        delta::touch(run.table.as_delta(), run.clock, detail::commit_options(options, run.how.stop));
    return detail::touch_change(report, "The latest version is now " + std::to_string(report.version) + ".");
}

}  // namespace dredge::lake
