#pragma once

#include <dredge/core/optional_members.hpp>
#include <dredge/tier/detail/locks.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>

// What is left on the disk of the volume's folder. A store that cannot tell always has room.
namespace dredge::tier::detail {

inline constexpr std::uint64_t largest_margin_bytes = 1 << 30;

template <class S>
bool has_room(const S& storage, std::uint64_t bytes) {
    const std::optional<DiskSpace> disk = dredge::disk_space(storage.fs, storage.folder);
    return !disk || disk->free_bytes >= bytes;
}

/// Whether `bytes` fit and still leave a margin: a quarter of a small disk, or 1 GiB.
template <class S>
bool has_spare_room(const S& storage, std::uint64_t bytes = 0) {
    const std::optional<DiskSpace> disk = dredge::disk_space(storage.fs, storage.folder);
    return !disk || disk->free_bytes >= bytes + std::min(disk->total_bytes / 4, largest_margin_bytes);
}

/// For a write that nobody asked for; hold the result until it is done. Near the margin such writes take turns, so
/// that each sees what the last has left. Throws `io` if there is no room to spare.
template <class S>
[[nodiscard]] Lock claim_spare_room(const S& storage, std::uint64_t bytes) {
    if (has_spare_room(storage, bytes + largest_margin_bytes)) {
        return nullptr;
    }
    Lock turn = wait_for_lock(storage.index, room_lock);
    if (!has_spare_room(storage, bytes)) {
        throw Error(ErrorKind::io, storage.folder, "the disk has no room to spare for recalled data");
    }
    return turn;
}

}  // namespace dredge::tier::detail
