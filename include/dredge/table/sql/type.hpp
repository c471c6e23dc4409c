#pragma once

#include <dredge/table/detail/filter/common.hpp>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::sql {

enum class TypeKind : std::uint8_t {
    boolean,
    int32,
    int64,
    float32,
    float64,
    decimal,
    date,
    time,
    timestamp,
    timestamptz,
    timestamp_ns,
    timestamptz_ns,
    string,
    uuid,
    fixed,
    binary,
    /// A struct, list, map, variant, geometry, geography or unknown: nothing that has an order.
    other,
};

struct Type {
    TypeKind kind = TypeKind::other;
    std::string name = "unknown";  ///< As the metadata spells it, such as "decimal(9, 2)".
    int scale = 0;                 ///< Of a decimal.
};

/// A name that Dredge does not know gives `TypeKind::other`.
[[nodiscard]] inline Type parse_type(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, TypeKind>, 16> kinds{{
        {"boolean", TypeKind::boolean},
        {"int", TypeKind::int32},
        {"long", TypeKind::int64},
        {"float", TypeKind::float32},
        {"double", TypeKind::float64},
        {"decimal", TypeKind::decimal},
        {"date", TypeKind::date},
        {"time", TypeKind::time},
        {"timestamp", TypeKind::timestamp},
        {"timestamptz", TypeKind::timestamptz},
        {"timestamp_ns", TypeKind::timestamp_ns},
        {"timestamptz_ns", TypeKind::timestamptz_ns},
        {"string", TypeKind::string},
        {"uuid", TypeKind::uuid},
        {"fixed", TypeKind::fixed},
        {"binary", TypeKind::binary},
    }};
    Type type{.name = std::string(name)};
    const std::string stem = detail::lower_case(detail::trim(name.substr(0, name.find_first_of("(["))));
    for (const auto& [spelling, kind] : kinds) {
        type.kind = stem == spelling ? kind : type.kind;
    }
    if (type.kind == TypeKind::decimal) {
        std::string_view digits = name.substr(name.find(',') + 1);
        detail::take_suffix(digits, ")");
        type.scale = detail::parse_integer<int>(detail::trim(digits)).value_or(-1);
        type.kind = type.scale < 0 || type.scale > 38 ? TypeKind::other : type.kind;
    }
    return type;
}

namespace detail {

inline constexpr std::int64_t micros_per_day = std::int64_t{86'400} * 1'000'000;
inline constexpr std::int64_t nanos_per_day = micros_per_day * 1000;

constexpr bool is_integer(TypeKind kind) { return kind == TypeKind::int32 || kind == TypeKind::int64; }
constexpr bool is_floating(TypeKind kind) { return kind == TypeKind::float32 || kind == TypeKind::float64; }
constexpr bool is_timestamp(TypeKind kind) { return kind >= TypeKind::timestamp && kind <= TypeKind::timestamptz_ns; }
constexpr bool has_nanos(TypeKind kind) { return kind == TypeKind::timestamp_ns || kind == TypeKind::timestamptz_ns; }
constexpr bool has_zone(TypeKind kind) { return kind == TypeKind::timestamptz || kind == TypeKind::timestamptz_ns; }

/// For a date, a time or a timestamp.
constexpr std::int64_t ticks_per_day(TypeKind kind) {
    if (kind == TypeKind::date) {
        return 1;
    }
    return has_nanos(kind) ? nanos_per_day : micros_per_day;
}

}  // namespace detail
}  // namespace dredge::sql
