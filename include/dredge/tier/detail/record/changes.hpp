#pragma once

#include <dredge/tier/detail/record/parts.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

// Turns the index, or what has changed in it, into rows of the record.
namespace dredge::tier::detail {

/// The kinds in the table `changes`.
enum class Change : char {
    snapshot = 's',
    file = 'f',
    block = 'b',
    object = 'o',      ///< It is new.
    extent = 'e',      ///< A repair forgot its copy on the tier.
    moved_from = 'm',  ///< Data has left this object for one that the record may lack.
    settings = 'v',
    everything = 'x',  ///< The index was rebuilt, and no longer continues its record.
};

inline bool is_logged(Sql& sql, Change kind, std::int64_t key = 0) {
    return sql.number("SELECT 1 FROM changes WHERE kind = char(?) AND key = ?", static_cast<int>(kind), key) != 0;
}

inline void describe_snapshot(Sql& sql, std::int64_t id, std::string& rows) {
    if (auto row = sql.query("SELECT created, name FROM snapshots WHERE id = ?", id); row.next()) {
        append_row(rows, "snapshot", id, row.integer(0), row.text(1));
    } else {
        append_row(rows, "no-snapshot", id);
    }
}

inline void describe_file(Sql& sql, std::int64_t id, std::string& rows) {
    if (auto row = sql.query("SELECT snapshot, bytes, modified, name FROM files WHERE id = ?", id); row.next()) {
        append_row(rows, "file", id, row.integer(0), row.integer(1), row.integer(2), row.text(3));
    } else {
        append_row(rows, "no-file", id);
    }
}

/// A deleted file keeps the blocks that were last recorded, so that a recovery can offer that version.
inline void describe_block(Sql& sql, std::int64_t file, std::int64_t number, std::string& rows) {
    if (auto row = sql.query("SELECT extent, length FROM blocks WHERE file = ? AND number = ?", file, number);
        row.next()) {
        append_row(rows, "block", file, number, row.integer(0), row.integer(1));
    } else if (sql.number("SELECT 1 FROM files WHERE id = ?", file) != 0) {
        append_row(rows, "no-block", file, number);
    }
}

/// No row takes an object out of the record: it drops out when no block leads to it. So an index that wrongly
/// calls one empty does not make the record forget it.
inline void describe_object(Sql& sql, std::int64_t id, std::string& rows) {
    auto object = sql.query(
        "SELECT bytes, created, name FROM packs WHERE id = ?1 "
        "AND (NOT retired OR EXISTS (SELECT 1 FROM extents WHERE tier_pack = ?1))",
        id);
    if (!object.next()) {
        return;
    }
    append_row(rows, "object", id, object.integer(0), object.integer(1), object.text(2));
    for (auto row = sql.query("SELECT id, tier_offset, length, checksum FROM extents WHERE tier_pack = ?", id);
         row.next();) {
        append_row(rows, "extent", row.integer(0), id, row.integer(1), row.integer(2), row.integer(3));
    }
}

inline void describe(Sql& sql, Change kind, std::int64_t key, std::int64_t number, std::string& rows) {
    switch (kind) {
        case Change::snapshot: describe_snapshot(sql, key, rows); break;
        case Change::file: describe_file(sql, key, rows); break;
        case Change::block: describe_block(sql, key, number, rows); break;
        case Change::object: describe_object(sql, key, rows); break;
        case Change::extent:
            if (sql.number("SELECT 1 FROM extents WHERE id = ? AND tier_pack IS NULL", key) != 0) {
                append_row(rows, "no-extent", key);
            }
            break;
        default: break;
    }
}

/// Reads the rows of one recording, a part in each transaction, while writers go on.
///
/// Each row says what holds when it is read. Whatever changes afterwards is logged again, further on, so all the
/// rows together show the index as it was in the transaction that reached the end of the log.
class ChangeReader {
public:
    /// With `is_whole`, it reads every table before the log.
    explicit ChangeReader(bool is_whole) : source_(is_whole ? 0 : log_source) {}

    /// Adds to `rows` until they fill a part. Says whether it reached the end.
    bool read(Sql& sql, std::string& rows) {
        if (source_ == 0 && at_ == Key{}) {
            log_start_ = sql.number("SELECT max(id) FROM changes");
        }
        while (read_source(sql, rows)) {
            if (source_ == log_source) {
                return true;
            }
            at_ = {++source_ == log_source ? log_start_ : 0, 0};
        }
        return false;
    }

    /// Once it has reached the end, the changes up to this one are covered.
    [[nodiscard]] std::int64_t last_change() const { return at_.first; }

private:
    using Key = std::pair<std::int64_t, std::int64_t>;

    /// Each gives its own key, and then a change.
    static constexpr std::array<std::string_view, 5> sources{
        "SELECT id, 0, unicode('s'), id, 0 FROM snapshots WHERE (id, 0) > (?, ?) ORDER BY id",
        "SELECT id, 0, unicode('f'), id, 0 FROM files WHERE (id, 0) > (?, ?) AND +snapshot >= 0 ORDER BY id",
        "SELECT file, number, unicode('b'), file, number FROM blocks WHERE (file, number) > (?, ?) ORDER BY 1, 2",
        "SELECT id, 0, unicode('o'), id, 0 FROM packs WHERE (id, 0) > (?, ?) AND +on_tier ORDER BY id",
        "SELECT id, 0, unicode(kind), key, number FROM changes WHERE (id, 0) > (?, ?) ORDER BY id",
    };
    static constexpr std::size_t log_source = sources.size() - 1;

    /// False if `rows` filled first.
    bool read_source(Sql& sql, std::string& rows) {
        for (auto row = sql.query(sources.at(source_), at_.first, at_.second); row.next();) {
            if (rows.size() >= full_part_bytes) {
                return false;
            }
            const Key key{row.integer(0), row.integer(1)};
            require_ascending(sql, std::exchange(at_, key) < key);
            describe(sql, static_cast<Change>(row.integer(2)), row.integer(3), row.integer(4), rows);
        }
        return true;
    }

    std::size_t source_;
    Key at_;
    std::int64_t log_start_ = 0;
};

/// The rows that begin a chain.
template <Tier T>
std::string opening_rows(const Identity& identity, std::string_view folder, const T& tier) {
    std::string rows;
    append_row(rows, "volume", identity.object_bytes, identity.scheme.data, identity.scheme.parity, folder);
    for (const auto& site : tier.sites()) {
        append_row(rows, "site", std::string(site.path));
    }
    return rows;
}

/// The row that completes a recording. Without it, the rows since the one before do not count.
inline void append_end(std::string& rows, Time as_of, std::int64_t generation, const Settings& settings) {
    append_row(rows, "end", as_of.time_since_epoch().count(), generation, settings.threshold_percent,
               settings.recall_expiry.count(), settings.rule.min_age.count(), settings.rule.min_bytes,
               settings.recall_on_read, settings.schedule);
}

}  // namespace dredge::tier::detail
