#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/iceberg/detail/metadata/type_width.hpp>
#include <dredge/iceberg/schema.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

// What a table's metadata file says. Paths here are as recorded; `Table::resolve` finds the files.
namespace dredge::iceberg {

using Properties = std::map<std::string, std::string, std::less<>>;

struct Snapshot {
    std::int64_t id = 0;
    std::optional<std::int64_t> parent_id{};
    std::int64_t sequence_number = 0;
    Time timestamp{};
    std::optional<std::int32_t> schema_id{};
    std::string manifest_list{};
    /// Format version 1 may name the manifests here, and have no list.
    std::vector<std::string> manifests{};
    Properties summary{};
    /// From format version 3: the row ids that it gave out.
    std::optional<std::int64_t> first_row_id{};
    std::optional<std::int64_t> added_rows{};

    /// A number from the summary, such as "added-records".
    [[nodiscard]] std::optional<std::int64_t> figure(std::string_view key) const {
        const auto found = summary.find(key);
        return found == summary.end() ? std::nullopt : detail::parse_integer<std::int64_t>(found->second);
    }
};

/// A branch or a tag.
struct Ref {
    std::int64_t snapshot_id = 0;
    bool is_branch = true;
    std::optional<std::int64_t> min_snapshots_to_keep{};
    std::optional<Duration> max_snapshot_age{};
    std::optional<Duration> max_ref_age{};
};

/// When a snapshot became the current one.
struct HistoryEntry {
    Time timestamp{};
    std::int64_t snapshot_id = 0;
};

struct StatisticsFile {
    std::int64_t snapshot_id = 0;
    std::string path{};
};

struct Metadata {
    int format_version = 0;
    std::string uuid{};  ///< Empty in some early tables.
    std::string location{};
    Time last_updated{};
    Properties properties{};
    std::vector<Schema> schemas{};
    std::int32_t current_schema_id = 0;
    std::vector<PartitionSpec> specs{};
    std::int32_t default_spec_id = 0;
    std::vector<Snapshot> snapshots{};
    std::optional<std::int64_t> current_snapshot_id{};
    /// It has "main" whenever there is a current snapshot.
    std::map<std::string, Ref, std::less<>> refs{};
    std::vector<HistoryEntry> history{};
    /// Earlier metadata files, oldest first.
    std::vector<std::string> previous_files{};
    std::vector<StatisticsFile> statistics{};
    std::vector<StatisticsFile> partition_statistics{};
    /// A new snapshot's number must be higher, from format version 2.
    std::int64_t last_sequence_number = 0;
    /// The first row id that no snapshot has taken, from format version 3.
    std::optional<std::int64_t> next_row_id{};
    std::vector<SortOrder> sort_orders{};
    std::int32_t default_sort_order_id = 0;
    /// The JSON of each schema, by id. `fields_of` reads it.
    std::map<std::int32_t, std::string> schema_documents{};
    bool is_encrypted = false;

    /// These give null for an id that the table does not have.
    [[nodiscard]] const Snapshot* snapshot(std::int64_t id) const { return with_id(snapshots, id); }
    [[nodiscard]] const Schema* schema(std::int32_t id) const { return with_id(schemas, id); }
    [[nodiscard]] const PartitionSpec* spec(std::int32_t id) const { return with_id(specs, id); }
    [[nodiscard]] const SortOrder* sort_order(std::int32_t id) const { return with_id(sort_orders, id); }

    /// The column as the current schema has it, or else in its widest type, which is the one that it last had.
    [[nodiscard]] const Column* column(std::int32_t id) const {
        const Schema* current = schema(current_schema_id);
        const Column* found = current != nullptr ? current->column(id) : nullptr;
        if (found != nullptr) {
            return found;
        }
        for (const Schema& older : schemas) {
            const Column* own = older.column(id);
            if (own != nullptr && (found == nullptr || detail::width_of(own->type) >= detail::width_of(found->type))) {
                found = own;
            }
        }
        return found;
    }

private:
    template <class Item, class Id>
    static const Item* with_id(const std::vector<Item>& items, Id id) {
        const auto found = std::ranges::find(items, id, &Item::id);
        return found == items.end() ? nullptr : &*found;
    }
};

/// Which state of a table to read. Set at most one; with none, it is the current snapshot.
struct SnapshotChoice {
    std::optional<std::int64_t> id{};
    std::optional<std::string> ref{};
    std::optional<Time> as_of{};
};

/// Both point into the metadata. `snapshot` is null for a table that is still empty.
struct ChosenSnapshot {
    const Snapshot* snapshot = nullptr;
    const Schema* schema = nullptr;
};

/// An id, a time or a tag reads with the schema of its day; a branch reads with the current one.
/// Throws `not_found` or `invalid_argument`.
[[nodiscard]] inline ChosenSnapshot choose_snapshot(const Metadata& metadata, const SnapshotChoice& choice = {});

namespace detail {

inline std::int64_t snapshot_id_at(const Metadata& metadata, Time time) {
    const auto& history = metadata.history;
    const auto latest = std::find_if(history.rbegin(), history.rend(),
                                     [&](const HistoryEntry& entry) { return entry.timestamp <= time; });
    if (latest != history.rend()) {
        return latest->snapshot_id;
    }
    throw Error(ErrorKind::not_found, "",
                "the table has no snapshot as old as " + format_time(time) +
                    (history.empty() ? "" : "; its history starts at " + format_time(history.front().timestamp)));
}

inline const Ref& ref_named(const Metadata& metadata, const std::string& name) {
    const auto found = metadata.refs.find(name);
    if (found == metadata.refs.end()) {
        std::string known;
        for (const auto& [other, ref] : metadata.refs | std::views::take(10)) {
            known += (known.empty() ? "; it has " : ", ") + in_quotes(other);
        }
        throw Error(ErrorKind::not_found, "", "the table has no branch or tag " + in_quotes(name) + known);
    }
    return found->second;
}

}  // namespace detail

inline ChosenSnapshot choose_snapshot(const Metadata& metadata, const SnapshotChoice& choice) {
    if ((choice.id ? 1 : 0) + (choice.ref ? 1 : 0) + (choice.as_of ? 1 : 0) > 1) {
        throw Error(ErrorKind::invalid_argument, "", "give only one of a snapshot id, a ref and a time");
    }
    std::optional<std::int64_t> id = choice.id ? choice.id : metadata.current_snapshot_id;
    bool is_past = choice.id || choice.as_of;
    if (choice.as_of) {
        id = detail::snapshot_id_at(metadata, *choice.as_of);
    } else if (choice.ref && (id || *choice.ref != "main")) {
        const Ref& ref = detail::ref_named(metadata, *choice.ref);
        id = ref.snapshot_id;
        is_past = !ref.is_branch;
    }
    ChosenSnapshot chosen{id ? metadata.snapshot(*id) : nullptr, metadata.schema(metadata.current_schema_id)};
    if (id && chosen.snapshot == nullptr) {
        throw Error(ErrorKind::not_found, "",
                    "the table has no snapshot " + std::to_string(*id) + "; it may have expired");
    }
    if (is_past && chosen.snapshot != nullptr && chosen.snapshot->schema_id) {
        const Schema* then = metadata.schema(*chosen.snapshot->schema_id);
        chosen.schema = then != nullptr ? then : chosen.schema;
    }
    return chosen;
}

}  // namespace dredge::iceberg
