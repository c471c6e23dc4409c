#pragma once

#include <dredge/delta/detail/scan/statistics.hpp>
#include <dredge/delta/schema.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

inline std::optional<std::string_view> entry_of(TextEntries entries, std::string_view key) {
    const auto exact = std::ranges::find(entries, key, &TextEntry::key);
    const auto similar = exact != entries.end() ? exact : std::ranges::find_if(entries, [&](const TextEntry& entry) {
        return std::ranges::equal(entry.key, key, {}, to_lower, to_lower);
    });
    return similar == entries.end() ? std::nullopt : similar->value;
}

/// Gives the texts of a file's entry their types.
class FileInterpreter {
public:
    FileInterpreter(std::string_view table, const Metadata& metadata)
        : table_(table),
          schema_(schema_of(table, metadata)),
          fields_(schema_.fields),
          all_(fields_, all_ids()),
          none_(fields_, {}) {}
    FileInterpreter(const FileInterpreter&) = delete;
    FileInterpreter& operator=(const FileInterpreter&) = delete;
    ~FileInterpreter() = default;

    [[nodiscard]] const std::string& table() const { return table_; }
    [[nodiscard]] const TableSchema& schema() const { return schema_; }
    [[nodiscard]] const sql::FieldIndex& fields() const { return fields_; }

    [[nodiscard]] FileStatistics statistics_of(const FileDetails& file) const { return all_.parse(file.stats); }
    [[nodiscard]] std::optional<std::uint64_t> rows_of(const FileDetails& file) const {
        return none_.parse(file.stats).rows;
    }

    /// Null unless the column is one.
    [[nodiscard]] const sql::Field* partition_field(const sql::Column& column) const {
        for (const std::size_t position : schema_.partition_fields) {
            if (column.path.size() == 1 && column.path.front() == schema_.fields[position].name) {
                return &schema_.fields[position];
            }
        }
        return nullptr;
    }

    /// Nothing if its text is not of its type. An empty text is null.
    [[nodiscard]] static std::optional<sql::Value> try_partition_value(TextEntries values, const sql::Field& field) {
        const std::string_view text = entry_of(values, field.stored_name).value_or("");
        return text.empty() ? sql::Value{} : parse_value(text, field.type);
    }

    [[nodiscard]] sql::Value partition_value(TextEntries values, const sql::Field& field, std::string_view file) const {
        std::optional<sql::Value> value = try_partition_value(values, field);
        if (!value) {
            throw Error(ErrorKind::corrupt, table_,
                        "the " + field.type.name + " partition column " + in_quotes(field.name) + " of " +
                            in_quotes(file) + " has the value " +
                            in_quotes(entry_of(values, field.stored_name).value_or("")));
        }
        return std::move(*value);
    }

    /// Such as "day=2025-03-31, city='Oslo'". It is equal just for files whose values are equal to every reader: a
    /// timestamp that names no zone is in the reader's own, and not every reader takes an empty text for null.
    [[nodiscard]] std::string partition_name(TextEntries values) const {
        std::string name;
        for (const std::size_t position : schema_.partition_fields) {
            const sql::Field& field = schema_.fields[position];
            const std::optional<std::string_view> entry = entry_of(values, field.stored_name);
            const std::string_view text = entry.value_or("");
            const std::optional<sql::Value> value = try_partition_value(values, field);
            name += (name.empty() ? "" : ", ") + field.name + "=";
            if (!value || std::holds_alternative<std::string>(*value) || (entry && text.empty())) {
                name += "'" + replaced(text, "'", "''") + "'";
                continue;
            }
            name += sql::format_value(field.type, *value);
            if (name.ends_with('Z') &&
                text.find_first_of("Zz+-", std::string_view("2025-03-31").size()) == std::string_view::npos) {
                name.pop_back();
            }
        }
        return name;
    }

private:
    [[nodiscard]] std::vector<std::int32_t> all_ids() const {
        std::vector<std::int32_t> ids;
        std::ranges::transform(fields_.schema.columns, std::back_inserter(ids), &sql::Column::id);
        return ids;
    }

    std::string table_;
    TableSchema schema_;
    sql::FieldIndex fields_;
    StatisticsParser all_;
    StatisticsParser none_;
};

}  // namespace dredge::delta::detail
