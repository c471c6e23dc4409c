#pragma once

#include <dredge/hudi/config.hpp>
#include <dredge/hudi/file_group.hpp>
#include <dredge/hudi/timeline.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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

}  // namespace dredge::hudi
