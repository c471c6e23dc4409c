#pragma once

#include <dredge/tier/detail/extents.hpp>

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

// The tables of files, blocks and snapshots.
namespace dredge::tier::detail {

inline constexpr std::size_t max_name_bytes = 4096;

/// Without the slashes at its ends. Only the volume's root, where `may_be_root`, is empty.
inline std::string clean_name(std::string_view given, bool may_be_root = false) {
    std::string_view name = given;
    dredge::detail::take_while(name, [](char letter) { return letter == '/'; });
    name = dredge::detail::without_final_slashes(name);
    if (may_be_root && (name.empty() || name == ".")) {
        return {};
    }
    if (!dredge::detail::stays_inside(name) || name.size() > max_name_bytes) {
        reject(in_quotes(given) +
               " is not a name in a volume: it needs up to 4096 bytes, and no empty, '.' or '..' part");
    }
    return std::string(name);
}

/// The names from `first` to before `end`.
struct NameRange {
    static NameRange only(const std::string& name) { return {name, name + '\1'}; }

    static NameRange below(const std::string& folder) {
        return folder.empty() ? NameRange{"", std::string(max_name_bytes + 1, '\xff')}
                              : NameRange{folder + '/', folder + '0'};
    }

    [[nodiscard]] BlockSpan blocks(std::uint64_t from = 0, std::uint64_t last = max_file_bytes) const {
        return {first, end, from, last};
    }

    std::string first;
    std::string end;
};

/// A file as it was at one moment. Any change gives it another `id` or `revision`.
struct FileRow {
    std::int64_t id = 0;
    std::int64_t revision = 0;
    std::uint64_t bytes = 0;

    bool operator==(const FileRow&) const = default;
};

inline std::optional<FileRow> find_file(Sql& sql, std::int64_t snapshot, std::string_view name) {
    auto row = sql.query(
        "SELECT t.id, t.revision, t.bytes, t.snapshot IS ?1 AND t.name IS ?2 "
        "FROM files f LEFT JOIN files t ON t.id = f.id WHERE f.snapshot = ?1 AND f.name = ?2",
        snapshot, name);
    if (!row.next()) {
        return std::nullopt;
    }
    require_sound(sql, row.integer(3) != 0, "a name leads to another file");
    return FileRow{row.integer(0), row.integer(1), row.size(2)};
}

[[noreturn]] inline void throw_no_such_file(std::string_view name) {
    throw Error(ErrorKind::not_found, name, "the volume has no such file");
}

inline FileRow require_file(Sql& sql, std::int64_t snapshot, std::string_view name) {
    const auto file = find_file(sql, snapshot, name);
    if (!file) {
        throw_no_such_file(name);
    }
    return *file;
}

inline bool is_folder(Sql& sql, std::int64_t snapshot, const std::string& name) {
    const NameRange range = NameRange::below(name);
    return sql.number("SELECT 1 FROM files WHERE snapshot = ? AND name >= ? AND name < ?", snapshot, range.first,
                      range.end) != 0;
}

/// The names that a file or a folder stands for.
inline NameRange require_names(Sql& sql, std::int64_t snapshot, const std::string& name) {
    if (name.empty() || is_folder(sql, snapshot, name)) {
        return NameRange::below(name);
    }
    require_file(sql, snapshot, name);
    return NameRange::only(name);
}

/// No name may be both a file and a folder, or the volume could not be copied out.
inline void require_room_for(Sql& sql, const std::string& name) {
    if (is_folder(sql, 0, name)) {
        throw Error(ErrorKind::already_exists, name, "the volume has a folder of this name");
    }
    for (auto parent = dredge::detail::parent_path(name); !parent.empty();
         parent = dredge::detail::parent_path(parent)) {
        if (find_file(sql, 0, parent)) {
            throw Error(ErrorKind::already_exists, name, in_quotes(parent) + " is a file in the volume, not a folder");
        }
    }
}

/// 0 for an empty name, which stands for the current files.
inline std::int64_t snapshot_id(Sql& sql, std::string_view name) {
    const std::int64_t id = sql.number("SELECT id FROM snapshots WHERE name = ?", name);
    if (id == 0 && !name.empty()) {
        throw Error(ErrorKind::not_found, name, "the volume has no such snapshot");
    }
    return id;
}

/// Extents and the blocks that show them, index for index.
struct Blocks {
    struct Block {
        std::uint64_t number;
        std::uint64_t length;
    };

    std::vector<Block> blocks;
    std::vector<Extent> extents;
};

inline void find_blocks(Sql& sql, std::int64_t file, std::uint64_t first, std::uint64_t last, Blocks& found) {
    static const std::string query =
        select_extents(", b.number, b.length", "blocks b LEFT JOIN extents e ON e.id = b.extent",
                       "b.file = ? AND b.number BETWEEN ? AND ? ORDER BY b.number");
    std::uint64_t next = first;
    for (auto rows = sql.query(query, file, first, last); rows.next(); next = found.blocks.back().number + 1) {
        found.extents.push_back(read_extent(sql, rows));
        found.blocks.push_back({rows.size(extent_columns), rows.size(extent_columns + 1)});
        require_sound(sql, found.blocks.back().length <= found.extents.back().length,
                      "a file shows more data than is stored");
        require_ascending(sql, found.blocks.back().number >= next);
        if (found.blocks.back().number != next) {
            require_true_hole(sql, file, next);
        }
    }
    if (next <= last) {
        require_true_hole(sql, file, next);
    }
}

/// A block whose data is in a new local pack.
struct NewBlock {
    std::uint64_t number;
    std::uint64_t offset;
    std::uint64_t length;
    std::uint64_t checksum;
};

inline void insert_block(Sql& sql, std::int64_t file, std::int64_t pack, const NewBlock& block) {
    const std::int64_t extent =
        sql.insert("INSERT INTO extents (length, live, checksum, local_pack, local_offset) VALUES (?1, ?1, ?2, ?3, ?4)",
                   block.length, block.checksum, pack, block.offset);
    sql.run("INSERT INTO blocks VALUES (?, ?, ?, ?)", file, block.number, extent, block.length);
}

inline std::int64_t insert_file(Sql& sql, std::int64_t snapshot, std::string_view name, Time now) {
    return sql.insert("INSERT INTO files (snapshot, name, bytes, modified) VALUES (?, ?, 0, ?)", snapshot, name, now);
}

inline void touch_file(Sql& sql, std::int64_t file, std::uint64_t bytes, Time now) {
    sql.run("UPDATE files SET bytes = ?, modified = ?, revision = revision + 1 WHERE id = ?", bytes, now, file);
}

/// Tells the automatic schedule that there may be work.
inline void note_deletions(Sql& sql, std::int64_t count) {
    if (count != 0) {
        sql.run("UPDATE volume SET deletions = deletions + 1");
    }
}

/// `span` has the name of `file`, which is a current one.
inline void erase_blocks(Sql& sql, std::int64_t file, const BlockSpan& span) {
    require_own_blocks(sql, file, span);
    const std::int64_t erased =
        sql.run("DELETE FROM blocks WHERE file = ? AND number BETWEEN ? AND ?", file, span.first, span.last);
    if (erased != 0) {
        require_neighbours_whole(sql, 0, span);
    }
    note_deletions(sql, erased);
}

/// Returns how many files there were.
inline std::uint64_t erase_files(Sql& sql, std::int64_t snapshot, const NameRange& names) {
    require_own_files(sql, snapshot, names.blocks());
    const std::int64_t erased =
        sql.run("DELETE FROM files WHERE snapshot = ? AND name >= ? AND name < ?", snapshot, names.first, names.end);
    require_names_gone(sql, snapshot, names.blocks());
    // A hidden file shares nothing.
    if (erased != 0 && snapshot >= 0) {
        require_neighbours_whole(sql, snapshot, names.blocks());
    }
    return static_cast<std::uint64_t>(erased);
}

/// `id` is that of the current file `name`. Returns 1, or 0 if it has gone already.
inline std::uint64_t erase_file(Sql& sql, std::int64_t id, const std::string& name) {
    const NameRange names = NameRange::only(name);
    require_own_blocks(sql, id, names.blocks());
    const std::int64_t erased = sql.run("DELETE FROM files WHERE id = ?", id);
    require_neighbours_whole(sql, 0, names.blocks());
    return static_cast<std::uint64_t>(erased);
}

/// Of the current files.
inline void erase_file_if_any(Sql& sql, const std::string& name) {
    if (const std::optional<FileRow> file = find_file(sql, 0, name)) {
        erase_file(sql, file->id, name);
    }
}

/// Discards the files that the writer with this token has not finished.
inline void erase_hidden_files(Sql& sql, std::int64_t token) { erase_files(sql, -token, NameRange::below("")); }

inline void truncate_file(Sql& sql, const std::string& name, std::uint64_t bytes, std::uint64_t block_bytes, Time now) {
    if (bytes > max_file_bytes) {
        reject("a file holds at most 2^60 bytes");
    }
    const FileRow file = require_file(sql, 0, name);
    require_blocks_within(sql, file.id, file.bytes, block_bytes);
    erase_blocks(sql, file.id, NameRange::only(name).blocks((bytes + block_bytes - 1) / block_bytes));
    note_deletions(sql, sql.run("UPDATE blocks SET length = ?1 WHERE file = ?2 AND number = ?3 AND length > ?1",
                                bytes % block_bytes, file.id, bytes / block_bytes));
    touch_file(sql, file.id, bytes, now);
}

inline std::uint64_t remove_files(Sql& sql, std::span<const std::string> names, bool recursive) {
    std::vector<std::pair<std::int64_t, std::string>> files;
    std::vector<NameRange> folders;
    for (const std::string& given : names) {
        std::string name = clean_name(given);
        if (const std::optional<FileRow> file = find_file(sql, 0, name)) {
            files.emplace_back(file->id, std::move(name));
        } else if (!is_folder(sql, 0, name)) {
            throw_no_such_file(name);
        } else if (recursive) {
            folders.push_back(NameRange::below(name));
        } else {
            reject(in_quotes(name) + " is a folder, which only a recursive delete takes");
        }
    }
    std::uint64_t removed = 0;
    for (const auto& [id, name] : files) {
        removed += erase_file(sql, id, name);
    }
    for (const NameRange& folder : folders) {
        removed += erase_files(sql, 0, folder);
    }
    return removed;
}

/// The first thousand files of `range`, which then starts after them.
inline std::vector<FileStatus> next_files(Sql& sql, std::int64_t snapshot, NameRange& range) {
    auto rows = sql.query(
        "SELECT f.name, f.bytes, f.modified, sum(b.length * (e.local_pack IS NOT NULL)), sum(b.length * (e.tier_pack "
        "IS NOT NULL)) "
        "FROM files f LEFT JOIN blocks b ON b.file = f.id LEFT JOIN extents e ON e.id = b.extent "
        "WHERE f.snapshot = ? AND f.name >= ? AND f.name < ? GROUP BY f.name ORDER BY f.name LIMIT 1000",
        snapshot, range.first, range.end);
    std::vector<FileStatus> files;
    while (rows.next()) {
        files.push_back({rows.text(0), rows.size(1), rows.time(2), rows.size(3), rows.size(4)});
    }
    require_ascending(sql, files.empty() || files.back().name >= range.first);
    range.first = files.empty() ? range.end : NameRange::only(files.back().name).end;
    return files;
}

inline void create_snapshot(Sql& sql, std::string_view name, Time now) {
    if (name.empty() || name.size() > 255 || name.find('\0') != std::string_view::npos) {
        reject("a snapshot needs a name of up to 255 bytes");
    }
    if (sql.number("SELECT id FROM snapshots WHERE name = ?", name) != 0) {
        throw Error(ErrorKind::already_exists, name, "the volume already has this snapshot");
    }
    const std::int64_t id = sql.insert("INSERT INTO snapshots (name, created) VALUES (?, ?)", name, now);
    sql.run(
        "INSERT INTO files (snapshot, name, bytes, modified) SELECT ?, name, bytes, modified FROM files WHERE snapshot "
        "= 0",
        id);
    sql.run(
        "INSERT INTO blocks SELECT copy.id, b.number, b.extent, b.length FROM files copy "
        "CROSS JOIN files f ON f.snapshot = 0 AND f.name = copy.name CROSS JOIN blocks b ON b.file = f.id WHERE "
        "copy.snapshot = ?",
        id);
}

inline void remove_snapshot(Sql& sql, std::string_view name) {
    if (name.empty()) {
        reject("the name of the snapshot is empty");
    }
    const std::int64_t id = snapshot_id(sql, name);
    require_sound(sql, sql.number("SELECT name = ? FROM snapshots NOT INDEXED WHERE id = ?", name, id) != 0,
                  "a name leads to another snapshot");
    erase_files(sql, id, NameRange::below(""));
    sql.run("DELETE FROM snapshots WHERE id = ?", id);
}

inline std::vector<SnapshotStatus> list_snapshots(Sql& sql) {
    auto rows = sql.query(
        "SELECT s.name, s.created, count(f.id), total(f.bytes) FROM snapshots s "
        "LEFT JOIN files f ON f.snapshot = s.id GROUP BY s.id ORDER BY s.id");
    std::vector<SnapshotStatus> snapshots;
    while (rows.next()) {
        snapshots.push_back({rows.text(0), rows.time(1), rows.size(2), rows.size(3)});
    }
    return snapshots;
}

/// Pages through the extents of some files in order of name, so that neighbours share a pack.
class FileExtents {
public:
    /// With no `snapshot`, the current files and those of every snapshot.
    FileExtents(NameRange names, std::optional<std::int64_t> snapshot, Time modified_by = Time::max(),
                std::uint64_t min_bytes = 0)
        : names_(std::move(names)),
          snapshot_(snapshot),
          modified_by_(modified_by),
          min_bytes_(std::min(min_bytes, max_file_bytes + 1)) {}

    /// The next extents that meet `condition`. Empty at the end. A shared extent comes once for each file.
    std::vector<Extent> next(Sql& sql, const std::string& condition) {
        std::vector<Extent> extents;
        const std::string query =
            select_extents(", f.name, f.snapshot, f.id, b.number", tables,
                           filter + (" AND " + condition) + " ORDER BY f.name, f.snapshot, b.number LIMIT 4096");
        for (auto rows = run(sql, query); rows.next();) {
            std::string name = rows.text(extent_columns);
            const std::int64_t snapshot = rows.integer(extent_columns + 1);
            const std::int64_t file = rows.integer(extent_columns + 2);
            const std::int64_t block = rows.integer(extent_columns + 3);
            // Between two pages a file may be replaced, and then it starts again.
            const bool starts_again = extents.empty() && file != at_file_ && name >= names_.first;
            require_ascending(
                sql, starts_again || std::tie(names_.first, at_snapshot_, at_block_) < std::tie(name, snapshot, block));
            extents.push_back(read_extent(sql, rows));
            names_.first = std::move(name);
            at_snapshot_ = snapshot;
            at_file_ = file;
            at_block_ = block;
        }
        return extents;
    }

    [[nodiscard]] std::uint64_t remaining_bytes(Sql& sql, const std::string& condition) const {
        auto rows = run(sql, std::string("SELECT sum(live) FROM (SELECT DISTINCT e.id, e.live FROM ") + tables +
                                 " WHERE " + filter + " AND " + condition + ")");
        return rows.next() ? rows.size(0) : 0;
    }

private:
    static constexpr const char* tables =
        "files f INDEXED BY files_by_name CROSS JOIN blocks b ON b.file = f.id AND b.number > iif(f.id = ?1, ?2, -1) "
        "CROSS JOIN extents e ON e.id = b.extent";
    static constexpr const char* filter =
        "f.name >= ?3 AND f.name < ?5 AND (f.name > ?3 OR f.snapshot >= ?4) "
        "AND f.snapshot BETWEEN ?6 AND ?7 AND f.modified <= ?8 AND f.bytes >= ?9";

    [[nodiscard]] Sql::Rows run(Sql& sql, const std::string& query) const {
        return sql.query(query, at_file_, at_block_, names_.first, at_snapshot_, names_.end, snapshot_.value_or(0),
                         snapshot_.value_or(std::numeric_limits<std::int64_t>::max()), modified_by_, min_bytes_);
    }

    NameRange names_;
    std::optional<std::int64_t> snapshot_;
    Time modified_by_;
    std::uint64_t min_bytes_;
    std::int64_t at_snapshot_ = 0;
    std::int64_t at_file_ = 0;
    std::int64_t at_block_ = 0;
};

}  // namespace dredge::tier::detail
