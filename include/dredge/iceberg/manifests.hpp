#pragma once

#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/iceberg/table.hpp>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace dredge::iceberg {

/// The manifests of a snapshot. A damaged or truncated file is `corrupt`, here and below.
[[nodiscard]] std::vector<Manifest> read_manifests(const AnyFs& fs, const Table& table, const Snapshot& snapshot,
                                                   const ReadOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] std::vector<Manifest> read_manifests(const Fs& fs, const Table& table, const Snapshot& snapshot,
                                                   const ReadOptions& options = {}) {
    return read_manifests(AnyFs(fs), table, snapshot, options);
}

/// Calls `visit` for each live file of `manifests`, with its statistics. The manifests are read in
/// parallel; the calls come one at a time and in order, from any of the threads.
void for_each_file(const AnyFs& fs, const Table& table, std::span<const Manifest> manifests,
                   const std::function<void(ContentFile&&)>& visit, const ReadOptions& options = {});

template <ReadableFileSystem Fs>
void for_each_file(const Fs& fs, const Table& table, std::span<const Manifest> manifests,
                   const std::function<void(ContentFile&&)>& visit, const ReadOptions& options = {}) {
    for_each_file(AnyFs(fs), table, manifests, visit, options);
}

/// A snapshot's live files, counted from its manifests.
struct SnapshotTotals {
    std::uint64_t manifests = 0;
    std::uint64_t data_files = 0;
    std::uint64_t delete_files = 0;
    std::uint64_t records = 0;  ///< Before deletes.
    std::uint64_t bytes = 0;
};

[[nodiscard]] SnapshotTotals count_files(const AnyFs& fs, const Table& table, const Snapshot& snapshot,
                                         const ReadOptions& options = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/manifests.hpp>
#endif
