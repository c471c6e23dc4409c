#pragma once

#include <dredge/iceberg/table.hpp>
#include <dredge/iceberg/value.hpp>
#include <dredge/table/detail/filter/value_json.hpp>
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

using sql::detail::value_json;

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
