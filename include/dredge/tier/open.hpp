#pragma once

#include <dredge/fs/location.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/detail/open_tier.hpp>
#include <dredge/tier/sqlite_index.hpp>
#include <dredge/tier/volume.hpp>
#include <dredge/tier/volume_layout.hpp>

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
