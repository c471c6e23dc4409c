#pragma once

#include <dredge/iceberg/value.hpp>

#include <bit>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::iceberg {

/// How a partition value derives from a column.
struct Transform {
    /// `none` is the specification's "void".
    enum class Kind : std::uint8_t { identity, bucket, truncate, year, month, day, hour, none, unknown };

    Kind kind = Kind::identity;
    std::string name = "identity";  ///< As the metadata spells it, such as "bucket[16]".
    std::int32_t parameter = 0;     ///< The number of buckets, or the width.
};

/// A name that Dredge does not know gives `Kind::unknown`, which never prunes.
[[nodiscard]] inline Transform parse_transform(std::string_view name) {
    using Kind = Transform::Kind;
    constexpr std::array<std::string_view, 8> stems{"identity", "bucket", "truncate", "year",
                                                    "month",    "day",    "hour",     "void"};
    const std::string stem = detail::lower_case(name.substr(0, name.find('[')));
    Transform transform{static_cast<Kind>(std::ranges::find(stems, stem) - stems.begin()), std::string(name)};
    name.remove_prefix(stem.size());
    if (detail::take_prefix(name, "[") && detail::take_suffix(name, "]")) {
        transform.parameter = detail::parse_integer<std::int32_t>(name).value_or(0);
    }
    if ((transform.kind == Kind::bucket || transform.kind == Kind::truncate) != (transform.parameter > 0)) {
        transform.kind = Kind::unknown;
    }
    return transform;
}

/// The partition value for a column's value. It gives nothing if the transform is unknown, or does
/// not apply to the type.
[[nodiscard]] inline std::optional<Value> apply_transform(const Transform& transform, const Type& source,
                                                          const Value& value);

[[nodiscard]] inline Type result_type(const Transform& transform, const Type& source);

namespace detail {

/// MurmurHash3 for x86, 32 bits, with seed 0.
inline std::uint32_t murmur3(std::string_view bytes) {
    const auto scramble = [](std::string_view word) {
        return std::rotl(from_little_endian<std::uint32_t>(word) * 0xcc9e2d51U, 15) * 0x1b873593U;
    };
    const auto length = static_cast<std::uint32_t>(bytes.size());
    std::uint32_t hash = 0;
    for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
        hash = (std::rotl(hash ^ scramble(bytes), 13) * 5) + 0xe6546b64U;
    }
    hash ^= scramble(bytes) ^ length;
    hash = (hash ^ (hash >> 16U)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13U)) * 0xc2b2ae35U;
    return hash ^ (hash >> 16U);
}

inline std::optional<Value> bucket_of(TypeKind kind, const Value& value, std::int32_t buckets) {
    std::string bytes;
    if (const auto* number = std::get_if<std::int64_t>(&value); number != nullptr && kind != TypeKind::boolean) {
        bytes = to_little_endian(has_nanos(kind) ? floor_divide<std::int64_t>(*number, 1000) : *number);
    } else if (const auto* decimal = std::get_if<Decimal>(&value)) {
        bytes = encode_decimal(decimal->unscaled);
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        bytes = *text;
    } else {
        return std::nullopt;
    }
    return std::int64_t{murmur3(bytes) & 0x7fffffffU} % buckets;
}

constexpr std::string_view first_code_points(std::string_view text, std::size_t count) {
    for (std::size_t i = 0; i < text.size(); ++i) {
        const bool starts_one = (static_cast<unsigned char>(text[i]) & 0xC0U) != 0x80U;
        if (starts_one && count-- == 0) {
            return text.substr(0, i);
        }
    }
    return text;
}

inline std::optional<Value> truncated(TypeKind kind, const Value& value, std::int32_t width) {
    if (is_integer(kind)) {
        std::int64_t result = 0;
        const auto steps = floor_divide<std::int64_t>(std::get<std::int64_t>(value), width);
        return __builtin_mul_overflow(steps, width, &result) ? std::nullopt : std::optional<Value>(result);
    }
    if (kind == TypeKind::decimal) {
        return Decimal{floor_divide<Int128>(std::get<Decimal>(value).unscaled, width) * width};
    }
    if (kind == TypeKind::string) {
        return std::string(first_code_points(std::get<std::string>(value), static_cast<std::size_t>(width)));
    }
    if (kind == TypeKind::binary) {
        return std::get<std::string>(value).substr(0, static_cast<std::size_t>(width));
    }
    return std::nullopt;
}

/// Whole years, months, days or hours since 1970, rounded down.
inline std::optional<Value> period_of(Transform::Kind period, TypeKind kind, const Value& value) {
    if (!is_timestamp(kind) && (kind != TypeKind::date || period == Transform::Kind::hour)) {
        return std::nullopt;
    }
    const std::int64_t ticks = std::get<std::int64_t>(value);
    if (period == Transform::Kind::hour) {
        return floor_divide(ticks, ticks_per_day(kind) / 24);
    }
    const std::int64_t days = floor_divide(ticks, ticks_per_day(kind));
    if (period == Transform::Kind::day) {
        return days;
    }
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{days}}};
    const std::int64_t years = static_cast<int>(date.year()) - 1970;
    return period == Transform::Kind::year ? years : (years * 12) + static_cast<unsigned>(date.month()) - 1;
}

}  // namespace detail

inline std::optional<Value> apply_transform(const Transform& transform, const Type& source, const Value& value) {
    using Kind = Transform::Kind;
    if (transform.kind == Kind::unknown) {
        return std::nullopt;
    }
    if (transform.kind == Kind::none || detail::is_null(value)) {
        return Value{};
    }
    switch (transform.kind) {
        case Kind::identity: return value;
        case Kind::bucket: return detail::bucket_of(source.kind, value, transform.parameter);
        case Kind::truncate: return detail::truncated(source.kind, value, transform.parameter);
        default: return detail::period_of(transform.kind, source.kind, value);
    }
}

inline Type result_type(const Transform& transform, const Type& source) {
    using Kind = Transform::Kind;
    switch (transform.kind) {
        case Kind::identity:
        case Kind::truncate:
        case Kind::none: return source;
        case Kind::day: return parse_type("date");
        case Kind::unknown: return {};
        default: return parse_type("int");
    }
}

}  // namespace dredge::iceberg
