#pragma once

#include <dredge/tier/detail/file_checks.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

// The tables of extents and packs.
namespace dredge::tier::detail {

enum class Place { local, tier };

/// As the columns of an extent spell it.
inline std::string place_name(Place place) { return place == Place::local ? "local" : "tier"; }

struct Copy {
    std::int64_t pack = 0;  ///< 0 if the extent has no copy in this place.
    std::string pack_name;
    std::uint64_t pack_bytes = 0;
    std::uint64_t offset = 0;

    bool operator==(const Copy&) const = default;
};

struct Extent {
    std::int64_t id = 0;
    std::uint64_t length = 0;
    std::uint64_t live = 0;
    std::uint64_t checksum = 0;
    Copy local;
    Copy tier;

    [[nodiscard]] const Copy& at(Place place) const { return place == Place::local ? local : tier; }
    [[nodiscard]] Place nearest() const { return local.pack != 0 ? Place::local : Place::tier; }

    bool operator==(const Extent&) const = default;
};

/// A query for what `read_extent` needs, and then the `more` columns. `tables` calls the extents "e".
inline std::string select_extents(const std::string& more, const std::string& tables, const std::string& condition) {
    return "SELECT e.id, e.length, e.live, e.checksum, e.local_pack, l.name, l.bytes, e.local_offset, "
           "e.tier_pack, t.name, t.bytes, e.tier_offset" +
           more + " FROM " + tables +
           " LEFT JOIN packs l ON l.id = e.local_pack LEFT JOIN packs t ON t.id = e.tier_pack WHERE " + condition;
}

inline constexpr int extent_columns = 12;

/// Refuses what no extent can be, so that its users need not guard their arithmetic.
inline Extent read_extent(const Sql& sql, const Sql::Rows& row) {
    const auto copy = [&](int first) {
        return Copy{row.integer(first), row.text(first + 1), row.size(first + 2), row.size(first + 3)};
    };
    Extent extent{row.integer(0), row.size(1), row.size(2), row.size(3), copy(4), copy(8)};
    const bool has_copy = extent.local.pack != 0 || extent.tier.pack != 0;
    const std::uint64_t largest = std::max({extent.length, extent.local.offset, extent.tier.offset});
    require_sound(sql, has_copy && largest <= max_object_bytes, "it has lost the place of some data");
    return extent;
}

inline std::vector<Extent> extents_where(Sql& sql, const std::string& condition, std::int64_t value) {
    std::vector<Extent> extents;
    for (auto rows = sql.query(select_extents("", "extents e", condition), value); rows.next();) {
        extents.push_back(read_extent(sql, rows));
    }
    return extents;
}

inline std::optional<Extent> find_extent(Sql& sql, std::int64_t id) {
    std::vector<Extent> found = extents_where(sql, "e.id = ?", id);
    return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

inline std::vector<Extent> extents_in_pack(Sql& sql, Place place, std::int64_t pack) {
    return extents_where(
        sql,
        place == Place::local ? "e.local_pack = ? ORDER BY e.local_offset" : "e.tier_pack = ? ORDER BY e.tier_offset",
        pack);
}

/// How many of the leading `extents` one request should read from `place`, whose store prefers
/// reads of `best_read_bytes`. The dearer a request, the wider the gap that it is worth reading over.
inline std::size_t run_length(std::span<const Extent> extents, Place place, std::uint64_t best_read_bytes) {
    const std::uint64_t longest_run = std::min<std::uint64_t>(best_read_bytes, 8 << 20);
    const std::uint64_t widest_gap = longest_run / 32;
    const Copy& first = extents.front().at(place);
    std::uint64_t end = first.offset + extents.front().length;
    std::size_t count = 1;
    for (const Extent& extent : extents.subspan(1)) {
        const Copy& copy = extent.at(place);
        if (copy.pack != first.pack || copy.offset < end || copy.offset - end > widest_gap ||
            copy.offset + extent.length - first.offset > longest_run) {
            break;
        }
        end = copy.offset + extent.length;
        ++count;
    }
    return count;
}

/// Bounds the memory that a pack of tiny files takes.
inline constexpr std::size_t max_pack_extents = 4096;

inline std::uint64_t live_bytes(std::span<const Extent> extents) {
    std::uint64_t bytes = 0;
    for (const Extent& extent : extents) {
        bytes += extent.live;
    }
    return bytes;
}

inline bool fits_pack(std::uint64_t bytes, std::size_t extents, std::uint64_t more, std::uint64_t object_bytes) {
    return bytes + more <= object_bytes && extents < max_pack_extents;
}

struct Pack {
    std::int64_t id = 0;
    std::string name;
    std::uint64_t bytes = 0;
    std::uint64_t stored = 0;
};

inline Pack read_pack(const Sql::Rows& row) { return {row.integer(0), row.text(1), row.size(2), row.size(3)}; }

inline std::int64_t insert_pack(Sql& sql, Place place, const Pack& pack, Time now) {
    return sql.insert("INSERT INTO packs (name, on_tier, bytes, stored, created) VALUES (?, ?, ?, ?, ?)", pack.name,
                      place == Place::tier, pack.bytes, pack.stored, now);
}

/// Queues a pack for deletion, unless an extent is in it.
inline void retire_if_empty(Sql& sql, std::int64_t pack) {
    sql.run(
        "UPDATE packs SET retired = 1 WHERE id = ?1 AND NOT retired "
        "AND NOT EXISTS (SELECT 1 FROM extents WHERE local_pack = ?1) "
        "AND NOT EXISTS (SELECT 1 FROM extents WHERE tier_pack = ?1)",
        pack);
}

/// Queues a file that no commit ever entered.
inline void retire_orphan(Sql& sql, Place place, const Pack& pack) {
    sql.run("INSERT OR IGNORE INTO packs (name, on_tier, bytes, stored, created, retired) VALUES (?, ?, 0, ?, 0, 1)",
            pack.name, place == Place::tier, pack.stored);
}

/// The first `limit` of them, or all if that is negative.
inline std::vector<Pack> retired_packs(Sql& sql, Place place, std::int64_t limit = -1) {
    std::vector<Pack> packs;
    auto rows = sql.query("SELECT id, name, bytes, stored FROM packs WHERE retired AND on_tier = ? ORDER BY id LIMIT ?",
                          place == Place::tier, limit);
    while (rows.next()) {
        packs.push_back(read_pack(rows));
    }
    return packs;
}

/// Drops the local copy of an extent, provided that the tier has one and it was recalled by then.
/// Says whether it did.
inline bool drop_local_copy(Sql& sql, const Extent& extent, Time recalled_by = Time::max()) {
    const bool dropped = sql.run(
                             "UPDATE extents SET local_pack = NULL, local_offset = NULL, recalled = NULL "
                             "WHERE id = ? AND local_pack = ? AND tier_pack IS NOT NULL AND recalled <= ?",
                             extent.id, extent.local.pack, recalled_by) != 0;
    retire_if_empty(sql, extent.local.pack);
    return dropped;
}

enum class Move {
    offload,   ///< From local packs to the tier.
    recall,    ///< From the tier to local packs, keeping the tier's copy.
    coalesce,  ///< From the tier to the tier.
    tidy,      ///< From local packs to local packs.
};

constexpr Place destination(Move move) {
    return move == Move::offload || move == Move::coalesce ? Place::tier : Place::local;
}

/// A new pack of existing extents. Only their live part is copied.
struct Repack {
    struct Entry {
        std::int64_t extent;
        std::int64_t old_pack;  ///< The pack that the extent leaves, or 0 in a recall.
        std::uint64_t offset;
        std::uint64_t length;
        std::uint64_t checksum;
        bool is_shortened;
    };

    /// `bytes` have been checked against the extent. Returns those that come next in the pack.
    std::string_view add(Move move, const Extent& extent, std::string_view bytes) {
        const std::string_view live = bytes.substr(0, extent.live);
        const bool is_shortened = live.size() != extent.length;
        entries.push_back({extent.id, move == Move::coalesce ? extent.tier.pack : extent.local.pack, pack.bytes,
                           live.size(), is_shortened ? checksum(live) : extent.checksum, is_shortened});
        pack.bytes += live.size();
        return live;
    }

    Pack pack;
    std::vector<Entry> entries;
};

/// Points extents at their new pack, and retires the packs that this empties.
/// An extent that was deleted meanwhile, or that another job has brought there, is left as it is.
inline void commit_repack(Sql& sql, Move move, const Repack& repack, Time now) {
    // An extent only ever gets shorter, so its other copy stays valid.
    std::string update = "UPDATE extents SET checksum = iif(?4 < length, ?5, checksum), length = min(length, ?4), ";
    switch (move) {
        case Move::offload:
            update +=
                "tier_pack = ?2, tier_offset = ?3, local_pack = NULL, local_offset = NULL "
                "WHERE id = ?1 AND local_pack = ?6 AND tier_pack IS NULL";
            break;
        case Move::recall:
            update += "local_pack = ?2, local_offset = ?3, recalled = ?6 WHERE id = ?1 AND local_pack IS NULL";
            break;
        case Move::coalesce: update += "tier_pack = ?2, tier_offset = ?3 WHERE id = ?1 AND tier_pack = ?6"; break;
        case Move::tidy: update += "local_pack = ?2, local_offset = ?3 WHERE id = ?1 AND local_pack = ?6"; break;
    }
    const std::int64_t pack = insert_pack(sql, destination(move), repack.pack, now);
    for (std::size_t i = 0; i < repack.entries.size(); ++i) {
        const Repack::Entry& entry = repack.entries[i];
        if (entry.is_shortened) {
            require_rest_unseen(sql, entry.extent, entry.length);
        }
        const auto point = [&](std::int64_t last) {
            return sql.run(update, entry.extent, pack, entry.offset, entry.length, entry.checksum, last) != 0;
        };
        if (!point(move == Move::recall ? now.time_since_epoch().count() : entry.old_pack) && move == Move::offload) {
            // Its segment may have been rewritten, which changes none of its bytes.
            const std::int64_t segment = sql.number("SELECT local_pack FROM extents WHERE id = ?", entry.extent);
            point(segment);
            retire_if_empty(sql, segment);
        }
        if (i + 1 == repack.entries.size() || repack.entries[i + 1].old_pack != entry.old_pack) {
            retire_if_empty(sql, entry.old_pack);
        }
    }
    if (destination(move) == Place::local) {
        retire_if_empty(sql, pack);
    }
}

}  // namespace dredge::tier::detail
