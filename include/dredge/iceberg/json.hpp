#pragma once

#include <dredge/iceberg/scan/types.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/table/json.hpp>

#include <cstddef>
#include <cstdint>

namespace dredge::iceberg {

/// The definition, refs and snapshots of a table, and the totals of the chosen snapshot. Secrets in properties are
/// masked.
[[nodiscard]] JsonValue inspection_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice = {},
                                        const ReadOptions& options = {});

/// The chosen snapshot's manifests, with their partition ranges.
[[nodiscard]] JsonValue manifests_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice = {},
                                       const ReadOptions& options = {});

struct FilesDocument {
    JsonValue json;
    std::uint64_t files = 0;  ///< All of them, listed or not.
    std::uint64_t bytes = 0;
};

/// The chosen snapshot's live files, with their column bounds. Only the first `most_listed` are in the document.
[[nodiscard]] FilesDocument files_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice = {},
                                       const ReadOptions& options = {}, std::size_t most_listed = SIZE_MAX);

struct ScanDocument {
    JsonValue json;
    ScanReport report;
};

/// What `plan_scan` finds. Only the first `most_listed` tasks are in the document.
[[nodiscard]] ScanDocument scan_json(const AnyFs& fs, const Table& table, const ScanOptions& options,
                                     std::size_t most_listed = SIZE_MAX);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/json.hpp>
#endif
