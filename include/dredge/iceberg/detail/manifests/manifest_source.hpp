#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/manifests/entry_reader.hpp>
#include <dredge/iceberg/detail/manifests/list_reader.hpp>
#include <dredge/iceberg/detail/metadata/readable_path.hpp>
#include <dredge/iceberg/table.hpp>

#include <memory>
#include <optional>
#include <string>

namespace dredge::iceberg::detail {

/// It only records what a snapshot removed.
inline bool holds_only_removals(const Manifest& manifest) {
    return manifest.files.live() == 0 && manifest.files.deleted > 0;
}

/// Its entries' row ids come from the list, and the first commit after an upgrade gives them.
using ManifestIdentity = std::pair<std::string, std::optional<std::int64_t>>;

inline ManifestIdentity identity_of(const Manifest& manifest) { return {manifest.path, manifest.first_row_id}; }

/// What a manifest was found to hold.
struct ManifestSize {
    std::uint64_t bytes = 0;
    std::int64_t live = 0;
    std::int64_t deleted = 0;
};

/// Reads a table's manifest lists and manifests, each in one request, from any number of threads.
///
/// An Avro file that was cut between two blocks still parses. So a manifest is checked against the
/// counts in its list, and a list against the totals in its snapshot's summary.
class ManifestSource {
public:
    /// `fs` and `table` must outlive the object.
    ManifestSource(const AnyFs& fs, const Table& table, bool check_totals)
        : fs_(&fs), table_(&table), check_totals_(check_totals) {}

    /// Calls `visit(const Manifest&)` for each manifest, and returns the size of the list.
    template <class Visit>
    std::uint64_t read_list(const Snapshot& snapshot, bool with_partitions, Visit visit) {
        std::optional<std::int64_t> live_files = 0;
        const auto count_and_visit = [&](const Manifest& manifest) {
            const auto live = manifest.files.live();
            live_files = live && live_files ? std::optional{wrapping_add(*live_files, *live)} : std::nullopt;
            visit(manifest);
        };
        if (snapshot.manifest_list.empty()) {
            for (const std::string& path : snapshot.manifests) {
                count_and_visit(describe(path, snapshot));
            }
            require_totals(snapshot, live_files, snapshot.manifests.empty() ? "" : snapshot.manifests.front());
            return 0;
        }
        const std::string path = readable_path(*table_, snapshot.manifest_list);
        const std::string bytes = read_file(*fs_, path, max_manifest_bytes);
        const avro::Container file(bytes, path);
        const auto layout = list_layouts_.layout_of(file, path);
        Manifest manifest;
        file.for_each_record([&](avro::Cursor& cursor) {
            layout->read(cursor, manifest, with_partitions);
            count_and_visit(manifest);
        });
        require_totals(snapshot, live_files, path);
        return bytes.size();
    }

    /// Calls `visit(const EntryReader&)` at each live entry. Without a `spec`, partitions are skipped.
    template <class Visit>
    ManifestSize read_entries(const Manifest& manifest, const PartitionSpec* spec, const WantedColumns& wanted,
                              Visit visit) {
        return with_manifest(manifest.path, [&](const avro::Container& file, const EntryLayout& layout,
                                                std::string_view path, std::size_t bytes) {
            EntryReader reader(layout, manifest, spec, wanted);
            ManifestSize size{.bytes = bytes};
            const std::uint64_t entries = file.for_each_record([&](avro::Cursor& cursor) {
                reader.read(cursor);
                if (reader.entry().status == Entry::deleted) {
                    ++size.deleted;
                } else {
                    ++size.live;
                    visit(std::as_const(reader));
                }
            });
            require_entries(manifest, entries, bytes, path);
            return size;
        });
    }

    /// The same for a rewrite, which must neither overlook a file nor take one that readers pass over.
    template <class Visit>
    void read_whole(const Manifest& manifest, const WantedColumns& wanted, Visit visit) {
        const ManifestSize size = read_entries(manifest, &spec_of(manifest), wanted, visit);
        require_live_entries(manifest, size);
        if (manifest.files.live() == 0 && size.live != 0) {
            throw Error(ErrorKind::corrupt, table_->resolve(manifest.path),
                        "its list says that it has no live file, and it has; readers disagree on such a table");
        }
    }

    /// For `manifest_schema`. Throws `unsupported` if a rewrite would lose a field of the manifest.
    [[nodiscard]] std::string other_fields_of(const Manifest& manifest) {
        constexpr std::uint64_t usual_header_bytes = 32U << 10U;
        const std::string path = readable_path(*table_, manifest.path);
        const auto fields_in = [&](std::string_view start) {
            return entry_layouts_.layout_of(avro::Container(start, path), path)->other_fields(path);
        };
        try {
            return fields_in(fs_->read(path, {.length = usual_header_bytes}));
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::corrupt) {
                throw;
            }
        }
        // The header holds the table's schema, which has no bound.
        return fields_in(read_file(*fs_, path, max_manifest_bytes));
    }

    /// Fills in what an old list may leave out, and a new one needs.
    void complete(Manifest& manifest, const Snapshot& listed_by) {
        manifest.added_snapshot_id = manifest.added_snapshot_id.value_or(listed_by.id);
        if (manifest.files.live() && manifest.files.deleted && manifest.records.live() && manifest.records.deleted) {
            return;
        }
        with_manifest(manifest.path, [&](const avro::Container& file, const EntryLayout& layout, std::string_view path,
                                         std::size_t bytes) {
            const Manifest as_listed = manifest;
            recount(manifest, file, layout);
            require_entries(as_listed, static_cast<std::uint64_t>(*manifest.files.live() + *manifest.files.deleted),
                            bytes, path);
        });
    }

    /// For jobs that would lose a file which they overlook. Avro has no checksum, and one flipped bit turns a live
    /// entry into a deleted one. A list that only counts too many live entries leaves the deleted ones right.
    void require_live_entries(const Manifest& manifest, const ManifestSize& found) const {
        const std::int64_t expected = manifest.files.live().value_or(0);
        if (check_totals_ && found.live < expected && found.deleted > manifest.files.deleted.value_or(0)) {
            throw Error(
                ErrorKind::corrupt, table_->resolve(manifest.path),
                "the manifest has " + std::to_string(found.live) + " of the " + std::to_string(expected) +
                    " live files that its list records; if the list is what is wrong, use option `ignore_totals`");
        }
    }

    [[nodiscard]] const PartitionSpec& spec_of(const Manifest& manifest) const {
        const PartitionSpec* spec = table_->metadata().spec(manifest.spec_id);
        if (spec == nullptr) {
            throw Error(ErrorKind::corrupt, table_->resolve(manifest.path),
                        "it uses partition spec " + std::to_string(manifest.spec_id) + ", which the table lacks");
        }
        return *spec;
    }

    [[nodiscard]] ContentFile to_file(const EntryReader& reader, bool with_statistics) const {
        ContentFile file = reader.to_file(with_statistics);
        file.path = table_->resolve(file.recorded_path);
        return file;
    }

private:
    /// Calls `use(const avro::Container&, const EntryLayout&, path, bytes)`.
    template <class Use>
    std::invoke_result_t<Use&, const avro::Container&, const EntryLayout&, std::string_view, std::size_t> with_manifest(
        const std::string& recorded, Use use) {
        const std::string path = readable_path(*table_, recorded);
        const std::string bytes = read_file(*fs_, path, max_manifest_bytes);
        const avro::Container file(bytes, path);
        return use(file, *entry_layouts_.layout_of(file, path), path, bytes.size());
    }

    static void recount(Manifest& manifest, const avro::Container& file, const EntryLayout& layout) {
        const WantedColumns none;
        EntryReader reader(layout, manifest, nullptr, none);
        manifest.files = manifest.records = {0, 0, 0};
        file.for_each_record([&](avro::Cursor& cursor) {
            reader.read(cursor);
            count_entry(manifest, reader.entry().status, reader.entry().records);
        });
    }

    /// What a list would have said of a manifest that a version 1 snapshot names directly.
    Manifest describe(const std::string& recorded, const Snapshot& snapshot) {
        return with_manifest(recorded, [&](const avro::Container& file, const EntryLayout& layout,
                                           std::string_view /*path*/, std::size_t bytes) {
            Manifest manifest{
                .path = recorded,
                .bytes = static_cast<std::int64_t>(bytes),
                .spec_id = parse_integer<int>(file.metadata("partition-spec-id").value_or("0")).value_or(0),
                .added_snapshot_id = snapshot.id};
            recount(manifest, file, layout);
            return manifest;
        });
    }

    static void require_entries(const Manifest& manifest, std::uint64_t entries, std::uint64_t bytes,
                                std::string_view path) {
        // Writers get lengths wrong, and counts too, so either one shows that the file is whole.
        const auto live = manifest.files.live();
        const std::int64_t expected = live ? wrapping_add(*live, manifest.files.deleted.value_or(0)) : manifest.bytes;
        const std::uint64_t found = live ? entries : bytes;
        if (std::cmp_less(found, expected) && std::cmp_not_equal(bytes, manifest.bytes)) {
            throw Error(ErrorKind::corrupt, path,
                        "the manifest is cut short: it has " + std::to_string(found) + " of the " +
                            std::to_string(expected) + (live ? " entries" : " bytes") + " that its list records");
        }
    }

    void require_totals(const Snapshot& snapshot, std::optional<std::int64_t> found, std::string_view path) const {
        const auto total_or_added = [&](const std::string& what) {
            return snapshot.figure("total-" + what).value_or(snapshot.figure("added-" + what).value_or(0));
        };
        const std::int64_t expected = wrapping_add(total_or_added("data-files"), total_or_added("delete-files"));
        if (check_totals_ && found && *found < expected) {
            throw Error(ErrorKind::corrupt, path,
                        "it seems cut short: snapshot " + std::to_string(snapshot.id) + " has " +
                            std::to_string(*found) + " of the " + std::to_string(expected) +
                            " files in its summary; if the summary is what is wrong, use option `ignore_totals`");
        }
    }

    const AnyFs* fs_;
    const Table* table_;
    bool check_totals_;
    LayoutCache<ListLayout> list_layouts_;
    LayoutCache<EntryLayout> entry_layouts_;
};

}  // namespace dredge::iceberg::detail
