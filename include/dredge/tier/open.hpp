#pragma once

#include <dredge/fs/location.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/sqlite_index.hpp>
#include <dredge/tier/volume.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::tier {

/// A volume in a local folder, as the command makes them.
using LocalVolume = Volume<PosixFs, AnyTier, SqliteIndex>;

/// Turns a path or URL into a location whose `path` it can open again. `dredge::open_location` is one.
using Opener = std::function<Location(std::string_view)>;

struct VolumeLayout {
    /// One for a cold tier, or one for each shard of a warm tier.
    std::vector<std::string> locations;
    /// Set for a warm tier.
    std::optional<Scheme> scheme{};
    std::uint64_t object_bytes = default_object_bytes;
};

namespace detail {

inline AnyTier open_tier(const VolumeLayout& layout, const Opener& open) {
    std::vector<Site<AnyFs>> sites;
    for (const std::string& text : layout.locations) {
        Location location = open(text);
        sites.push_back({std::move(location.fs), std::move(location.path)});
    }
    if (layout.scheme) {
        return AnyTier(WarmTier(std::move(sites), *layout.scheme));
    }
    if (sites.size() != 1) {
        reject("a cold tier has one location");
    }
    return AnyTier(ColdTier(sites[0].fs, sites[0].path));
}

}  // namespace detail

/// Makes a volume in a missing or empty folder. The volume remembers where its tier is.
inline LocalVolume create_volume(const std::string& folder, const VolumeLayout& layout, const Opener& open) {
    const AnyTier tier = detail::open_tier(layout, open);
    if (PosixFs::stat(join_path(folder, dredge::detail::volume_mark))) {
        throw Error(ErrorKind::already_exists, folder, "there is already a volume here");
    }
    for (const FileInfo& entry : list_folder(PosixFs{}, folder)) {
        if (entry.name != "lost+found") {
            throw Error(ErrorKind::refused, folder, "the folder holds other files; a new volume needs an empty one");
        }
    }
    // Of two processes that race here, only one goes on, and so only it may clean up.
    write_file(PosixFs{}, join_path(folder, "index.lock"), "", WriteMode::if_absent);
    try {
        return LocalVolume::create({}, folder, tier, SqliteIndex(folder, {.create = true}), {}, layout.object_bytes);
    } catch (const Error&) {
        constexpr std::array<std::string_view, 4> ours{"index.db", "index.db-wal", "index.db-shm", "index.lock"};
        static_cast<void>(PosixFs::remove(folder, ours));
        throw;
    }
}

[[nodiscard]] inline LocalVolume open_volume(const std::string& folder, const Opener& open) {
    detail::require_volume_mark(PosixFs{}, folder);
    const SqliteIndex index(folder);
    VolumeLayout layout;
    index.read([&](Sql& sql) {
        if (const Scheme scheme = detail::read_identity(sql, folder).scheme; scheme.parity != 0) {
            layout.scheme = scheme;
        }
        for (auto rows = sql.query("SELECT path FROM sites ORDER BY position"); rows.next();) {
            // A repair would write one shard over another.
            detail::require_sound(sql, std::ranges::count(layout.locations, rows.text(0)) == 0,
                                  "it gives a location twice");
            layout.locations.push_back(rows.text(0));
        }
    });
    return {{}, folder, detail::open_tier(layout, open), index};
}

}  // namespace dredge::tier
