#pragma once

#include <dredge/fs/location.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/detail/folder/new_folder.hpp>
#include <dredge/tier/detail/open_tier.hpp>
#include <dredge/tier/recovery.hpp>
#include <dredge/tier/sqlite_index.hpp>
#include <dredge/tier/volume.hpp>
#include <dredge/tier/volume_layout.hpp>

#include <algorithm>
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
    detail::require_empty_folder(folder, detail::Leftovers::none);
    // Of two processes that race here, only one goes on, and so only it may clean up.
    write_file(PosixFs{}, join_path(folder, "index.lock"), "", WriteMode::if_absent);
    try {
        return LocalVolume::create({}, folder, tier, SqliteIndex(folder, {.create = true}), {}, layout.object_bytes);
    } catch (const Error&) {
        detail::remove_index(folder);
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

/// What `recover_volume` would do. It changes nothing.
[[nodiscard]] inline RecoveryReport plan_volume_recovery(const std::string& folder,
                                                         const std::vector<std::string>& locations, const Opener& open,
                                                         const RecoveryOptions& options = {}) {
    detail::require_empty_folder(folder, detail::Leftovers::of_a_recovery);
    return plan_recovery(detail::open_tier_to_recover(locations, options.volume, open), options);
}

/// `recover` into a missing or empty folder. `locations` are those of the tier, in any order; if it has not moved,
/// those that are lost may be left out. If this is killed, run it again.
inline RecoveryReport recover_volume(const std::string& folder, const std::vector<std::string>& locations,
                                     const Opener& open, const RecoveryOptions& options = {}) {
    const AnyTier tier = detail::open_tier_to_recover(locations, options.volume, open);
    const detail::RecoveryFolder held(folder);
    write_file(PosixFs{}, join_path(folder, "index.lock"), "", WriteMode::if_absent);
    return recover(PosixFs{}, folder, tier, SqliteIndex(folder, {.create = true}), options);
}

}  // namespace dredge::tier
