#pragma once

#include <dredge/core/path.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace dredge::detail {

/// What is true of a kind of store in every program, whether or not it can open one. Metadata may spell
/// a live file with any of its schemes, and path equality is what protects that file.
struct KnownStore {
    std::string_view name;
    std::array<std::string_view, 3> schemes;  ///< The canonical one first.
    bool move_keeps_time;
};

inline constexpr KnownStore s3_store{.name = "S3", .schemes = {"s3", "s3a", "s3n"}, .move_keeps_time = false};
inline constexpr std::array known_stores{s3_store};

/// Null for a disk, and for a store of the user's own.
inline const KnownStore* known_store(std::string_view scheme) {
    const auto* const found = std::ranges::find_if(
        known_stores, [&](const KnownStore& store) { return std::ranges::count(store.schemes, scheme) != 0; });
    return scheme.empty() || found == known_stores.end() ? nullptr : found;
}

inline Uri parse_uri(std::string_view location) {
    Uri uri = split_uri(location);
    if (const KnownStore* store = known_store(uri.scheme)) {
        uri.scheme = store->schemes.front();
    }
    return uri;
}

/// One spelling for all those of a location.
inline std::string normal_location(std::string_view location) {
    return std::string(without_final_slashes(spelled(parse_uri(location))));
}

/// False where a move is known to give a file a new modification time.
inline bool may_keep_time_on_move(std::string_view location) {
    const KnownStore* store = known_store(scheme_of(location));
    return store == nullptr || store->move_keeps_time;
}

}  // namespace dredge::detail
