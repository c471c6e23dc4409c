#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/iceberg/table.hpp>

#include <functional>
#include <span>
#include <vector>

namespace dredge::iceberg {

/// The manifests of a snapshot. A damaged or truncated file is `corrupt`, here and below.
template <FileSystem Fs>
[[nodiscard]] std::vector<Manifest> read_manifests(const Fs& fs, const Table& table, const Snapshot& snapshot,
                                                   const ReadOptions& options = {}) {
    std::vector<Manifest> manifests;
    detail::ManifestSource<Fs>(fs, table, options.check_totals)
        .read_list(snapshot, true, [&](const Manifest& manifest) { manifests.push_back(manifest); });
    return manifests;
}

/// Calls `visit` for each live file of `manifests`, with its statistics. The manifests are read in
/// parallel; the calls come one at a time and in order, from any of the threads.
template <FileSystem Fs>
void for_each_file(const Fs& fs, const Table& table, std::span<const Manifest> manifests,
                   const std::function<void(ContentFile&&)>& visit, const ReadOptions& options = {}) {
    detail::ManifestSource<Fs> source(fs, table, options.check_totals);
    const auto read = [&](std::size_t i) {
        std::vector<ContentFile> files;
        source.read_entries(manifests[i], &source.spec_of(manifests[i]), {},
                            [&](const detail::EntryReader& reader) { files.push_back(source.to_file(reader, true)); });
        return files;
    };
    detail::parallel_in_order(manifests.size(), options.threads, read,
                              [&](std::size_t, std::vector<ContentFile> files) {
                                  for (ContentFile& file : files) {
                                      visit(std::move(file));
                                  }
                              });
}

}  // namespace dredge::iceberg
