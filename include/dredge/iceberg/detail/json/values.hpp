#pragma once

#include <dredge/iceberg/table.hpp>
#include <dredge/iceberg/value.hpp>
#include <dredge/table/json.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace dredge::iceberg::detail {

/// A string, because many JSON readers lose 64-bit numbers.
inline JsonValue id_json(std::optional<std::int64_t> snapshot_id) {
    return snapshot_id ? JsonValue(std::to_string(*snapshot_id)) : JsonValue();
}

/// The fields that start every document.
inline JsonValue table_json(const Table& table, const Snapshot* snapshot) {
    return {{"path", table.root()},
            {"metadata_file", table.metadata_file()},
            {"guess", table.is_guess()},
            {"snapshot_id", snapshot != nullptr ? id_json(snapshot->id) : JsonValue()}};
}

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

inline JsonValue value_json(const PartitionField& field, const std::optional<Value>& value) {
    using Kind = Transform::Kind;
    const bool is_period =
        field.transform.kind == Kind::month || field.transform.kind == Kind::hour || field.transform.kind == Kind::year;
    const JsonValue plain = value_json(field.type, value);
    return is_period && !plain.is_null() ? JsonValue(format_value(field, *value)) : plain;
}

inline std::optional<Value> bound_of(const Type& type, const std::optional<std::string>& bytes) {
    return bytes ? decode_value(type, *bytes) : std::nullopt;
}

}  // namespace dredge::iceberg::detail
