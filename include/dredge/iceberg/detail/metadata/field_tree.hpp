#pragma once

#include <dredge/iceberg/detail/metadata/json_fields.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/table/detail/filter/constant.hpp>
#include <dredge/table/sql/field.hpp>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

inline constexpr const char* name_mapping_key = "schema.name-mapping.default";

class FieldTreeParser {
public:
    explicit FieldTreeParser(const Table& table) : path_(table.metadata_file()) {
        const Properties& properties = table.metadata().properties;
        if (const auto mapping = properties.find(name_mapping_key); mapping != properties.end()) {
            const JsonDocument document = parse_json_document(mapping->second, path_, name_mapping_key);
            const Json wrapped{{"fields", Json(document)}};
            add_aliases(Fields(wrapped, path_));
        }
    }

    [[nodiscard]] std::vector<sql::Field> parse(std::string_view schema) const {
        const JsonDocument document = parse_json_document(schema, path_, "a schema");
        return members_of(Fields(document, path_));
    }

private:
    void add_aliases(const Fields& parent) {
        for (const Json& node : parent.list("fields")) {
            const Fields entry = parent.child(node);
            const auto id = entry.optional_integer<std::int32_t>("field-id");
            for (const Json& name : id ? entry.list("names") : std::span<const Json>()) {
                entry.expect(name.is_string(), "names", "a list of names");
                aliases_[*id].push_back(name.get<std::string>());
            }
            add_aliases(entry);
        }
    }

    [[nodiscard]] std::vector<sql::Field> members_of(const Fields& record) const {
        std::vector<sql::Field> fields;
        for (const Json& node : record.list("fields")) {
            const Fields json = record.child(node);
            sql::Field& field = fields.emplace_back(field_of(json, "type", json.text("name"), "id", "required"));
            field.initial_default = default_of(json, "initial-default", field);
            field.write_default = default_of(json, "write-default", field);
        }
        return fields;
    }

    [[nodiscard]] sql::Field field_of(const Fields& owner, const char* type_key, const std::string& name,
                                      const char* id_key, const char* required_key) const {
        const Json& node = owner.at(type_key);
        sql::Field field{.name = name,
                         .stored_name = avro_name(name),
                         .id = owner.integer<std::int32_t>(id_key),
                         .type = parse_type(node.is_object() ? owner.child(node).text("type") : owner.text(type_key)),
                         .required = owner.is_true(required_key)};
        field.precision = precision_of(field.type);
        if (const auto aliases = aliases_.find(*field.id); aliases != aliases_.end()) {
            field.aliases = aliases->second;
        }
        const std::string kind = lower_case(field.type.name);
        if (kind == "struct") {
            field.shape = sql::Shape::record;
            field.children = members_of(owner.child(node));
        } else if (kind == "list") {
            field.shape = sql::Shape::list;
            field.children = {field_of(owner.child(node), "element", "element", "element-id", "element-required")};
        } else if (kind == "map") {
            field.shape = sql::Shape::map;
            field.children = {field_of(owner.child(node), "key", "key", "key-id", ""),
                              field_of(owner.child(node), "value", "value", "value-id", "value-required")};
            field.children[0].required = true;
        } else if (kind == "variant" || kind == "unknown") {
            field.shape = kind == "variant" ? sql::Shape::variant : sql::Shape::nothing;
        }
        return field;
    }

    static std::optional<Value> default_of(const Fields& json, const char* key, const sql::Field& field) {
        const Json* node = json.find(key);
        if (node == nullptr) {
            return std::nullopt;
        }
        if (field.type.kind == TypeKind::other) {
            return field.shape == sql::Shape::record && node->empty() ? Value{} : Value(node->dump());
        }
        const std::string text = node->is_string() ? node->get<std::string>() : node->dump();
        std::optional<Value> value;
        if (field.type.kind == TypeKind::fixed || field.type.kind == TypeKind::binary) {
            const auto bytes = from_hex(text);
            const bool fits = bytes && (field.precision == 0 || std::cmp_equal(bytes->size(), field.precision));
            value = fits ? std::optional<Value>(*bytes) : std::nullopt;
        } else if (is_floating(field.type.kind) && text == "NaN") {
            value = std::numeric_limits<double>::quiet_NaN();
        } else if (const auto converted = try_convert({Constant::Kind::text, text}, field.type)) {
            value =
                converted->is_exact || is_floating(field.type.kind) ? std::optional(converted->value) : std::nullopt;
        }
        if (!value) {
            json.fail("the " + std::string(key) + " of " + in_quotes(field.name) + " is no " + field.type.name);
        }
        return value;
    }

    std::string path_;
    std::map<std::int32_t, std::vector<std::string>> aliases_;
};

}  // namespace dredge::iceberg::detail
