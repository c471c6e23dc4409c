#pragma once

#include <dredge/core/detail/in_order.hpp>
#include <dredge/iceberg/detail/writing/manifest_series.hpp>
#include <dredge/iceberg/detail/writing/replacement.hpp>
#include <dredge/iceberg/options.hpp>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Tells a live entry from any other. One Puffin file holds many vectors.
struct EntryKey {
    std::string path{};
    std::optional<std::int64_t> offset{};
    std::int64_t sequence_number = 0;

    explicit EntryKey(const ContentFile& file)
        : path(file.recorded_path), offset(file.content_offset), sequence_number(file.sequence_number) {}
    explicit EntryKey(const Entry& entry)
        : path(entry.path), offset(entry.content_offset), sequence_number(entry.sequence_number.value_or(0)) {}

    auto operator<=>(const EntryKey&) const = default;
};

/// Files that leave a snapshot, and those that take their place.
struct FileSwap {
    /// Each with the position of its manifest in the list.
    std::vector<std::pair<const ContentFile*, std::size_t>> removed{};
    std::vector<ContentFile> added{};
};

/// Writes the manifests of a swap. Those for one head serve the next, if the swap touches the same manifests there.
///
/// Removals get manifests of their own, which every reader passes over and the next commit drops.
class SwapWriter {
public:
    explicit SwapWriter(const ReadOptions& options) : options_(options) {}

    Replacement write(const TableHandle& base, std::span<const Manifest> head, const FileSwap& swap, NewFiles& files) {
        Replacement replacement;
        Identity identity;
        std::set<std::size_t> positions;
        for (const auto& [file, position] : swap.removed) {
            replacement.changes.remove(*file);
            identity.removed.emplace(*file);
            positions.insert(position);
        }
        for (const ContentFile& file : swap.added) {
            replacement.changes.add(file);
            identity.added.emplace(file);
            replacement.other_files.insert(file.recorded_path);
        }
        std::vector<Manifest> touched;
        for (std::size_t i = 0; i < head.size(); ++i) {
            if (positions.contains(i)) {
                touched.push_back(head[i]);
                identity.touched.insert(identity_of(head[i]));
            } else if (!holds_only_removals(head[i])) {
                replacement.manifests.push_back(head[i]);
            }
        }
        if (identity != identity_) {
            written_ = write_manifests(base, touched, identity.removed, swap.added, files);
            identity_ = std::move(identity);
        }
        replacement.manifests.insert(replacement.manifests.begin(), written_.begin(), written_.end());
        return replacement;
    }

private:
    struct Identity {
        std::set<EntryKey> removed{};
        std::set<EntryKey> added{};
        std::set<ManifestIdentity> touched{};

        bool operator==(const Identity&) const = default;
    };

    struct Carried {
        ManifestKind kind;
        std::vector<EncodedEntry> entries{};
    };

    [[nodiscard]] std::vector<Manifest> write_manifests(const TableHandle& base, std::span<const Manifest> touched,
                                                        const std::set<EntryKey>& removed,
                                                        std::span<const ContentFile> added, NewFiles& files) const {
        const Table& table = base.state();
        const int version = table.metadata().format_version;
        std::map<std::pair<bool, ManifestKind>, ManifestSeries> series;
        const auto add = [&, target = manifest_target_of(table)](const ManifestKind& kind, const EncodedEntry& entry) {
            series.try_emplace({entry.status == Entry::deleted, kind}, table, kind, files, target)
                .first->second.add(entry);
        };
        for (const ContentFile& file : added) {
            add({file.content != Content::data, file.spec_id},
                EntryEncoder(version, *table.metadata().spec(file.spec_id)).add(file));
        }
        ManifestSource source(base.fs(), table, options_.check_totals);
        const auto read = [&](std::size_t i) {
            Carried carried{{touched[i].holds_deletes, touched[i].spec_id}};
            const EntryEncoder encoder(version, source.spec_of(touched[i]));
            source.read_whole(touched[i], {}, [&](const EntryReader& reader) {
                carried.kind.other_fields = reader.layout().other_fields(touched[i].path);
                carried.entries.push_back(encoder.carry(reader));
                carried.entries.back().status =
                    removed.contains(EntryKey(reader.entry())) ? Entry::deleted : Entry::existing;
            });
            return carried;
        };
        parallel_in_order(touched.size(), pace_of(base.fs().traits(), table.root(), options_.threads), read,
                          [&](std::size_t, const Carried& carried) {
                              std::ranges::for_each(carried.entries,
                                                    [&](const EncodedEntry& entry) { add(carried.kind, entry); });
                          });
        std::vector<Manifest> manifests;
        for (auto& [kind, some] : series) {
            std::ranges::move(std::move(some).finish(), std::back_inserter(manifests));
        }
        return manifests;
    }

    ReadOptions options_;
    Identity identity_;
    std::vector<Manifest> written_;
};

}  // namespace dredge::iceberg::detail
