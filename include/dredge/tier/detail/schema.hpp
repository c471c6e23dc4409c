#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/core/schedule.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/tier.hpp>

#include <set>
#include <string>
#include <string_view>

namespace dredge::tier::detail {

inline constexpr int format_version = 2;

// A file is a grid of blocks. A block shows the first `length` bytes of an extent, and zeros after
// them. An extent never changes, and has a copy in a local pack, in a pack on the tier, or in both;
// with both it is recalled and unchanged. Users know the packs as segments and objects.
//
// A pack is entered only once it is durable, and gains no extents later. So an empty one can never
// be needed again, and the retired packs are a durable queue of deletes.
//
// `require_known_schema` compares these statements with the stored ones, so their spelling is part of the format.
inline constexpr const char* schema = R"(
CREATE TABLE volume (
    id TEXT NOT NULL, object_bytes INTEGER NOT NULL, data_shards INTEGER NOT NULL, parity_shards INTEGER NOT NULL,
    threshold_percent INTEGER, schedule TEXT, recall_expiry INTEGER, offload_age INTEGER, offload_bytes INTEGER,
    generation INTEGER NOT NULL, nonce TEXT NOT NULL, previous_nonce TEXT NOT NULL,
    deletions INTEGER NOT NULL DEFAULT 0, deletions_compacted INTEGER NOT NULL DEFAULT 0);
CREATE TABLE sites (position INTEGER PRIMARY KEY, path TEXT NOT NULL);
CREATE TABLE snapshots (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, created INTEGER NOT NULL);

-- `snapshot` is 0 for a current file, and minus a writer's token while that writer is still filling it.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, snapshot INTEGER NOT NULL, name TEXT NOT NULL,
    bytes INTEGER NOT NULL, modified INTEGER NOT NULL, revision INTEGER NOT NULL DEFAULT 0, UNIQUE (snapshot, name));
CREATE UNIQUE INDEX files_by_name ON files (name, snapshot);

CREATE TABLE blocks (
    file INTEGER NOT NULL, number INTEGER NOT NULL, extent INTEGER NOT NULL, length INTEGER NOT NULL,
    PRIMARY KEY (file, number)) WITHOUT ROWID;
CREATE INDEX blocks_by_extent ON blocks (extent, length);

-- `checksum` covers `length` bytes, of which some block still shows the first `live`.
CREATE TABLE extents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, length INTEGER NOT NULL, live INTEGER NOT NULL, checksum INTEGER NOT NULL,
    local_pack INTEGER, local_offset INTEGER, tier_pack INTEGER, tier_offset INTEGER, recalled INTEGER,
    CHECK (local_pack IS NOT NULL OR tier_pack IS NOT NULL));
CREATE INDEX extents_by_local_pack ON extents (local_pack) WHERE local_pack IS NOT NULL;
CREATE INDEX extents_by_tier_pack ON extents (tier_pack, live) WHERE tier_pack IS NOT NULL;
CREATE INDEX extents_by_recall ON extents (recalled) WHERE recalled IS NOT NULL;

-- `stored` is the space that the pack takes, parity included.
CREATE TABLE packs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, on_tier INTEGER NOT NULL, bytes INTEGER NOT NULL,
    stored INTEGER NOT NULL, created INTEGER NOT NULL, retired INTEGER NOT NULL DEFAULT 0, UNIQUE (name, on_tier));
CREATE INDEX retired_packs ON packs (on_tier) WHERE retired;

CREATE TRIGGER file_deleted AFTER DELETE ON files BEGIN
    DELETE FROM blocks WHERE file = old.id;
    UPDATE volume SET deletions = deletions + 1;
END;
CREATE TRIGGER block_deleted AFTER DELETE ON blocks BEGIN
    DELETE FROM extents WHERE id = old.extent AND NOT EXISTS (SELECT 1 FROM blocks WHERE extent = old.extent);
    UPDATE extents SET live = (SELECT max(length) FROM blocks WHERE extent = old.extent) WHERE id = old.extent;
END;
CREATE TRIGGER block_shortened AFTER UPDATE OF length ON blocks BEGIN
    UPDATE extents SET live = (SELECT max(length) FROM blocks WHERE extent = old.extent) WHERE id = old.extent;
END;
CREATE TRIGGER extent_deleted AFTER DELETE ON extents
WHEN old.local_pack IS NOT NULL AND NOT EXISTS (SELECT 1 FROM extents WHERE local_pack = old.local_pack) BEGIN
    UPDATE packs SET retired = 1 WHERE id = old.local_pack;
END;
)";

// What format 2 adds. `changes` lists the rows that the record on the tier may have wrong, each once, the latest last.
// Its kinds are those of `Change` in record/changes.hpp. `record` says where that record ends, and
// `takeover`, in a recovered volume, where the one that it came from did.
inline constexpr const char* record_schema = R"(
CREATE TABLE switches (recall_on_read INTEGER NOT NULL, read_only INTEGER NOT NULL);
CREATE TABLE record (
    chain INTEGER NOT NULL, parts INTEGER NOT NULL, as_of INTEGER NOT NULL, checksum INTEGER NOT NULL,
    bytes INTEGER NOT NULL);
CREATE TABLE takeover (generation INTEGER NOT NULL, chain INTEGER NOT NULL, parts INTEGER NOT NULL);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY, kind TEXT NOT NULL, key INTEGER NOT NULL, number INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kind, key, number) ON CONFLICT REPLACE);

CREATE TRIGGER log_settings
AFTER UPDATE OF threshold_percent, schedule, recall_expiry, offload_age, offload_bytes ON volume BEGIN
    INSERT INTO changes (kind, key) VALUES ('v', 0);
END;
CREATE TRIGGER log_new_snapshot AFTER INSERT ON snapshots BEGIN
    INSERT INTO changes (kind, key) VALUES ('s', new.id);
END;
CREATE TRIGGER log_deleted_snapshot AFTER DELETE ON snapshots BEGIN
    INSERT INTO changes (kind, key) VALUES ('s', old.id);
END;
CREATE TRIGGER log_new_file AFTER INSERT ON files WHEN new.snapshot >= 0 BEGIN
    INSERT INTO changes (kind, key) VALUES ('f', new.id);
END;
CREATE TRIGGER log_changed_file AFTER UPDATE ON files WHEN new.snapshot >= 0 BEGIN
    INSERT INTO changes (kind, key) VALUES ('f', new.id);
END;
CREATE TRIGGER log_deleted_file AFTER DELETE ON files WHEN old.snapshot >= 0 BEGIN
    INSERT INTO changes (kind, key) VALUES ('f', old.id);
END;
CREATE TRIGGER log_new_block AFTER INSERT ON blocks BEGIN
    INSERT INTO changes (kind, key, number) VALUES ('b', new.file, new.number);
END;
CREATE TRIGGER log_changed_block AFTER UPDATE ON blocks BEGIN
    INSERT INTO changes (kind, key, number) VALUES ('b', new.file, new.number);
END;
CREATE TRIGGER log_deleted_block AFTER DELETE ON blocks WHEN EXISTS (SELECT 1 FROM files WHERE id = old.file) BEGIN
    INSERT INTO changes (kind, key, number) VALUES ('b', old.file, old.number);
END;
CREATE TRIGGER log_new_object AFTER INSERT ON packs WHEN new.on_tier AND NOT new.retired BEGIN
    INSERT INTO changes (kind, key) VALUES ('o', new.id);
END;
CREATE TRIGGER log_moved_extent AFTER UPDATE OF tier_pack ON extents WHEN old.tier_pack IS NOT NULL BEGIN
    INSERT INTO changes (kind, key) SELECT 'm', old.tier_pack WHERE new.tier_pack IS NOT NULL;
    INSERT INTO changes (kind, key) SELECT 'e', old.id WHERE new.tier_pack IS NULL;
END;
)";

/// Another process may migrate the index between two transactions, so each one asks.
inline bool has_record_tables(Sql& sql) { return sql.number("PRAGMA user_version") >= 2; }

/// The whole migration from format 1. It lands with the caller's transaction, or not at all.
inline void add_record_tables(Sql& sql) {
    if (!has_record_tables(sql)) {
        sql.script(record_schema);
        sql.script("INSERT INTO switches VALUES (1, 0); INSERT INTO record VALUES (0, 0, 0, 0, 0)");
        sql.script("PRAGMA user_version = 2");
    }
}

inline void require_sound(const Sql& sql, bool holds, std::string_view problem) {
    if (!holds) {
        sql.throw_damaged(problem);
    }
}

/// Paging through a b-tree whose keys are out of order would never end.
inline void require_ascending(const Sql& sql, bool holds) { require_sound(sql, holds, "its keys are out of order"); }

/// The triggers are stored as text, in which one bit turns "=" into "<".
inline void require_known_schema(Sql& sql) {
    const std::string expected = std::string(schema) + (has_record_tables(sql) ? record_schema : "");
    std::set<std::string> found;
    std::set<std::int64_t> roots;
    for (auto rows = sql.query("SELECT sql, rootpage FROM sqlite_master"); rows.next();) {
        found.insert(rows.text(0));
        require_sound(sql, rows.integer(1) == 0 || roots.insert(rows.integer(1)).second, "two tables share a page");
    }
    for (auto start = expected.find("CREATE "); start != std::string_view::npos;) {
        const std::string_view rest = std::string_view(expected).substr(start);
        const std::size_t length = rest.starts_with("CREATE TRIGGER") ? rest.find("END;") + 3 : rest.find(';');
        require_sound(sql, found.contains(std::string(rest.substr(0, length))), "a table's definition has changed");
        start = expected.find("CREATE ", start + length);
    }
}

/// What never changes after a volume is made.
struct Identity {
    std::string id;
    std::uint64_t object_bytes = 0;
    Scheme scheme{};
    /// Recovered without taking the tier over.
    bool read_only = false;

    /// The size of a block. Several fit an object, so that objects come out nearly full.
    [[nodiscard]] std::uint64_t block_bytes() const { return std::min<std::uint64_t>(object_bytes / 4, 256 << 10); }
};

inline void require_known_format(std::int64_t version, std::string_view path) {
    if (version > format_version) {
        throw Error(ErrorKind::unsupported, path,
                    "this has format " + std::to_string(version) + "; use a newer Dredge");
    }
    if (version < 1) {
        throw Error(ErrorKind::corrupt, path, "the format version is missing or unreadable");
    }
}

inline constexpr std::uint64_t max_object_bytes = 32 << 20;

inline bool is_object_size(std::uint64_t bytes) { return bytes >= (4 << 10) && bytes <= max_object_bytes; }

/// Of a table that has one row.
inline Sql::Rows only_row(Sql& sql, const std::string& table, const std::string& columns) {
    Sql::Rows row = sql.query("SELECT " + columns + " FROM " + table);
    require_sound(sql, row.next(), "it has lost its description of the volume");
    return row;
}

inline Identity read_identity(Sql& sql, std::string_view folder) {
    require_known_format(sql.number("PRAGMA user_version"), folder);
    require_known_schema(sql);
    const Sql::Rows row = only_row(sql, "volume", "id, object_bytes, data_shards, parity_shards");
    Identity identity{row.text(0), row.size(1), {row.size(2), row.size(3)}};
    require_sound(sql, is_object_size(identity.object_bytes) && dredge::detail::stays_inside(identity.id),
                  "it does not describe a valid volume");
    identity.read_only = has_record_tables(sql) && only_row(sql, "switches", "read_only").integer(0) != 0;
    return identity;
}

inline Settings read_settings(Sql& sql) {
    const Sql::Rows row =
        only_row(sql, "volume", "threshold_percent, schedule, recall_expiry, offload_age, offload_bytes");
    return {.threshold_percent = static_cast<int>(row.integer(0)),
            .schedule = row.text(1),
            .recall_expiry = Duration{row.integer(2)},
            .rule = {Duration{row.integer(3)}, row.size(4)},
            .recall_on_read = !has_record_tables(sql) || only_row(sql, "switches", "recall_on_read").integer(0) != 0};
}

inline void write_settings(Sql& sql, const Settings& settings) {
    if (settings.threshold_percent < 0 || settings.threshold_percent > 100) {
        reject("the threshold must be from 0 to 100 percent");
    }
    if (settings.recall_expiry < Duration{0} || settings.rule.min_age < Duration{0}) {
        reject("an age cannot be negative");
    }
    const std::string schedule = settings.schedule == "auto" ? settings.schedule : Schedule(settings.schedule).text();
    sql.run(
        "UPDATE volume SET threshold_percent = ?, schedule = ?, recall_expiry = ?, offload_age = ?, offload_bytes = ?",
        settings.threshold_percent, schedule, settings.recall_expiry.count(), settings.rule.min_age.count(),
        settings.rule.min_bytes);
    if (has_record_tables(sql) || !settings.recall_on_read) {
        add_record_tables(sql);
        sql.run("UPDATE switches SET recall_on_read = ?", settings.recall_on_read);
    }
}

/// Makes the tables of format 1 in an empty index.
template <Tier T>
void create_tables(Sql& sql, const T& tier, const Identity& identity, std::int64_t generation) {
    sql.script(schema);
    sql.script("PRAGMA user_version = 1");
    sql.run(
        "INSERT INTO volume (id, object_bytes, data_shards, parity_shards, generation, nonce, previous_nonce) "
        "VALUES (?, ?, ?, ?, ?, ?, '')",
        identity.id, identity.object_bytes, identity.scheme.data, identity.scheme.parity, generation,
        dredge::detail::random_hex(16));
    write_settings(sql, {});
    for (const auto& site : tier.sites()) {
        sql.run("INSERT INTO sites (path) VALUES (?)", site.path);
    }
}

/// The pages that are in use.
inline std::int64_t index_bytes(Sql& sql) {
    return (sql.number("PRAGMA page_count") - sql.number("PRAGMA freelist_count")) * sql.number("PRAGMA page_size");
}

}  // namespace dredge::tier::detail
