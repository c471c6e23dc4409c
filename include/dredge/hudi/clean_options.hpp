#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/hudi/writers.hpp>
#include <dredge/table/surroundings.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace dredge::hudi {

/// Exactly one of the three policies must be set, since the table does not record its own.
struct CleanOptions {
    std::optional<std::int64_t> keep_commits{};   ///< Hudi's KEEP_LATEST_COMMITS.
    std::optional<std::int64_t> keep_versions{};  ///< KEEP_LATEST_FILE_VERSIONS: so many slices of each file group.
    std::optional<Duration> keep_for{};           ///< KEEP_LATEST_BY_HOURS.
    Writers writers{};
    Surroundings surroundings{};
    std::size_t threads = 0;
    /// Whatever was read this recently stays, whatever the policy says.
    Duration min_retention{};
};

}  // namespace dredge::hudi
