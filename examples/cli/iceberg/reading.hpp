#pragma once

#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/options.hpp>

#include "console.hpp"
#include "target.hpp"

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

// What the Iceberg commands share: their flags, and how they show values.
namespace dredge::cli {

/// The flags of every Iceberg command.
struct TableFlags {
    std::string table;
    CatalogFlags catalog;
    bool ignore_totals = false;

    void add_to(Command& command);
    [[nodiscard]] iceberg::ReadOptions read_options(const Console& console) const {
        return {.threads = console.threads, .check_totals = !ignore_totals};
    }
};

/// Those of the commands that only read.
struct ReadingFlags {
    TableFlags source;
    iceberg::SnapshotChoice snapshot;

    void add_to(Command& command);
    /// Prints the table's notices.
    [[nodiscard]] IcebergTarget open() const;
};

void inspect_iceberg(Console& console, const ReadingFlags& flags);
void show_iceberg_manifests(Console& console, const ReadingFlags& flags);
void show_iceberg_files(Console& console, const ReadingFlags& flags);
void scan_iceberg(Console& console, const ReadingFlags& flags, const std::optional<std::string>& where,
                  bool count_skipped);

/// Without --verbose, a list for people stops after this many rows.
inline constexpr std::size_t most_iceberg_rows = 20;

template <class Item>
Json or_null(const std::optional<Item>& item) {
    return item ? Json(*item) : Json();
}

template <class Number>
std::string or_dash(const std::optional<Number>& number) {
    return number ? std::to_string(*number) : "-";
}

/// A string, because many JSON readers lose 64-bit numbers.
[[nodiscard]] Json id_json(std::optional<std::int64_t> snapshot_id);

/// The fields that start every document.
[[nodiscard]] Json table_json(const iceberg::Table& table, const iceberg::Snapshot* snapshot);

/// Numbers and booleans as such, and the rest as text.
[[nodiscard]] Json value_json(const iceberg::Type& type, const std::optional<iceberg::Value>& value);
[[nodiscard]] Json value_json(const iceberg::PartitionField& field, const std::optional<iceberg::Value>& value);
[[nodiscard]] std::optional<iceberg::Value> bound_of(const iceberg::Type& type,
                                                     const std::optional<std::string>& bytes);
/// "1 to 9", "5" or "-", from two values made by `value_json`.
[[nodiscard]] std::string range_text(const Json& lower, const Json& upper);

[[nodiscard]] Json file_json(const iceberg::Table& table, const iceberg::ContentFile& file);
[[nodiscard]] std::vector<std::string> file_row(const iceberg::Table& table, const iceberg::ContentFile& file);
[[nodiscard]] std::string short_path(const iceberg::Table& table, std::string_view path);

/// Says how many of `total` rows were left out, if any were.
void show_rows(const Rows& with_heading, std::string_view alignment, std::size_t total);

}  // namespace dredge::cli
