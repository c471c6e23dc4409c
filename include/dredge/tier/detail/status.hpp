#pragma once

#include <dredge/tier/detail/storage.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::tier::detail {

/// The files directly in `folder`.
template <FileSystem Fs>
std::uint64_t listed_bytes(const Fs& fs, const std::string& folder) {
    std::uint64_t bytes = 0;
    fs.list(folder, "", [&](FileInfo&& file) {
        bytes += file.bytes;
        return true;
    });
    return bytes;
}

inline VolumeStatus count_in_index(Sql& sql) {
    const auto total = [&sql](std::string_view query) { return static_cast<std::uint64_t>(sql.number(query)); };
    VolumeStatus status{
        .files = total("SELECT count(*) FROM files WHERE snapshot = 0"),
        .snapshots = total("SELECT count(*) FROM snapshots"),
        .objects = total("SELECT count(*) FROM packs WHERE on_tier"),
        .live_bytes = total("SELECT sum(live) FROM extents"),
        .local_bytes = total("SELECT sum(live) FROM extents WHERE local_pack IS NOT NULL"),
        .recalled_bytes = total("SELECT sum(live) FROM extents WHERE recalled IS NOT NULL"),
        .offloaded_bytes = total("SELECT sum(bytes) FROM packs WHERE on_tier"),
        .tier_bytes = total("SELECT sum(stored) FROM packs WHERE on_tier"),
    };
    status.stale_bytes = status.offloaded_bytes - total("SELECT sum(live) FROM extents WHERE tier_pack IS NOT NULL");
    if (const RecordEnd end = RecordEnd::read(sql); end.chain != 0) {
        status.record_bytes = end.bytes * total("SELECT count(*) FROM sites");
        status.recorded = end.as_of;
    }
    return status;
}

/// It does not contact the tier.
template <class S>
VolumeStatus read_status(const S& storage) {
    VolumeStatus status = storage.query(count_in_index);
    status.segment_bytes = listed_bytes(storage.fs, join_path(storage.folder, segments_folder));
    status.index_bytes = listed_bytes(storage.fs, storage.folder);
    status.id = storage.identity.id;
    status.read_only = storage.identity.read_only;
    return status;
}

}  // namespace dredge::tier::detail
