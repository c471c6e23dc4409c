#pragma once

#include <dredge/table/json.hpp>
#include <dredge/table/sql/value.hpp>

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace dredge::sql::detail {

/// Numbers and booleans as such, and the rest as text.
inline JsonValue value_json(const Type& type, const std::optional<Value>& value) {
    if (!value || std::holds_alternative<std::monostate>(*value)) {
        return {};
    }
    std::string text = format_value(type, *value);
    const auto* floating = std::get_if<double>(&*value);
    const bool is_bare = type.kind == TypeKind::boolean || type.kind == TypeKind::int32 ||
                         type.kind == TypeKind::int64 || (floating != nullptr && std::isfinite(*floating));
    return is_bare ? JsonValue::parse(text) : JsonValue(std::move(text));
}

}  // namespace dredge::sql::detail
