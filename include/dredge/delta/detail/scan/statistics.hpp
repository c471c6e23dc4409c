#pragma once

#include <dredge/delta/detail/log/log_name.hpp>
#include <dredge/table/detail/filter/constant.hpp>
#include <dredge/table/sql/field.hpp>

#include <simdjson.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// From the text of a partition value or a bound. Nothing if it is not of the type.
inline std::optional<sql::Value> parse_value(std::string_view text, const sql::Type& type) {
    if (sql::detail::is_floating(type.kind) && lower_case(text) == "nan") {
        return std::numeric_limits<double>::quiet_NaN();
    }
    auto converted = sql::detail::try_convert({.text = std::string(text)}, type);
    const bool fits = converted && (converted->is_exact || type.kind == sql::TypeKind::float32);
    return fits ? std::optional(std::move(converted->value)) : std::nullopt;
}

struct FileStatistics {
    struct Column {
        std::optional<std::int64_t> nulls{};
        sql::Value lower{};
        sql::Value upper{};
    };

    std::optional<std::uint64_t> rows{};
    bool has_tight_bounds = true;
    std::map<std::int32_t, Column> columns{};  ///< By their ids in a `FieldIndex`.
};

/// Statistics are optional, so what cannot be read of them is taken as absent.
class StatisticsParser {
public:
    /// It reads just the `wanted` columns. `fields` must outlive it.
    StatisticsParser(const sql::FieldIndex& fields, const std::vector<std::int32_t>& wanted) : fields_(&fields) {
        for (const std::int32_t id : wanted) {
            ids_.emplace(fields.stored_paths[static_cast<std::size_t>(id)], id);
        }
    }

    [[nodiscard]] FileStatistics parse(std::string_view json) const {
        thread_local simdjson::ondemand::parser parser;
        thread_local std::string padded;
        FileStatistics statistics;
        if (json.empty()) {
            return statistics;
        }
        padded.assign(json).append(simdjson::SIMDJSON_PADDING, ' ');
        try {
            simdjson::ondemand::document document = parser.iterate(padded.data(), json.size(), padded.size());
            for (simdjson::ondemand::field member : document.get_object()) {
                const std::string_view key = member.unescaped_key();
                read_member(key, member.value(), statistics);
            }
        } catch (const simdjson::simdjson_error&) {
            return {};
        }
        return statistics;
    }

private:
    using Json = simdjson::ondemand::value;
    using JsonType = simdjson::ondemand::json_type;
    static constexpr std::size_t deepest = 220;

    void read_member(std::string_view key, Json& json, FileStatistics& statistics) const {
        std::vector<std::string> path;
        if (key == "numRecords" && json.type() == JsonType::number) {
            statistics.rows = json.get_uint64();
        } else if (key == "tightBounds" && json.type() == JsonType::boolean) {
            statistics.has_tight_bounds = json.get_bool();
        } else if (key == "nullCount" && !ids_.empty()) {
            for_each_column(json, path, [&](std::int32_t id, std::string_view text) {
                statistics.columns[id].nulls = parse_integer<std::int64_t>(text);
            });
        } else if ((key == "minValues" || key == "maxValues") && !ids_.empty()) {
            const auto bound = key == "minValues" ? &FileStatistics::Column::lower : &FileStatistics::Column::upper;
            for_each_column(json, path, [&](std::int32_t id, std::string_view text) {
                const sql::Type& type = fields_->schema.columns[static_cast<std::size_t>(id)].type;
                // Writers do not agree on how to spell bytes.
                if (type.kind != sql::TypeKind::binary) {
                    statistics.columns[id].*bound = parse_value(text, type).value_or(sql::Value{});
                }
            });
        }
    }

    template <class Visit>
    void for_each_column(Json& json, std::vector<std::string>& path, const Visit& visit) const {
        const JsonType type = json.type();
        if (type == JsonType::object && path.size() < deepest) {
            for (simdjson::ondemand::field member : json.get_object()) {
                path.emplace_back(member.unescaped_key().value());
                for_each_column(member.value(), path, visit);
                path.pop_back();
            }
        } else if (const auto found = ids_.find(path); found != ids_.end() && type != JsonType::null) {
            visit(found->second, type == JsonType::string ? json.get_string().value() : trim(json.raw_json_token()));
        }
    }

    const sql::FieldIndex* fields_;
    std::map<std::vector<std::string>, std::int32_t> ids_;
};

}  // namespace dredge::delta::detail
