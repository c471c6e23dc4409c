#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/clean.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/jobs/hudi.hpp>

namespace dredge::lake {

namespace detail {

inline hudi::CleanOptions clean_options(const CleanHudi::Options& options, const JobContext& context) {
    return {
        .keep_commits = options.keep_commits,
        .keep_versions = options.keep_versions,
        .keep_for = options.keep_for,
        .writers = {.are_stopped = options.no_writers, .time_zone = options.time_zone, .table_url = options.table_url},
        .surroundings = context.surroundings,
        .threads = context.threads,
        .min_retention = options.min_retention.value_or(Duration{})};
}

}  // namespace detail

DREDGE_INLINE std::string CleanHudi::file_group_of(std::string_view path) {
    std::string_view file = detail::base_name(path);
    detail::take_while(file, [](char letter) { return letter == '.'; });
    return join_path(detail::parent_path(path), file.substr(0, file.find('_')));
}

DREDGE_INLINE Plan CleanHudi::plan(const JobContext& context) const {
    return hudi::plan_clean(context.table.fs(), context.table.path(), context.now,
                            detail::clean_options(options, context));
}

DREDGE_INLINE Receipt CleanHudi::run(const JobRun& run) const {
    return hudi::clean(run.table.fs(), run.clock, run.table.path(), detail::clean_options(options, run), run.how);
}

}  // namespace dredge::lake
