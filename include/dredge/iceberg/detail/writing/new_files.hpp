#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/random.hpp>
#include <dredge/iceberg/detail/manifests/manifest_source.hpp>
#include <dredge/iceberg/detail/writing/manifest_writer.hpp>
#include <dredge/iceberg/detail/writing/places.hpp>

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace dredge::iceberg::detail {

/// The files that one new snapshot writes, over all its tries. Any thread may add to them.
class NewFiles {
public:
    NewFiles(const AnyFs& fs, const Table& table) : fs_(fs), folder_(metadata_folder(fs, table)) {}

    [[nodiscard]] std::int64_t snapshot_id() const { return snapshot_id_; }

    [[nodiscard]] NewPlace new_list_place() const {
        return folder_ / ("snap-" + std::to_string(snapshot_id_) + "-1-" + random_uuid() + ".avro");
    }

    /// Reads it back.
    void write(const NewPlace& place, std::string_view content) {
        store(place, content);
        require_reads_back(fs_, place, content);
    }

    /// Reads its entries back. Returns its row for the list.
    Manifest write(const Table& table, ManifestWriter&& writer) {
        FinishedManifest manifest = std::move(writer).finish();
        const NewPlace place = folder_ / (random_uuid() + "-m0.avro");
        manifest.row.path = place.recorded;
        store(place, manifest.content);

        const PartitionSpec& spec = *table.metadata().spec(manifest.row.spec_id);
        std::uint64_t digest = 0;
        const ManifestSize size =
            ManifestSource(fs_, table, true).read_entries(manifest.row, &spec, {}, [&](const EntryReader& reader) {
                digest += hash_bytes(reader.stored());
            });
        if (digest != manifest.digest || size.bytes != manifest.content.size() ||
            size.deleted != manifest.row.files.deleted) {
            throw_misread(place);
        }
        return std::move(manifest.row);
    }

    /// For those that will certainly never be committed. `kept` has recorded paths. What stays is an orphan.
    void discard_all_but(const std::set<std::string>& kept) {
        const StopScope finishing = StopScope::finishing();
        for (const NewPlace& place : std::exchange(written_, {})) {
            const std::string_view name = base_name(place.path);
            if (!kept.contains(place.recorded)) {
                attempt([&] { static_cast<void>(fs_.remove(parent_path(place.path), {&name, 1})); });
            }
        }
    }

private:
    static std::int64_t random_id() {
        const std::uint64_t high = random_bits();
        return static_cast<std::int64_t>((((high << 32U) | random_bits()) >> 1U) | 1U);
    }

    void store(const NewPlace& place, std::string_view content) {
        require_not_stopped();
        {
            const std::scoped_lock lock(mutex_);
            written_.push_back(place);
        }
        write_file(fs_, place.path, content);
    }

    AnyFs fs_;
    NewPlace folder_;
    std::int64_t snapshot_id_ = random_id();
    std::mutex mutex_;
    std::vector<NewPlace> written_;
};

}  // namespace dredge::iceberg::detail
