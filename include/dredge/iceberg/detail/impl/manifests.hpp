#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/manifests.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE std::vector<Manifest> read_manifests(const AnyFs& fs, const Table& table, const Snapshot& snapshot,
                                                   const ReadOptions& options) {
    std::vector<Manifest> manifests;
    detail::ManifestSource(fs, table, options.check_totals).read_list(snapshot, true, [&](const Manifest& manifest) {
        manifests.push_back(manifest);
    });
    return manifests;
}

DREDGE_INLINE void for_each_file(const AnyFs& fs, const Table& table, std::span<const Manifest> manifests,
                                 const std::function<void(ContentFile&&)>& visit, const ReadOptions& options) {
    detail::ManifestSource source(fs, table, options.check_totals);
    const auto read = [&](std::size_t i) {
        std::vector<ContentFile> files;
        source.read_entries(manifests[i], &source.spec_of(manifests[i]), {},
                            [&](const detail::EntryReader& reader) { files.push_back(source.to_file(reader, true)); });
        return files;
    };
    detail::parallel_in_order(manifests.size(), detail::pace_of(fs.traits(), table.root(), options.threads), read,
                              [&](std::size_t, std::vector<ContentFile> files) {
                                  for (ContentFile& file : files) {
                                      visit(std::move(file));
                                  }
                              });
}

DREDGE_INLINE SnapshotTotals count_files(const AnyFs& fs, const Table& table, const Snapshot& snapshot,
                                         const ReadOptions& options) {
    const std::vector<Manifest> manifests = read_manifests(fs, table, snapshot, options);
    SnapshotTotals totals{.manifests = manifests.size()};
    const auto count = [&](ContentFile&& file) {
        const bool is_data = file.content == Content::data;
        ++(is_data ? totals.data_files : totals.delete_files);
        totals.records += static_cast<std::uint64_t>(is_data ? std::max<std::int64_t>(file.records, 0) : 0);
        totals.bytes += static_cast<std::uint64_t>(file.content_bytes.value_or(file.bytes));
    };
    for_each_file(fs, table, manifests, count, options);
    return totals;
}

}  // namespace dredge::iceberg
