#pragma once

// Where the rows that match a filter are still stored. `lake/trace.hpp` makes such a report for any format.
#include <dredge/core/roots.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace {

/// What sort of place holds matching rows, or their value.
enum class Kind : std::uint8_t {
    live,
    deleted_row,     ///< In a file of the latest version, behind a vector, a delete file or a log.
    dropped_column,  ///< In a file of the latest version, in a column that the table no longer has.
    old_version,
    tag,
    branch,
    change_data,
    log_block,
    equality_delete,
    position_delete,
    orphan,
    leftover,
    trash,
    other_table,
    unknown_file,
    statistics,
    partition_value,
    checkpoint,
    checksum,
    dictionary,  ///< A dictionary page has the value, and no row uses it.
    footer,
    metadata,  ///< Any other text there, such as the predicate of a DELETE.
};

[[nodiscard]] constexpr std::string_view to_string(Kind kind) {
    switch (kind) {
        case Kind::live: return "live";
        case Kind::deleted_row: return "deleted_row";
        case Kind::dropped_column: return "dropped_column";
        case Kind::old_version: return "old_version";
        case Kind::tag: return "tag";
        case Kind::branch: return "branch";
        case Kind::change_data: return "change_data";
        case Kind::log_block: return "log_block";
        case Kind::equality_delete: return "equality_delete";
        case Kind::position_delete: return "position_delete";
        case Kind::orphan: return "orphan";
        case Kind::leftover: return "leftover";
        case Kind::trash: return "trash";
        case Kind::other_table: return "other_table";
        case Kind::unknown_file: return "unknown_file";
        case Kind::statistics: return "statistics";
        case Kind::partition_value: return "partition_value";
        case Kind::checkpoint: return "checkpoint";
        case Kind::checksum: return "checksum";
        case Kind::dictionary: return "dictionary";
        case Kind::footer: return "footer";
        case Kind::metadata: return "metadata";
    }
    return "unknown";
}

/// What keeps a file, and so what must be done for it to go.
enum class Hold : std::uint8_t {
    live_rows,         ///< The table still shows the rows.
    latest_file,       ///< The latest version has the file, though not the rows.
    latest_pages,      ///< The same, and only encoding it anew drops the value.
    history,           ///< Earlier versions need it.
    log,               ///< It is a part of Delta's log.
    latest_commit,     ///< It is that of the latest version, which no cleanup takes.
    tombstone,         ///< Delta's checkpoints carry a record of its removal.
    latest_manifest,   ///< The current snapshot has it, with entries of removed files.
    earlier_metadata,  ///< It is in Iceberg's metadata log.
    timeline,          ///< It is a part of Hudi's timeline, which only Hudi archives.
    metadata_table,
    orphan,
    leftover,
    trash,
    other_table,  ///< It lies in another table's folder.
    nothing,      ///< No cleaner takes it, and nothing of the table needs it.
    empty_folder,
    unnamed_place,  ///< Dredge was not told that it may look there.
    unknown,
};

/// A tag, a branch or a savepoint, which must be dropped first.
struct Ref {
    std::string kind;
    std::string name;

    auto operator<=>(const Ref&) const = default;
};

/// Why a file is still there.
struct Holding {
    std::set<Hold> holds{};
    std::string held_by{};  ///< For people.
    std::set<Ref> refs{};
};

struct Finding : Holding {
    std::string path{};  ///< From the table's folder, or whole if it lies outside.
    Kind kind = Kind::live;
    std::uint64_t rows = 0;  ///< 0 where only the value is stored.
    /// The commands and statements that remove it, in order. Empty if there are none.
    std::vector<std::string> remedy{};
};

/// A file or a place that could not be examined.
struct Gap : Holding {
    std::string path{};
    std::string reason{};
    std::vector<std::string> remedy{};
};

struct Report {
    std::string path{};
    RootKind format = RootKind::delta;
    std::vector<Finding> found{};  ///< By path.
    std::vector<Gap> unexamined{};
    /// Every remedy once, in an order that works.
    std::vector<std::string> steps{};
    std::uint64_t files_examined = 0;
    std::uint64_t bytes_examined = 0;  ///< The size of those files. Of most, little is read.
    std::vector<std::string> notices{};
    /// Snapshots that a ref's own retention keeps, and that an expiry must be told by id.
    std::vector<std::int64_t> protected_snapshots{};
    std::string first_column{};  ///< Of the filter.

    /// Nothing matching is stored, and nothing was left unexamined.
    [[nodiscard]] bool is_clean() const { return found.empty() && unexamined.empty(); }
};

}  // namespace dredge::trace
