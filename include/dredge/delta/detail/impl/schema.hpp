#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/schema.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta {

namespace detail {

inline void set_primitive_type(sql::Field& field, const std::string& name) {
    using enum sql::TypeKind;
    static const std::map<std::string_view, std::pair<sql::TypeKind, int>> kinds{
        {"boolean", {boolean, 0}},       {"byte", {int32, 8}},
        {"short", {int32, 16}},          {"integer", {int32, 32}},
        {"long", {int64, 64}},           {"float", {float32, 0}},
        {"double", {float64, 0}},        {"date", {date, 0}},
        {"timestamp", {timestamptz, 0}}, {"string", {string, 0}},
        {"varchar", {string, 0}},        {"char", {string, 0}},
        {"binary", {binary, 0}},         {"timestamp_ntz", {timestamp, 0}}};
    field.type.name = name;
    std::string_view rest = name;
    const std::string_view stem = take_while(rest, [](char letter) { return letter != '('; });
    if (const auto known = kinds.find(stem); known != kinds.end()) {
        std::tie(field.type.kind, field.precision) = known->second;
    } else if (stem == "decimal" && take_prefix(rest, "(")) {
        field.type = sql::parse_type(name);
        field.precision = parse_integer<int>(trim(rest.substr(0, rest.find(',')))).value_or(0);
        const bool fits = field.precision >= std::max(field.type.scale, 1) && field.precision <= 38;
        field.type.kind = fits ? field.type.kind : other;
    } else if (stem == "void" || stem == "variant") {
        field.shape = stem == "void" ? sql::Shape::nothing : sql::Shape::variant;
    }
}

class SchemaParser {
public:
    SchemaParser(std::string_view table, bool is_mapped) : table_(table), is_mapped_(is_mapped) {}

    [[nodiscard]] std::vector<sql::Field> fields_of(const nlohmann::json& record) const {
        std::vector<sql::Field> fields;
        for (const nlohmann::json& json : record.at("fields")) {
            sql::Field field = typed(json.at("name").get<std::string>(), json.at("type"), json.value("nullable", true));
            if (is_mapped_) {
                const nlohmann::json& notes = json.at("metadata");
                field.stored_name = notes.value("delta.columnMapping.physicalName", field.name);
                if (const auto id = notes.find("delta.columnMapping.id"); id != notes.end()) {
                    require_whole_numbers(*id, table_);
                    field.id = id->get<std::int32_t>();
                }
            }
            fields.push_back(std::move(field));
        }
        return fields;
    }

private:
    [[nodiscard]] sql::Field typed(const std::string& name, const nlohmann::json& type, bool is_nullable) const {
        sql::Field field{.name = name, .stored_name = name, .required = !is_nullable};
        if (type.is_string()) {
            set_primitive_type(field, type.get<std::string>());
            return field;
        }
        field.type.name = type.at("type").get<std::string>();
        if (field.type.name == "udt" && type.contains("sqlType")) {
            return typed(name, type["sqlType"], is_nullable);
        }
        if (field.type.name == "struct") {
            field.shape = sql::Shape::record;
            field.children = fields_of(type);
        } else if (field.type.name == "array") {
            field.shape = sql::Shape::list;
            field.children.push_back(typed("element", type.at("elementType"), type.value("containsNull", true)));
        } else if (field.type.name == "map") {
            field.shape = sql::Shape::map;
            field.children.push_back(typed("key", type.at("keyType"), false));
            field.children.push_back(typed("value", type.at("valueType"), type.value("valueContainsNull", true)));
        }
        return field;
    }

    std::string_view table_;
    bool is_mapped_;
};

}  // namespace detail

DREDGE_INLINE TableSchema schema_of(std::string_view table, const Metadata& metadata) {
    constexpr std::size_t deepest_json = 640;
    const std::string mode = detail::Properties(table, metadata).word("delta.columnMapping.mode").value_or("none");
    TableSchema schema{.matches_ids = mode == "id"};
    if (detail::trim(metadata.schema_json).empty()) {
        return schema;
    }
    detail::require_shallow_json(metadata.schema_json, table, deepest_json);
    try {
        schema.fields =
            detail::SchemaParser(table, mode != "none").fields_of(nlohmann::json::parse(metadata.schema_json));
    } catch (const nlohmann::json::exception& error) {
        throw Error(ErrorKind::corrupt, table, std::string("the table's schema cannot be read: ") + error.what());
    }
    for (const std::string& name : metadata.partition_columns) {
        const auto found = std::ranges::find(schema.fields, detail::lower_case(name),
                                             [](const sql::Field& field) { return detail::lower_case(field.name); });
        if (found == schema.fields.end()) {
            throw Error(ErrorKind::corrupt, table, "the schema lacks the partition column " + detail::in_quotes(name));
        }
        schema.partition_fields.push_back(static_cast<std::size_t>(found - schema.fields.begin()));
    }
    return schema;
}

}  // namespace dredge::delta
