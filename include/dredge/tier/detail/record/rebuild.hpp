#pragma once

#include <dredge/tier/detail/record/replay.hpp>
#include <dredge/tier/recovery_types.hpp>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

// Fills a new index from the tables of a replay.
namespace dredge::tier::detail {

/// Counts the objects that a site has at their full size. Returns how many it has that the record lacks.
template <Tier T>
std::uint64_t count_copies(Sql& sql, const T& tier, const auto& site, const std::string& id) {
    std::uint64_t unrecorded = 0;
    site.fs.list(join_path(site.path, id), "", [&](FileInfo&& file) {
        const auto bytes =
            static_cast<std::uint64_t>(sql.number("SELECT bytes FROM found_objects WHERE name = ?", file.name));
        if (bytes == 0) {
            unrecorded += PackNamer::token_of(file.name) ? 1 : 0;
        } else if (file.bytes == tier.file_bytes(bytes)) {
            sql.run("UPDATE found_objects SET copies = copies + 1 WHERE name = ?", file.name);
        }
        return true;
    });
    return unrecorded;
}

/// The found files that `ids` selects, as `verify` spells them.
inline std::vector<std::string> file_names(Sql& sql, const std::string& ids) {
    std::vector<std::string> names;
    auto rows = sql.query(
        "SELECT f.name || coalesce('@' || s.name, '') FROM found_files f LEFT JOIN snapshots s ON s.id = f.snapshot "
        "WHERE f.id IN (" +
        ids + ") ORDER BY 1");
    while (rows.next()) {
        names.push_back(rows.text(0));
    }
    return names;
}

/// Makes a snapshot that the volume never had, under a name like `wanted`. Returns its id.
inline std::int64_t add_rescue_snapshot(Sql& sql, const std::string& wanted, RecoveryReport& report) {
    std::string name = wanted;
    for (int number = 2; sql.number("SELECT 1 FROM snapshots WHERE name = ?", name) != 0; ++number) {
        name = wanted + "-" + std::to_string(number);
    }
    report.rescue_snapshots.push_back(name);
    return sql.insert("INSERT INTO snapshots (name, created) VALUES (?, ?)", name, report.as_of);
}

/// For each current file that is left out, the last version that it replaced and that is still whole on the tier.
inline void rescue_replaced_files(Sql& sql, std::size_t copies_needed, RecoveryReport& report) {
    const std::int64_t rescued = sql.run(R"(
        INSERT INTO found_files SELECT max(id), -1, bytes, modified, name FROM deleted_files old
        WHERE name IN (SELECT name FROM found_files WHERE snapshot = 0 AND id IN incomplete) AND NOT EXISTS (
            SELECT 1 FROM found_blocks b LEFT JOIN found_extents e ON e.id = b.extent AND e.length >= b.length
            LEFT JOIN found_objects o ON o.id = e.object AND o.copies >= ? WHERE b.file = old.id AND o.id IS NULL)
        GROUP BY name)",
                                         copies_needed);
    if (rescued != 0) {
        const std::int64_t earlier = add_rescue_snapshot(sql, "earlier", report);
        sql.run("UPDATE found_files SET snapshot = ? WHERE snapshot = -1", earlier);
    }
}

/// A file with a gap must not pass for whole, and yet what is left of it may be all there is. So it moves to a
/// snapshot of its own, which keeps that data from the compactor.
inline void set_incomplete_files_aside(Sql& sql, RecoveryReport& report) {
    sql.script("DELETE FROM found_files WHERE id IN incomplete AND id NOT IN (SELECT file FROM blocks)");
    std::vector<std::pair<std::int64_t, std::string>> views;
    for (auto rows =
             sql.query("SELECT DISTINCT f.snapshot, 'incomplete' || coalesce('-' || s.name, '') FROM found_files f "
                       "LEFT JOIN snapshots s ON s.id = f.snapshot WHERE f.id IN incomplete ORDER BY 1");
         rows.next();) {
        views.emplace_back(rows.integer(0), rows.text(1));
    }
    for (const auto& [view, wanted] : views) {
        const std::int64_t aside = add_rescue_snapshot(sql, wanted, report);
        sql.run("UPDATE found_files SET snapshot = ? WHERE id IN incomplete AND snapshot = ?", aside, view);
    }
}

/// An object that nothing needs is entered only if it is still there, for the compactor to delete.
template <Tier T>
void enter_objects(Sql& sql, const T& tier) {
    auto rows = sql.query(
        "SELECT id, name, bytes, created FROM found_objects o "
        "WHERE copies > 0 OR EXISTS (SELECT 1 FROM extents WHERE tier_pack = o.id)");
    while (rows.next()) {
        sql.run("INSERT INTO packs (id, name, on_tier, bytes, stored, created) VALUES (?, ?, 1, ?, ?, ?)",
                rows.integer(0), rows.text(1), rows.size(2), tier.file_bytes(rows.size(2)) * tier.sites().size(),
                rows.integer(3));
    }
}

/// The index has the empty tables of format 1, and the objects' copies have been counted.
template <Tier T>
void rebuild_index(Sql& sql, const T& tier, RecoveryReport& report) {
    sql.script(R"(
        INSERT INTO snapshots (id, name, created) SELECT id, name, created FROM found_snapshots;
        CREATE TEMP TABLE incomplete (id INTEGER PRIMARY KEY);
        INSERT OR IGNORE INTO incomplete SELECT b.file FROM found_blocks b LEFT JOIN found_extents e ON e.id = b.extent
            LEFT JOIN found_objects o ON o.id = e.object WHERE o.id IS NULL AND b.file IN (SELECT id FROM found_files);
    )");
    report.snapshots = static_cast<std::uint64_t>(sql.number("SELECT count(*) FROM snapshots"));
    report.not_offloaded = file_names(sql, "SELECT id FROM incomplete");
    rescue_replaced_files(sql, tier.scheme().data, report);
    sql.script(R"(
        INSERT INTO blocks SELECT b.* FROM found_blocks b CROSS JOIN found_files f ON f.id = b.file
            CROSS JOIN found_extents e ON e.id = b.extent CROSS JOIN found_objects o ON o.id = e.object;
        INSERT INTO extents (id, length, live, checksum, tier_pack, tier_offset)
            SELECT e.id, e.length, max(b.length), e.checksum, e.object, e.start
            FROM found_extents e CROSS JOIN blocks b ON b.extent = e.id GROUP BY e.id;
    )");
    enter_objects(sql, tier);
    set_incomplete_files_aside(sql, report);
    report.lost_files = file_names(sql,
                                   "SELECT b.file FROM found_objects o CROSS JOIN extents e ON e.tier_pack = o.id "
                                   "CROSS JOIN blocks b ON b.extent = e.id WHERE o.copies < " +
                                       std::to_string(tier.scheme().data));
    sql.script("INSERT INTO files (id, snapshot, bytes, modified, name) SELECT * FROM found_files");
    report.files = static_cast<std::uint64_t>(sql.number("SELECT count(*) FROM files WHERE snapshot = 0"));
    report.bytes = static_cast<std::uint64_t>(sql.number("SELECT total(bytes) FROM files WHERE snapshot = 0"));
}

inline void drop_replay_tables(Sql& sql) {
    sql.script(
        "DROP TABLE found_snapshots; DROP TABLE found_files; DROP TABLE found_blocks; DROP TABLE found_objects;"
        "DROP TABLE found_extents; DROP TABLE deleted_files; DROP TABLE incomplete");
}

}  // namespace dredge::tier::detail
