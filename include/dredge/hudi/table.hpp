#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/hudi/config.hpp>
#include <dredge/hudi/file_group.hpp>
#include <dredge/hudi/timeline.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a Hudi table holds: its settings, timeline and file groups. To read rows, see <dredge/hudi/read.hpp>.
namespace dredge::hudi {

namespace detail {
class History;
}

struct OpenOptions {
    /// Leaves out commits that started later. It is an instant time, or an ISO 8601 time. The timeline
    /// does not store the writer's zone, so write it as the writer's clock read, without a zone.
    std::optional<std::string> as_of{};
    std::size_t threads = 0;
};

/// A table as it was when opened. Later commits do not show.
struct Table {
    std::string path;
    Config config;
    std::vector<Instant> timeline{};                   ///< Archived and active, oldest first, whatever `as_of` is.
    std::vector<FileGroup> file_groups{};              ///< By partition and id.
    std::vector<std::string> notices{};                ///< Files that were skipped, and why.
    std::shared_ptr<const detail::History> history{};  ///< For `read`.
};

/// Reads the properties and the timeline, and lists the data files. It opens none of them, and works
/// on a table whose merge strategy or features `read` would refuse.
///
/// Throws `not_found` if `path` is not a Hudi table or `as_of` has been cleaned away, and `unsupported`
/// unless its version is 6, 8 or 9.
[[nodiscard]] Table open_table(const AnyFs& fs, std::string_view path, const OpenOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path, const OpenOptions& options = {}) {
    return open_table(AnyFs(fs), path, options);
}

/// Throws `refused` for an output in a Hudi table's folder, where it could be taken for one of the table's files.
void require_not_in_table(const AnyFs& fs, std::string_view path);

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/table.hpp>
#endif
