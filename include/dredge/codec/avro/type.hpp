#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::avro {

enum class Kind : std::uint8_t {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    record,
    enumeration,
    array,
    map,
    choice,  ///< A union.
    fixed,
};

struct Type;

struct Field {
    std::string name;
    const Type* type = nullptr;
    /// The "field-id" attribute, which Iceberg writes.
    std::optional<std::int32_t> id{};
    bool has_default = false;  ///< One that is not null.
};

/// A node of a `Schema`, which owns it. A record may contain itself, so a walk must bound its depth.
struct Type {
    Kind kind = Kind::null;
    std::string name{};                   ///< The full name of a record, enumeration or fixed type.
    std::vector<Field> fields{};          ///< Of a record.
    std::vector<const Type*> branches{};  ///< Of a union.
    const Type* items = nullptr;          ///< The elements of an array, or the values of a map.
    std::vector<std::string> symbols{};   ///< Of an enumeration.
    std::size_t size = 0;                 ///< Of a fixed type.
    std::string logical_type{};           ///< Such as "date" or "decimal"; otherwise empty.
    std::int32_t precision = 0;           ///< Of a decimal.
    std::int32_t scale = 0;               ///< Of a decimal.
    bool takes_no_bytes = false;

    /// Null if a record has no such field.
    [[nodiscard]] const Field* field(std::string_view field_name) const {
        const auto found = std::ranges::find(fields, field_name, &Field::name);
        return found == fields.end() ? nullptr : &*found;
    }

    /// Null if a record has no field with this id.
    [[nodiscard]] const Field* field_with_id(std::int32_t id) const {
        const auto found = std::ranges::find(fields, std::optional{id}, &Field::id);
        return found == fields.end() ? nullptr : &*found;
    }

    /// The one branch of a union that is not null. Any other type gives itself.
    [[nodiscard]] const Type& without_null() const {
        const auto has_value = [](const Type* branch) { return branch->kind != Kind::null; };
        return std::ranges::count_if(branches, has_value) == 1 ? **std::ranges::find_if(branches, has_value) : *this;
    }
};

}  // namespace dredge::avro
