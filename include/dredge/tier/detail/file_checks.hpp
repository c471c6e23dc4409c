#pragma once

#include <dredge/tier/detail/schema.hpp>

#include <cstdint>
#include <string>
#include <string_view>

// SQLite has no checksums, and believes whichever b-tree it happens to read. So before a change lets
// go of data, these ask a second b-tree that holds the same fact. Each costs in proportion to the
// change, and throws `corrupt`, which undoes the transaction.
namespace dredge::tier::detail {

inline constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 60U;

/// The blocks from `first` to `last` of the files named from `first_name` to before `end_name`.
struct BlockSpan {
    std::string_view first_name;
    std::string_view end_name;
    std::uint64_t first = 0;
    std::uint64_t last = max_file_bytes;
};

/// A search for these names must not stray into other files and blocks. The test is in the result, because
/// in the WHERE clause SQLite would replace `snapshot` with the value that it was asked to find.
inline void require_own_files(Sql& sql, std::int64_t snapshot, const BlockSpan& span) {
    const std::int64_t strays = sql.number(
        "SELECT sum(f.snapshot != ?1 OR f.name < ?2 OR b.file != f.id) FROM files f "
        "LEFT JOIN blocks b ON b.file = f.id WHERE f.snapshot = ?1 AND f.name >= ?2 AND f.name < ?3",
        snapshot, span.first_name, span.end_name);
    require_sound(sql, strays == 0, "a name leads to another file");
}

/// A name that led to another file outlives the deletion of that file.
inline void require_names_gone(Sql& sql, std::int64_t snapshot, const BlockSpan& span) {
    const std::int64_t left = sql.number("SELECT 1 FROM files WHERE snapshot = ? AND name >= ? AND name < ?", snapshot,
                                         span.first_name, span.end_name);
    require_sound(sql, left == 0, "a name leads to another file");
}

inline void require_own_blocks(Sql& sql, std::int64_t file, const BlockSpan& span) {
    const std::int64_t strays =
        sql.number("SELECT sum(file != ?1 OR number < ?2) FROM blocks WHERE file = ?1 AND number BETWEEN ?2 AND ?3",
                   file, span.first, span.last);
    require_sound(sql, strays == 0, "a file leads to the blocks of another");
}

/// A block that is not found reads as zeros, and is written over. A search is misled only by a damaged
/// key, and then it ends beside that key, so the blocks on both sides must be in `blocks_by_extent` too.
inline void require_true_hole(Sql& sql, std::int64_t file, std::uint64_t number) {
    for (const char* side : {"< (?, ?) ORDER BY file DESC, number DESC", ">= (?, ?) ORDER BY file, number"}) {
        const std::string query = "SELECT extent, length, file, number FROM blocks WHERE (file, number) ";
        if (auto row = sql.query(query + side + " LIMIT 1", file, number); row.next()) {
            const std::int64_t is_known = sql.number(
                "SELECT 1 FROM blocks INDEXED BY blocks_by_extent WHERE extent = ? AND length = ? AND file = ? "
                "AND number = ?",
                row.integer(0), row.integer(1), row.integer(2), row.integer(3));
            require_sound(sql, is_known != 0, "it has lost a block of a file");
        }
    }
}

/// The size of a file and that of a block decide which data a write or a truncation keeps.
inline void require_blocks_within(Sql& sql, std::int64_t file, std::uint64_t bytes, std::uint64_t block_bytes) {
    auto last = sql.query("SELECT number, length FROM blocks WHERE file = ? ORDER BY number DESC LIMIT 1", file);
    require_sound(sql, !last.next() || (last.size(0) * block_bytes) + last.size(1) <= bytes,
                  "a file has data beyond its size");
}

inline void require_blocks_whole(Sql& sql, std::int64_t snapshot, const BlockSpan& span) {
    const std::int64_t cut = sql.number(
        "SELECT 1 FROM files f CROSS JOIN blocks b ON b.file = f.id AND b.number BETWEEN ? AND ? "
        "LEFT JOIN extents e ON e.id = b.extent "
        "WHERE f.snapshot = ? AND f.name >= ? AND f.name < ? AND (e.live BETWEEN b.length AND e.length) IS NOT 1",
        span.first, span.last, snapshot, span.first_name, span.end_name);
    require_sound(sql, cut == 0, "data that a file still shows would be dropped");
}

/// After blocks of `snapshot` were erased, the other versions must still have their extents. An extent
/// never returns to a file that it has left, so if any version shares it, the one before or after does.
inline void require_neighbours_whole(Sql& sql, std::int64_t snapshot, const BlockSpan& span) {
    const std::int64_t before = sql.number("SELECT max(id) FROM snapshots WHERE id < ?1 OR ?1 = 0", snapshot);
    if (before != 0) {
        require_blocks_whole(sql, before, span);
    }
    if (snapshot != 0) {
        require_blocks_whole(sql, sql.number("SELECT min(id) FROM snapshots WHERE id > ?", snapshot), span);
    }
}

/// Before a move keeps only the first `length` bytes of an extent, no version of its file may show more.
inline void require_rest_unseen(Sql& sql, std::int64_t extent, std::uint64_t length) {
    const std::int64_t is_stranded = sql.number(
        "SELECT 1 FROM extents WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM blocks WHERE extent = ?1)", extent);
    require_sound(sql, is_stranded == 0, "it has lost the files that show some data");
    const std::int64_t seen = sql.number(
        "SELECT EXISTS (SELECT 1 FROM blocks WHERE extent = ?1 AND length > ?2) OR EXISTS ("
        "SELECT 1 FROM (SELECT file, number FROM blocks WHERE extent = ?1 LIMIT 1) one "
        "CROSS JOIN files f ON f.id = one.file CROSS JOIN files version ON version.name = f.name "
        "CROSS JOIN blocks b ON b.file = version.id AND b.number = one.number WHERE +b.extent = ?1 AND b.length > ?2)",
        extent, length);
    require_sound(sql, seen == 0, "data that a file still shows would be cut off");
}

}  // namespace dredge::tier::detail
