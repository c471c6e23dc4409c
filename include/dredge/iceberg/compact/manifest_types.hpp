#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/iceberg/options.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::iceberg {

struct ManifestOptions {
    /// Of new manifests, in bytes. The default is the table's `commit.manifest.target-size-bytes`, or else 8 MiB.
    std::optional<std::uint64_t> target_size{};
    /// The fewest small manifests of one spec and content that are worth merging.
    std::size_t min_files = 2;
    ReadOptions read{};
    /// Also takes each manifest with an entry of a removed file, which still has that file's bounds and partition.
    bool purge = false;
};

/// Manifests that are replaced together.
struct ManifestGroup {
    std::int32_t spec_id = 0;
    bool holds_deletes = false;
    std::vector<std::string> inputs{};
    std::vector<std::string> outputs{};  ///< Empty in a plan.
    std::uint64_t bytes_in = 0;
    /// In a plan, these two are estimates.
    std::uint64_t manifests_out = 0;
    std::uint64_t bytes_out = 0;
};

struct ManifestReport {
    bool applied = false;
    std::vector<ManifestGroup> groups{};
    std::vector<Held> held{};
    std::optional<std::int64_t> snapshot_id{};  ///< The one that it committed, or else the one that it planned on.
    std::vector<std::string> notices{};
};

}  // namespace dredge::iceberg
