#pragma once

#include <dredge/iceberg/compact/manifest_types.hpp>
#include <dredge/iceberg/table_handle.hpp>

#include <stop_token>

// Merges the manifests of main's head, so that scans are planned in fewer requests. It deletes nothing that was
// committed; an expiry does that.
namespace dredge::iceberg {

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
