#pragma once

#include <dredge/lake/open_trash.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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
[[nodiscard]] std::vector<TrashedRun> list_trash(const AnyFs& fs, std::span<const std::string> tables,
                                                 std::size_t threads = 0);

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
[[nodiscard]] Plan plan_empty_trash(const AnyFs& fs, const AnyClock& clock, std::string_view root,
                                    std::span<const std::string> tables, const EmptyTrashOptions& options = {});

template <Clock C>
[[nodiscard]] Plan plan_empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                    std::span<const std::string> tables, const EmptyTrashOptions& options = {}) {
    return plan_empty_trash(fs, AnyClock(clock), root, tables, options);
}

/// Deletes trashed files for good, sparing what later commits need. Only now is their space free.
[[nodiscard]] Receipt empty_trash(const AnyFs& fs, const AnyClock& clock, std::string_view root,
                                  std::span<const std::string> tables, const EmptyTrashOptions& options = {},
                                  const ApplyOptions& apply_options = {});

template <Clock C>
[[nodiscard]] Receipt empty_trash(const AnyFs& fs, const C& clock, std::string_view root,
                                  std::span<const std::string> tables, const EmptyTrashOptions& options = {},
                                  const ApplyOptions& apply_options = {}) {
    return empty_trash(fs, AnyClock(clock), root, tables, options, apply_options);
}

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/trash.hpp>
#endif
