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

    /// Calls `visit(const EntryReader&)` at each live entry, and returns the size of the manifest.
    /// Without a `spec`, partitions are skipped.
    template <class Visit>
    std::uint64_t read_entries(const Manifest& manifest, const PartitionSpec* spec, const WantedColumns& wanted,
                               Visit visit) {
        const std::string path = readable_path(*table_, manifest.path);
        const std::string bytes = read_file(*fs_, path, max_manifest_bytes);
        const avro::Container file(bytes, path);
        const auto layout = entry_layouts_.layout_of(file, path);
        EntryReader reader(*layout, manifest, spec, wanted);
        const std::uint64_t entries = file.for_each_record([&](avro::Cursor& cursor) {
            reader.read(cursor);
            if (reader.entry().status != Entry::deleted) {
                visit(std::as_const(reader));
            }
        });
        require_entries(manifest, entries, bytes.size(), path);
        return bytes.size();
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
    /// What a list would have said of a manifest that a version 1 snapshot names directly.
    Manifest describe(const std::string& recorded, const Snapshot& snapshot) {
        const std::string path = readable_path(*table_, recorded);
        const std::string bytes = read_file(*fs_, path, max_manifest_bytes);
        const avro::Container file(bytes, path);
        Manifest manifest{.path = recorded,
                          .bytes = std::ssize(bytes),
                          .spec_id = parse_integer<int>(file.metadata("partition-spec-id").value_or("0")).value_or(0),
                          .added_snapshot_id = snapshot.id};
        const auto layout = entry_layouts_.layout_of(file, path);
        const WantedColumns none;
        EntryReader reader(*layout, manifest, nullptr, none);
        std::array<std::int64_t, 3> by_status{};
        file.for_each_record([&](avro::Cursor& cursor) {
            reader.read(cursor);
            ++by_status.at(static_cast<std::size_t>(reader.entry().status));
        });
        manifest.files = {by_status[Entry::added], by_status[Entry::existing], by_status[Entry::deleted]};
        return manifest;
    }

    static void require_entries(const Manifest& manifest, std::uint64_t entries, std::uint64_t bytes,
                                std::string_view path) {
        // Recorded lengths are often wrong, so they count only where the entry counts are missing.
        const auto live = manifest.files.live();
        const std::int64_t expected = live ? wrapping_add(*live, manifest.files.deleted.value_or(0)) : manifest.bytes;
        const std::uint64_t found = live ? entries : bytes;
        if (std::cmp_less(found, expected)) {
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
