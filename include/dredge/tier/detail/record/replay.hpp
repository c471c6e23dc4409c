#pragma once

#include <dredge/tier/detail/locks.hpp>
#include <dredge/tier/detail/record/parts.hpp>

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

// Plays a record into temporary tables, so that one of any size takes little memory.
namespace dredge::tier::detail {

// `copies` counts the sites whose listing has the object.
inline constexpr const char* replay_schema = R"(
CREATE TEMP TABLE found_snapshots (id INTEGER PRIMARY KEY, created, name);
CREATE TEMP TABLE found_files (id INTEGER PRIMARY KEY, snapshot INT, bytes, modified, name);
CREATE TEMP TABLE deleted_files (id INTEGER PRIMARY KEY, bytes, modified, name);
CREATE TEMP TABLE found_blocks (file INT, number INT, extent INT, length, PRIMARY KEY (file, number)) WITHOUT ROWID;
CREATE TEMP TABLE found_objects (id INTEGER PRIMARY KEY, bytes, created, name UNIQUE, copies);
CREATE TEMP TABLE found_extents (id INTEGER PRIMARY KEY, object INT, start, length, checksum);
)";

/// The last complete recording in a chain.
struct Replayed {
    RecordEnd end{};  ///< It has no parts if there is none.
    std::int64_t generation = 0;
    Settings settings{};
    /// Why the part after it was not played. Past the true end, that part is simply not found.
    std::optional<Error> obstacle{};
};

inline void play_row(Sql& sql, const RowReader& row) {
    const std::string_view kind = row.kind();
    if (kind == "block") {
        sql.run("REPLACE INTO found_blocks VALUES (?, ?, ?, ?)", row.number(0), row.number(1), row.number(2),
                row.number(3));
    } else if (kind == "extent") {
        sql.run("REPLACE INTO found_extents VALUES (?, ?, ?, ?, ?)", row.number(0), row.number(1), row.number(2),
                row.number(3), row.number(4));
    } else if (kind == "file") {
        sql.run("REPLACE INTO found_files VALUES (?, ?, ?, ?, ?)", row.number(0), row.number(1), row.number(2),
                row.number(3), row.text());
    } else if (kind == "object") {
        row.require(PackNamer::token_of(row.text()).has_value() && row.size(1) <= max_object_bytes);
        sql.run("REPLACE INTO found_objects VALUES (?, ?, ?, ?, 0)", row.number(0), row.number(1), row.number(2),
                row.text());
    } else if (kind == "snapshot") {
        sql.run("REPLACE INTO found_snapshots VALUES (?, ?, ?)", row.number(0), row.number(1), row.text());
    } else if (kind == "no-block") {
        sql.run("DELETE FROM found_blocks WHERE file = ? AND number = ?", row.number(0), row.number(1));
    } else if (kind == "no-extent") {
        sql.run("DELETE FROM found_extents WHERE id = ?", row.number(0));
    } else if (kind == "no-file") {
        sql.run(
            "REPLACE INTO deleted_files SELECT id, bytes, modified, name FROM found_files WHERE id = ? AND snapshot = "
            "0",
            row.number(0));
        sql.run("DELETE FROM found_files WHERE id = ?", row.number(0));
    } else if (kind == "no-snapshot") {
        sql.run("DELETE FROM found_snapshots WHERE id = ?", row.number(0));
    } else {
        row.require(kind == "volume" || kind == "site");
    }
}

/// `end` includes the part. Gives the recording that the part completes, if it does.
inline std::optional<Replayed> play_part(Sql& sql, const Part& part, RecordEnd end) {
    for (RowReader row(part); row.next();) {
        if (row.kind() != "end") {
            play_row(sql, row);
            continue;
        }
        end.as_of = Time{Duration{row.number(0)}};
        return Replayed{.end = end,
                        .generation = row.number(1),
                        .settings = {.threshold_percent = static_cast<int>(row.number(2)),
                                     .schedule = std::string(row.text()),
                                     .recall_expiry = Duration{row.number(3)},
                                     .rule = {Duration{row.number(4)}, row.size(5)},
                                     .recall_on_read = row.number(6) != 0}};
    }
    return std::nullopt;
}

/// Plays a chain as far as it is whole, which after a crash may be past what the marks name: a recording is
/// written only after the commit that it shows. The tables of `replay_schema` must be empty.
template <class Survey>
Replayed replay(Sql& sql, const Survey& survey, std::int64_t chain, const std::stop_token& stop) {
    Replayed replayed;
    sql.script("SAVEPOINT recording");
    try {
        for (RecordEnd end{.chain = chain};;) {
            check_stop(stop);
            const Part part = survey.read_part_after(end);
            end.add_part(part.text);
            if (std::optional<Replayed> complete = play_part(sql, part, end)) {
                replayed = std::move(*complete);
                sql.script("RELEASE recording; SAVEPOINT recording");
            }
        }
    } catch (const Error& error) {
        if (!shows_damage(error)) {
            throw;
        }
        replayed.obstacle = error;
    }
    sql.script("ROLLBACK TO recording; RELEASE recording");
    return replayed;
}

}  // namespace dredge::tier::detail
