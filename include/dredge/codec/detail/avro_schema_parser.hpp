#pragma once

#include <dredge/codec/avro/type.hpp>
#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::avro::detail {

inline constexpr std::size_t max_schema_bytes = std::size_t{32} << 20U;

class SchemaParser {
    using Json = nlohmann::json;

public:
    SchemaParser(std::deque<Type>& types, std::string_view path) : types_(&types), path_(path) {}

    /// `space` is the namespace of the enclosing named type.
    const Type* parse(const Json& node, const std::string& space) {
        if (node.is_array()) {
            return parse_union(node, space);
        }
        const Json& tag = node.is_object() ? member(node, "type") : node;
        if (!tag.is_string()) {
            require(node.is_object(), "a type is neither a name, an object nor a union");
            return parse(tag, space);
        }
        const auto& name = tag.get_ref<const std::string&>();
        const std::optional<Kind> kind = kind_named(name);
        if (!kind || (*kind > Kind::string && !node.is_object())) {
            return named_earlier(name, space);
        }
        Type& type = types_->emplace_back();
        type.kind = *kind;
        type.takes_no_bytes = type.kind == Kind::null;
        if (node.is_object()) {
            parse_attributes(type, node, space);
        }
        return &type;
    }

private:
    static std::optional<Kind> kind_named(std::string_view name) {
        constexpr std::array<std::pair<std::string_view, Kind>, 14> kinds{{
            {"null", Kind::null},
            {"boolean", Kind::boolean},
            {"int", Kind::int32},
            {"long", Kind::int64},
            {"float", Kind::float32},
            {"double", Kind::float64},
            {"bytes", Kind::bytes},
            {"string", Kind::string},
            {"record", Kind::record},
            {"error", Kind::record},
            {"enum", Kind::enumeration},
            {"array", Kind::array},
            {"map", Kind::map},
            {"fixed", Kind::fixed},
        }};
        for (const auto& [spelling, kind] : kinds) {
            if (spelling == name) {
                return kind;
            }
        }
        return std::nullopt;
    }

    void parse_attributes(Type& type, const Json& node, const std::string& space) {
        type.logical_type = text(node, "logicalType").value_or("");
        type.precision = integer(node, "precision").value_or(0);
        type.scale = integer(node, "scale").value_or(0);
        if (type.kind == Kind::array || type.kind == Kind::map) {
            type.items = parse(member(node, type.kind == Kind::array ? "items" : "values"), space);
        } else if (type.kind == Kind::record) {
            parse_fields(type, member(node, "fields"), define(type, node, space));
        } else if (type.kind == Kind::enumeration) {
            define(type, node, space);
            type.symbols = texts(member(node, "symbols"));
        } else if (type.kind == Kind::fixed) {
            define(type, node, space);
            const std::int32_t size = integer(node, "size").value_or(-1);
            require(size >= 0, "a fixed type has no valid size");
            type.size = static_cast<std::size_t>(size);
            type.takes_no_bytes = size == 0;
        }
    }

    void parse_fields(Type& record, const Json& list, const std::string& space) {
        require(list.is_array(), "'fields' is not a list");
        bool takes_no_bytes = true;
        for (const Json& node : list) {
            const auto name = text(node, "name");
            require(name.has_value(), "a field has no name");
            Field field{.name = *name, .type = parse(member(node, "type"), space), .id = integer(node, "field-id")};
            field.has_default = node.contains("default") && !node["default"].is_null();
            takes_no_bytes = takes_no_bytes && field.type->takes_no_bytes;
            record.fields.push_back(std::move(field));
        }
        record.takes_no_bytes = takes_no_bytes;
    }

    const Type* parse_union(const Json& list, const std::string& space) {
        Type& type = types_->emplace_back();
        type.kind = Kind::choice;
        for (const Json& branch : list) {
            type.branches.push_back(parse(branch, space));
            require(type.branches.back()->kind != Kind::choice, "a union holds another union");
        }
        return &type;
    }

    /// Names the type, and returns its namespace.
    std::string define(Type& type, const Json& node, const std::string& enclosing) {
        const auto name = text(node, "name");
        require(name.has_value(), "a record, enum or fixed type has no name");
        const auto dot = name->rfind('.');
        std::string space =
            dot == std::string::npos ? text(node, "namespace").value_or(enclosing) : name->substr(0, dot);
        type.name = dot != std::string::npos || space.empty() ? *name : space + "." + *name;
        // Some writers repeat a definition where they should refer to it.
        named_[type.name] = &type;
        return space;
    }

    [[nodiscard]] const Type* named_earlier(const std::string& name, const std::string& space) const {
        auto found = named_.find(space + "." + name);
        found = found == named_.end() ? named_.find(name) : found;
        require(found != named_.end(), "the type " + dredge::detail::in_quotes(name) + " is not defined");
        return found->second;
    }

    [[nodiscard]] const Json& member(const Json& node, const char* key) const {
        if (!node.contains(key)) {
            require(false, std::string("'") + key + "' is missing");
        }
        return node[key];
    }

    static std::optional<std::string> text(const Json& node, const char* key) {
        const auto found = node.find(key);
        return found != node.end() && found->is_string() ? std::optional{found->get<std::string>()} : std::nullopt;
    }

    static std::optional<std::int32_t> integer(const Json& node, const char* key) {
        if (const auto digits = text(node, key)) {
            return dredge::detail::parse_integer<std::int32_t>(*digits);
        }
        const auto found = node.find(key);
        if (found == node.end() || !found->is_number_integer() ||
            !std::in_range<std::int32_t>(found->get<std::int64_t>())) {
            return std::nullopt;
        }
        return found->get<std::int32_t>();
    }

    [[nodiscard]] std::vector<std::string> texts(const Json& list) const {
        require(list.is_array() && std::ranges::all_of(list, &Json::is_string), "a list of names holds something else");
        return list.get<std::vector<std::string>>();
    }

    void require(bool holds, std::string_view problem) const {
        if (!holds) {
            throw Error(ErrorKind::corrupt, path_, "the Avro schema is invalid: " + std::string(problem));
        }
    }

    std::deque<Type>* types_;
    std::string_view path_;
    std::map<std::string, const Type*> named_;
};

}  // namespace dredge::avro::detail
