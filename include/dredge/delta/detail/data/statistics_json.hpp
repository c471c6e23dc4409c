#pragma once

#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/detail/scan/interpreter.hpp>
#include <dredge/rewrite/recipe.hpp>
#include <dredge/table/detail/filter/predicate.hpp>
#include <dredge/table/detail/filter/sql_lexer.hpp>
#include <dredge/table/json.hpp>

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The statistics of a new file. A bound that some reader could take amiss is left out.
namespace dredge::delta::detail {

using StoredPath = std::vector<std::string>;

/// From a list such as "a, b.c, `d e`", in lower case.
inline std::vector<std::vector<std::string>> column_names_in(std::string_view list) {
    std::vector<std::vector<std::string>> names(1);
    sql::detail::SqlLexer lexer(list);
    for (auto token = lexer.next(); token.kind != sql::detail::Token::Kind::end; token = lexer.next()) {
        if (token.is(",")) {
            names.emplace_back();
        } else if (!token.is(".")) {
            names.back().push_back(lower_case(token.text));
        }
    }
    std::erase_if(names, [](const auto& name) { return name.empty(); });
    return names;
}

/// The stored paths of the columns for which the table keeps statistics.
inline std::set<StoredPath> indexed_columns(const FileInterpreter& interpreter, const Properties& properties) {
    constexpr const char* list_name = "delta.dataSkippingStatsColumns";
    const std::optional<std::string_view> list = properties.text(list_name);
    std::vector<std::vector<std::string>> named;
    try {
        named = column_names_in(list.value_or(""));
    } catch (const Error&) {
        properties.refuse(list_name, "it is not a list of columns");
    }
    const std::int64_t first = properties.number("delta.dataSkippingNumIndexedCols").value_or(32);
    std::set<StoredPath> paths;
    for (const sql::Column& column : interpreter.fields().schema.columns) {
        if (column.repeated || column.type.name == "struct" || interpreter.partition_field(column) != nullptr) {
            continue;
        }
        const auto covers = [&](const std::vector<std::string>& name) {
            return std::ranges::mismatch(name, column.path, {}, {}, lower_case).in1 == name.end();
        };
        if (list ? std::ranges::any_of(named, covers) : first < 0 || std::ssize(paths) < first) {
            paths.insert(interpreter.fields().stored_paths[static_cast<std::size_t>(column.id)]);
        }
    }
    return paths;
}

/// JSON for a string's bound; empty if there can be none. An upper one that is cut gets a suffix that keeps it one.
inline std::string text_bound(std::string_view text, bool is_upper, std::size_t most_characters) {
    std::size_t end = 0;
    for (std::size_t started = 0; end < text.size(); ++end) {
        const bool is_start = (static_cast<unsigned char>(text[end]) & 0xC0U) != 0x80;
        if (is_start && started++ == most_characters) {
            break;
        }
    }
    std::string bound(text.substr(0, end));
    if (is_upper && end != text.size()) {
        bound += static_cast<unsigned char>(text[end]) < 0x7F ? "\x7F" : "\U0010FFFF";
    }
    return simdjson::validate_utf8(bound) && (!is_upper || bound >= text) ? JsonValue(bound).dump() : "";
}

/// Old days mean other things in Spark's legacy calendar, and far ones have no agreed spelling.
inline std::string time_bound(std::int64_t ticks, sql::TypeKind kind) {
    constexpr std::int64_t first_day_of_10000 = 2'932'897;
    const std::int64_t per_day = sql::detail::ticks_per_day(kind);
    const std::int64_t earliest =
        kind == sql::TypeKind::timestamptz ? first_agreed_second * 1'000'000 : first_gregorian_day * per_day;
    if (ticks < earliest || ticks >= first_day_of_10000 * per_day) {
        return "";
    }
    if (kind == sql::TypeKind::date) {
        return '"' + sql::detail::format_temporal(kind, ticks) + '"';
    }
    const std::int64_t milliseconds = sql::detail::floor_divide<std::int64_t>(ticks, 1000);
    const std::int64_t seconds = sql::detail::floor_divide<std::int64_t>(milliseconds, 1000);
    return '"' + sql::detail::format_temporal(sql::TypeKind::timestamp, seconds * 1'000'000) + "." +
           zero_padded(milliseconds - (seconds * 1000), 3) + (kind == sql::TypeKind::timestamptz ? "Z\"" : "\"");
}

class StatisticsWriter {
public:
    StatisticsWriter(std::set<StoredPath> columns, const Properties& properties, bool has_vectors)
        : columns_(std::move(columns)),
          text_length_(static_cast<std::size_t>(properties.count("delta.dataSkippingStringPrefixLength").value_or(32))),
          has_vectors_(has_vectors) {}

    /// As text, since a decimal must keep all its digits.
    [[nodiscard]] std::string json_of(const rewrite::WrittenFile& file) const {
        std::vector<Entry> lower;
        std::vector<Entry> upper;
        std::vector<Entry> nulls;
        for (const rewrite::ColumnFigures& column : file.columns) {
            if (!columns_.contains(column.stored_path)) {
                continue;
            }
            nulls.push_back({column.stored_path, std::to_string(column.nulls)});
            const Entry least{column.stored_path, bound(column, column.lower, false)};
            const Entry most{column.stored_path, bound(column, column.upper, true)};
            if (!least.json.empty() && !most.json.empty()) {
                lower.push_back(least);
                upper.push_back(most);
            }
        }
        return R"({"numRecords":)" + std::to_string(file.rows) + R"(,"minValues":)" + nested(lower, 0) +
               R"(,"maxValues":)" + nested(upper, 0) + R"(,"nullCount":)" + nested(nulls, 0) +
               (has_vectors_ ? R"(,"tightBounds":true})" : "}");
    }

private:
    struct Entry {
        std::span<const std::string> path;
        std::string json;
    };

    [[nodiscard]] std::string bound(const rewrite::ColumnFigures& column, const sql::Value& value,
                                    bool is_upper) const {
        using enum sql::TypeKind;
        // Spark ranks NaN highest, and others leave it out.
        if (sql::detail::is_null(value) || column.nans != 0) {
            return "";
        }
        switch (column.type.kind) {
            case int32:
            case int64:
            case decimal: return sql::format_value(column.type, value);
            // A float's own shortest text would be another number once the column is widened.
            case float32:
            case float64:
                return std::isfinite(std::get<double>(value)) ? JsonValue(std::get<double>(value)).dump() : "";
            case string: return text_bound(std::get<std::string>(value), is_upper, text_length_);
            case date:
            case timestamp:
            case timestamptz: return time_bound(std::get<std::int64_t>(value), column.type.kind);
            default: return "";
        }
    }

    /// The entries are in the schema's order, and their paths agree before `depth`.
    static std::string nested(std::span<const Entry> entries, std::size_t depth) {
        std::string json;
        while (!entries.empty()) {
            const std::string& name = entries.front().path[depth];
            const auto end =
                std::ranges::find_if(entries, [&](const Entry& entry) { return entry.path[depth] != name; });
            const std::span<const Entry> own(entries.begin(), end);
            json += (json.empty() ? "" : ",") + JsonValue(name).dump() + ":";
            json += own.front().path.size() == depth + 1 ? own.front().json : nested(own, depth + 1);
            entries = entries.subspan(own.size());
        }
        return "{" + json + "}";
    }

    std::set<StoredPath> columns_;
    std::size_t text_length_;
    bool has_vectors_;
};

}  // namespace dredge::delta::detail
