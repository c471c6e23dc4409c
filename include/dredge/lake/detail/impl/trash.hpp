#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/trash/emptier.hpp>
#include <dredge/lake/trash.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

DREDGE_INLINE std::vector<TrashedRun> list_trash(const AnyFs& fs, std::span<const std::string> tables,
                                                 std::size_t threads) {
    std::vector<TrashedRun> runs;
    for (const detail::RunContents& contents : detail::read_trash(fs, tables, "", threads)) {
        TrashedRun run{contents.table, contents.run, contents.time, contents.files.size()};
        for (const PlannedFile& file : contents.files) {
            run.bytes += file.bytes;
        }
        if (run.files != 0 || run.time) {
            runs.push_back(std::move(run));
        }
    }
    return runs;
}

DREDGE_INLINE Plan plan_empty_trash(const AnyFs& fs, const AnyClock& clock, std::string_view root,
                                    std::span<const std::string> tables, const EmptyTrashOptions& options) {
    const detail::TrashEmptier::Settings settings{std::string(root), options.data_locations, options.older_than,
                                                  clock.now(), options.threads};
    return detail::TrashEmptier(fs, tables, settings).plan();
}

DREDGE_INLINE Receipt empty_trash(const AnyFs& fs, const AnyClock& clock, std::string_view root,
                                  std::span<const std::string> tables, const EmptyTrashOptions& options,
                                  const ApplyOptions& apply_options) {
    const detail::StopScope heeding(apply_options.stop);
    const detail::TrashEmptier::Settings settings{std::string(root), options.data_locations, options.older_than,
                                                  clock.now(), options.threads};
    return detail::TrashEmptier(fs, tables, settings).empty(apply_options);
}

}  // namespace dredge::lake
