#pragma once

#include <dredge/tier/detail/extents.hpp>

#include <algorithm>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// What the index must show before a pack is deleted. As in file_checks.hpp, no single b-tree is believed.
namespace dredge::tier::detail {

/// The row of a queued pack must be its own: one flipped bit can give it the name of a live one.
inline void require_own_row(Sql& sql, Place place, const Pack& pack) {
    const std::int64_t agrees = sql.number(
        "SELECT (SELECT retired = 1 AND name = ?2 AND on_tier = ?3 FROM packs NOT INDEXED WHERE id = ?1) "
        "AND (SELECT id FROM packs WHERE name = ?2 AND on_tier = ?3) = ?1",
        pack.id, pack.name, place == Place::tier);
    require_sound(sql, agrees != 0, "its records of a file that is queued for deletion disagree");
}

/// Whether an extent is in `pack`, by the indexes of the extents.
inline bool is_in_use(Sql& sql, const Pack& pack) {
    return sql.number(
               "SELECT EXISTS (SELECT 1 FROM extents WHERE local_pack = ?1) "
               "OR EXISTS (SELECT 1 FROM extents WHERE tier_pack = ?1)",
               pack.id) != 0;
}

/// Whether an extent is in one of the retired `packs`, by the table itself. It reads every extent.
inline bool is_any_retired_in_use(Sql& sql, Place place, std::span<const Pack> packs) {
    const auto [first, last] = std::ranges::minmax(packs | std::views::transform(&Pack::id));
    const std::string column = place_name(place) + "_pack";
    // The range rules most extents out faster than the list does.
    return sql.number("SELECT 1 FROM extents NOT INDEXED WHERE " + column + " BETWEEN ? AND ? AND " + column +
                          " IN (SELECT id FROM packs WHERE retired)",
                      first, last) != 0;
}

/// Whether the queue is so long that reading every extent costs little beside the work that filled it.
inline bool is_queue_worth_checking(Sql& sql, Place place) {
    constexpr std::int64_t work_bytes_per_pack = 2 << 20;
    constexpr std::int64_t work_bytes_per_index_byte = 8;
    const std::int64_t work_bytes = sql.number("SELECT sum(stored + ?) FROM packs WHERE retired AND on_tier = ?",
                                               work_bytes_per_pack, place == Place::tier);
    return work_bytes != 0 && work_bytes >= work_bytes_per_index_byte * index_bytes(sql);
}

/// Throws `corrupt` unless the extents and their indexes agree that nothing needs the retired `packs`.
inline void require_unneeded(Sql& sql, Place place, std::span<const Pack> packs) {
    constexpr std::string_view problem = "a file that is queued for deletion holds live data";
    for (const Pack& pack : packs) {
        require_own_row(sql, place, pack);
        require_sound(sql, !is_in_use(sql, pack), problem);
    }
    require_sound(sql, !is_any_retired_in_use(sql, place, packs), problem);
}

/// Every pack in `place` that holds an extent must have a row, or its file would pass for an orphan.
inline void require_packs_described(Sql& sql, Place place) {
    const std::string column = place_name(place) + "_pack";
    const std::string next = "SELECT min(" + column + ") FROM extents WHERE " + column + " > ?";
    for (std::int64_t pack = sql.number(next, 0); pack != 0;) {
        require_sound(sql, sql.number("SELECT 1 FROM packs WHERE id = ?", pack) != 0,
                      "some data is in a file that it does not describe");
        const std::int64_t previous = std::exchange(pack, sql.number(next, pack));
        require_ascending(sql, pack == 0 || previous < pack);
    }
}

/// The copies in `place` must lie side by side within their packs.
inline void require_copies_fit(Sql& sql, Place place) {
    const std::string pack = place_name(place) + "_pack";
    const std::string offset = place_name(place) + "_offset";
    const std::string copies = "SELECT " + pack + " AS pack, " + offset + " AS start, length, lead(" + offset +
                               ") OVER (PARTITION BY " + pack + " ORDER BY " + offset + ") AS next FROM extents";
    const std::int64_t misfits =
        sql.number("SELECT 1 FROM (" + copies +
                       ") c LEFT JOIN packs p ON p.id = c.pack WHERE c.pack IS NOT NULL AND (p.on_tier IS NOT ? OR "
                       "c.start IS NULL OR c.start < 0 OR c.start + c.length > coalesce(c.next, p.bytes))",
                   place == Place::tier);
    require_sound(sql, misfits == 0, "some data does not fit the file that should hold it");
}

/// Reads the whole index, so it is for the rare step that blames storage for what may be the index's fault.
inline void require_sound_index(Sql& sql) {
    if (auto verdict = sql.query("PRAGMA integrity_check(1)"); verdict.next()) {
        require_sound(sql, verdict.text(0) == "ok", verdict.text(0));
    }
    require_copies_fit(sql, Place::local);
    require_copies_fit(sql, Place::tier);
}

}  // namespace dredge::tier::detail
