#pragma once

#include <dredge/core/time.hpp>
#include <dredge/table/sql/type.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <compare>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

namespace dredge::sql {

/// A decimal without its point. The type says where the point goes.
struct Decimal {
    Int128 unscaled = 0;

    auto operator<=>(const Decimal&) const = default;
};

/// Null; a boolean (0 or 1), integer, date, time or timestamp in its type's unit; a float or double;
/// a decimal; or the bytes of a string, UUID or binary. Two values of one type compare in its order.
using Value = std::variant<std::monostate, std::int64_t, double, Decimal, std::string>;

/// Reads a bound in Iceberg's single-value form, also one written before its column was promoted.
/// It gives nothing if the length fits no such type.
[[nodiscard]] inline std::optional<Value> decode_value(const Type& type, std::string_view bytes);

/// What `decode_value` reads. `value` is of the type, and not null.
[[nodiscard]] inline std::string encode_value(const Type& type, const Value& value);

/// "2025-03-31T18:00:00Z", "12.50", "null". Binary values are in hex.
[[nodiscard]] inline std::string format_value(const Type& type, const Value& value);

namespace detail {

inline constexpr std::size_t uuid_bytes = 16;

template <class Number>
Number from_little_endian(std::string_view bytes) {
    Number number{};
    bytes = bytes.substr(0, sizeof number);
    std::memcpy(&number, bytes.data(), bytes.size());
    return number;
}

template <class Number>
std::string to_little_endian(Number number) {
    return {std::bit_cast<std::array<char, sizeof number>>(number).data(), sizeof number};
}

inline std::optional<Value> decode_decimal(std::string_view bytes) {
    if (bytes.empty() || bytes.size() > sizeof(Int128)) {
        return std::nullopt;
    }
    Unsigned128 bits = static_cast<unsigned char>(bytes.front()) >= 0x80 ? ~Unsigned128{0} : 0;
    for (const char byte : bytes) {
        bits = (bits << 8U) | static_cast<unsigned char>(byte);
    }
    return Decimal{static_cast<Int128>(bits)};
}

/// The shortest big-endian two's complement.
inline std::string encode_decimal(Int128 value) {
    std::string bytes(1, static_cast<char>(value));
    while (value < -128 || value > 127) {
        value >>= 8;
        bytes.insert(bytes.begin(), static_cast<char>(value));
    }
    return bytes;
}

/// A 32-bit number under a type that it may have been promoted to: int to long, date to timestamp.
inline std::optional<Value> promote(TypeKind kind, std::int64_t number) {
    std::int64_t ticks = number;
    if (is_timestamp(kind) && __builtin_mul_overflow(number, ticks_per_day(kind), &ticks)) {
        return std::nullopt;
    }
    return ticks;
}

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

inline bool is_nan(const Value& value) {
    const auto* number = std::get_if<double>(&value);
    return number != nullptr && std::isnan(*number);
}

inline std::optional<std::string> from_hex(std::string_view text) {
    std::string bytes;
    for (; !text.empty(); text.remove_prefix(2)) {
        const auto byte = parse_integer<unsigned char>(text.substr(0, 2), 16);
        if (!byte || text.size() < 2) {
            return std::nullopt;
        }
        bytes += static_cast<char>(*byte);
    }
    return bytes;
}

inline std::optional<std::string> parse_uuid(std::string_view text) {
    std::string digits(text);
    std::erase(digits, '-');
    return digits.size() == 2 * uuid_bytes ? from_hex(digits) : std::nullopt;
}

inline std::string format_bytes(TypeKind kind, const std::string& bytes) {
    if (kind == TypeKind::string) {
        return bytes;
    }
    std::string text = to_hex(bytes);
    if (kind == TypeKind::uuid && bytes.size() == uuid_bytes) {
        for (const std::size_t position : {8U, 13U, 18U, 23U}) {
            text.insert(position, 1, '-');
        }
    }
    return text;
}

inline std::string format_decimal(Int128 value, std::size_t scale) {
    std::string text;
    auto rest = value < 0 ? 0 - static_cast<Unsigned128>(value) : static_cast<Unsigned128>(value);
    for (; rest != 0 || text.size() <= scale; rest /= 10) {
        text.insert(text.begin(), static_cast<char>('0' + (rest % 10)));
    }
    if (scale != 0) {
        text.insert(text.size() - scale, 1, '.');
    }
    return value < 0 ? "-" + text : text;
}

/// The shortest text that reads back as the same number.
template <class Number>
std::string format_floating(Number number) {
    std::array<char, 32> text{};
    return std::isnan(number) ? "NaN" : std::string(text.begin(), std::to_chars(text.begin(), text.end(), number).ptr);
}

inline std::string format_time_of_day(std::int64_t nanos) {
    const std::int64_t seconds = nanos / 1'000'000'000;
    std::string fraction = "." + zero_padded(nanos % 1'000'000'000, 9);
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return zero_padded(seconds / 3600, 2) + ":" + zero_padded(seconds / 60 % 60, 2) + ":" +
           zero_padded(seconds % 60, 2) + (fraction == "." ? "" : fraction);
}

inline std::string format_temporal(TypeKind kind, std::int64_t ticks) {
    constexpr std::int64_t most_days = 11'000'000;  // The calendar of <chrono> ends soon after.
    const std::int64_t per_day = ticks_per_day(kind);
    const std::int64_t days = floor_divide(ticks, per_day);
    if (days < -most_days || days > most_days) {
        return std::to_string(ticks);
    }
    std::string date = format_date(std::chrono::sys_days{std::chrono::days{days}});
    if (kind == TypeKind::date) {
        return date;
    }
    const std::int64_t in_day = ((ticks % per_day) + per_day) % per_day;
    const std::string time = format_time_of_day(in_day * (nanos_per_day / per_day));
    return kind == TypeKind::time ? time : date + "T" + time + (has_zone(kind) ? "Z" : "");
}

}  // namespace detail

inline std::optional<Value> decode_value(const Type& type, std::string_view bytes) {
    using detail::from_little_endian;
    switch (type.kind) {
        case TypeKind::other: return std::nullopt;
        case TypeKind::decimal: return detail::decode_decimal(bytes);
        case TypeKind::string:
        case TypeKind::fixed:
        case TypeKind::binary: return std::string(bytes);
        case TypeKind::uuid:
            return bytes.size() == detail::uuid_bytes ? std::optional<Value>(std::string(bytes)) : std::nullopt;
        case TypeKind::boolean:
            return bytes.size() == 1 ? std::optional<Value>(std::int64_t{bytes[0] != 0 ? 1 : 0}) : std::nullopt;
        default: break;
    }
    if (bytes.size() == 4 && type.kind != TypeKind::time) {
        return detail::is_floating(type.kind) ? Value(double{from_little_endian<float>(bytes)})
                                              : detail::promote(type.kind, from_little_endian<std::int32_t>(bytes));
    }
    const bool is_narrow =
        type.kind == TypeKind::int32 || type.kind == TypeKind::float32 || type.kind == TypeKind::date;
    if (bytes.size() != 8 || is_narrow) {
        return std::nullopt;
    }
    return type.kind == TypeKind::float64 ? Value(from_little_endian<double>(bytes))
                                          : Value(from_little_endian<std::int64_t>(bytes));
}

inline std::string encode_value(const Type& type, const Value& value) {
    using detail::to_little_endian;
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
        const bool is_narrow = type.kind == TypeKind::int32 || type.kind == TypeKind::date;
        return to_little_endian(*number).substr(0, type.kind == TypeKind::boolean ? 1 : (is_narrow ? 4 : 8));
    }
    if (const auto* number = std::get_if<double>(&value)) {
        return type.kind == TypeKind::float32 ? to_little_endian(static_cast<float>(*number))
                                              : to_little_endian(*number);
    }
    const auto* decimal = std::get_if<Decimal>(&value);
    return decimal != nullptr ? detail::encode_decimal(decimal->unscaled) : std::get<std::string>(value);
}

inline std::string format_value(const Type& type, const Value& value) {
    if (const auto* bytes = std::get_if<std::string>(&value)) {
        return detail::format_bytes(type.kind, *bytes);
    }
    if (const auto* decimal = std::get_if<Decimal>(&value)) {
        return detail::format_decimal(decimal->unscaled, static_cast<std::size_t>(type.scale));
    }
    if (const auto* number = std::get_if<double>(&value)) {
        return type.kind == TypeKind::float32 ? detail::format_floating(static_cast<float>(*number))
                                              : detail::format_floating(*number);
    }
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number == nullptr) {
        return "null";
    }
    if (type.kind == TypeKind::boolean) {
        return *number != 0 ? "true" : "false";
    }
    const bool is_temporal = type.kind >= TypeKind::date && type.kind <= TypeKind::timestamptz_ns;
    return is_temporal ? detail::format_temporal(type.kind, *number) : std::to_string(*number);
}

}  // namespace dredge::sql
