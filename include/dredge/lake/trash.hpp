#pragma once

#include <dredge/lake/detail/trash/emptier.hpp>
#include <dredge/lake/open_trash.hpp>

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

/// What one run left in one table's trash.
struct TrashedRun {
    std::string path;  ///< Of the table.
    std::string run;
    std::optional<Time> time;  ///< Absent if its journal is gone.
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

/// Throws `unsupported` for a journal of a newer format version.
[[nodiscard]] inline std::vector<TrashedRun> list_trash(const AnyFs& fs, std::span<const std::string> tables,
                                                        std::size_t threads = 0) {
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

struct EmptyTrashOptions {
    Duration older_than{};
    std::size_t threads = 0;
    /// Places outside the root, for files that were trashed in a table's data folder there.
    std::vector<std::string> data_locations{};
};

/// What `empty_trash` would delete. Paths are relative to `root`, under which all `tables` lie.
///
/// It holds each file that one of `tables` needs, its own table being judged by the retention of the
/// run that moved it, and the whole trash of a table that cannot be read.
template <Clock C>
[[nodiscard]] Plan plan_empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                    std::span<const std::string> tables, const EmptyTrashOptions& options = {}) {
    const detail::TrashEmptier::Settings settings{std::string(root), options.data_locations, options.older_than,
                                                  clock.now(), options.threads};
    return detail::TrashEmptier(fs, tables, settings).plan();
}

/// Deletes trashed files for good, sparing what later commits need. Only now is their space free.
template <Clock C>
[[nodiscard]] Receipt empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                  std::span<const std::string> tables, const EmptyTrashOptions& options = {},
                                  const ApplyOptions& apply_options = {}) {
    const detail::TrashEmptier::Settings settings{std::string(root), options.data_locations, options.older_than,
                                                  clock.now(), options.threads};
    return detail::TrashEmptier(fs, tables, settings).empty(apply_options);
}

}  // namespace dredge::lake
