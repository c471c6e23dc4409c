#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/iceberg/table_handle.hpp>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

// Merges the manifests of main's head, so that scans are planned in fewer requests. It deletes nothing that was
// committed; an expiry does that.
namespace dredge::iceberg {

struct ManifestOptions {
    /// Of new manifests, in bytes. The default is the table's `commit.manifest.target-size-bytes`, or else 8 MiB.
    std::optional<std::uint64_t> target_size{};
    /// The fewest small manifests of one spec and content that are worth merging.
    std::size_t min_files = 2;
    ReadOptions read{};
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

/// Takes the manifests under three quarters of the target, and those far over it. It changes nothing.
/// Throws `refused` for a table that is encrypted, or that another system manages.
[[nodiscard]] ManifestReport plan_manifest_compaction(const TableHandle& table, const ManifestOptions& options = {});

/// Plans, writes the entries in the order of their partitions with every field that they have, reads them back and
/// commits. If another writer replaces one of the manifests meanwhile, it starts again from the new head.
///
/// It throws as `commit_with_retries` does, and `refused` for a guess.
ManifestReport compact_manifests(const TableHandle& table, const AnyClock& clock, const ManifestOptions& options = {},
                                 const std::stop_token& stop = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/compact_manifests.hpp>
#endif
