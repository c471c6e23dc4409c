#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/compact.hpp>
#include <dredge/lake/detail/jobs/rewrites.hpp>
#include <dredge/lake/jobs/compact_hudi.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace dredge::lake {

namespace detail {

inline hudi::CompactOptions hudi_options(const CompactHudi::Options& options, const JobContext& context) {
    hudi::CompactOptions wanted{
        .writers = {.are_stopped = options.no_writers,
                    .only_schedule = options.writers_only_schedule,
                    .time_zone = options.time_zone},
        .drop_metadata_table = options.drop_metadata_table,
        .read_by = options.read_by ? std::optional(hudi::parse_release(*options.read_by)) : std::nullopt,
        .max_rewrite = options.max_rewrite,
        .only_groups = options.only_groups,
        .spill_folder = options.spill_folder.value_or(""),
        .verify = !options.no_verify,
        .threads = context.threads};
    wanted.memory_bytes = options.memory.value_or(wanted.memory_bytes);
    return wanted;
}

inline Change hudi_change(hudi::CompactionReport report) {
    const JsonValue instants = report.instants;
    report.version = instants.empty() ? std::nullopt : parse_integer<std::int64_t>(report.instants.back());
    Change change = rewrite_change(std::move(static_cast<rewrite::Report&>(report)), "instant");
    // An instant is text, because many JSON tools would round it.
    change.fields.erase("version");
    change.fields.update({{"instant", instants.empty() ? JsonValue() : instants.back()}, {"instants", instants}});
    return change;
}

}  // namespace detail

DREDGE_INLINE Change CompactHudi::plan(const JobContext& context) const {
    const hudi::CompactionReport report = hudi::plan_compaction(context.table.fs(), context.table.path(), context.now,
                                                                detail::hudi_options(options, context));
    Change change = detail::hudi_change(report);
    // A sweep must still tell of a group that it holds.
    change.is_needed = change.is_needed || (context.in_sweep && !report.held.empty());
    change.approval = {{"only_groups", report.file_groups}};
    return change;
}

DREDGE_INLINE Change CompactHudi::run(const JobRun& run) const {
    hudi::CompactOptions wanted = detail::hudi_options(options, run);
    wanted.stop = run.how.stop;
    wanted.progress = run.how.progress;
    return detail::hudi_change(hudi::compact(run.table.fs(), run.clock, run.table.path(), wanted));
}

}  // namespace dredge::lake
