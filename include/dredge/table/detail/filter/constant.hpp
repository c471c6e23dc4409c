#pragma once

#include <dredge/table/detail/filter/expression.hpp>
#include <dredge/table/sql/schema.hpp>

#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

// Giving a filter's constant the type of its column.
namespace dredge::sql::detail {

struct Converted {
    Value value;
    /// If not, the constant lies between `value` and the next one up; for a float, either neighbour.
    bool is_exact = true;
};

/// `text` times ten to the `scale`, rounded down, or nothing if it is no number or passes 38 digits.
inline std::optional<std::pair<Int128, bool>> parse_scaled(std::string_view text, int scale) {
    const bool is_negative = take_prefix(text, "-");
    if (!is_negative) {
        take_prefix(text, "+");
    }
    std::string digits(take_while(text, is_digit));
    std::int64_t whole_digits = std::ssize(digits) + scale;
    digits += take_prefix(text, ".") ? take_while(text, is_digit) : "";
    if (take_prefix(text, "e") || take_prefix(text, "E")) {
        take_prefix(text, "+");
        const auto exponent = parse_integer<std::int16_t>(text);
        whole_digits += exponent.value_or(0);
        text = exponent ? "" : "?";
    }
    if (digits.empty() || !text.empty()) {
        return std::nullopt;
    }
    constexpr Int128 ten_to_37 = Int128{1'000'000'000'000'000'000} * 1'000'000'000'000'000'000 * 10;
    Int128 number = 0;
    for (std::int64_t i = 0; i < whole_digits; ++i) {
        if (number >= ten_to_37) {
            return std::nullopt;
        }
        number = (number * 10) + (i < std::ssize(digits) ? digits[static_cast<std::size_t>(i)] - '0' : 0);
    }
    const auto first_dropped = static_cast<std::size_t>(std::max<std::int64_t>(whole_digits, 0));
    const bool is_exact = digits.find_first_not_of('0', first_dropped) == std::string::npos;
    return std::pair{is_negative ? -number - (is_exact ? 0 : 1) : number, is_exact};
}

inline std::optional<Converted> as_int64(Int128 number, bool is_exact) {
    const bool fits = number == static_cast<std::int64_t>(number);
    return fits ? std::optional{Converted{static_cast<std::int64_t>(number), is_exact}} : std::nullopt;
}

inline std::optional<Converted> to_exact_number(std::string_view text, const Type& type) {
    const auto scaled = parse_scaled(text, type.scale);
    if (!scaled) {
        return std::nullopt;
    }
    const auto [number, is_exact] = *scaled;
    return type.kind == TypeKind::decimal ? Converted{Decimal{number}, is_exact} : as_int64(number, is_exact);
}

inline std::optional<Converted> to_floating(std::string_view text, TypeKind kind) {
    take_prefix(text, "+");
    double number = 0;
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || stop != text.data() + text.size() || std::isnan(number)) {
        return std::nullopt;
    }
    const bool has_float = kind == TypeKind::float32 && std::abs(number) <= std::numeric_limits<float>::max();
    const double rounded = has_float ? static_cast<float>(number) : number;
    return Converted{rounded, rounded == number};
}

/// A timestamp without a zone is in UTC. A column that has no zone takes no offset.
inline std::optional<Converted> to_temporal(std::string_view text, TypeKind kind) {
    std::optional<std::chrono::sys_days> date = std::chrono::sys_days{};
    std::optional<std::chrono::nanoseconds> time{0};
    std::optional<std::chrono::minutes> zone{0};
    if (kind != TypeKind::time) {
        date = take_date(text);
    }
    if (kind == TypeKind::time || take_prefix(text, "T") || take_prefix(text, "t") || take_prefix(text, " ")) {
        time = take_time_of_day(text);
        text = trim(text);
        zone = text.empty() ? zone : take_zone(text);
    }
    if (!date || !time || !zone || !text.empty() || (zone->count() != 0 && !has_zone(kind))) {
        return std::nullopt;
    }
    const Int128 nanos = (Int128{date->time_since_epoch().count()} * nanos_per_day) + (*time - *zone).count();
    const Int128 tick = nanos_per_day / ticks_per_day(kind);
    return as_int64(floor_divide(nanos, tick), nanos % tick == 0);
}

inline std::optional<Converted> to_boolean(const std::string& text) {
    if (text != "0" && text != "1" && text != "true" && text != "false") {
        return std::nullopt;
    }
    return Converted{std::int64_t{text == "1" || text == "true" ? 1 : 0}};
}

/// For a constant that came from a `Value`.
inline std::optional<Converted> to_stored(const Constant& constant, const Type& type) {
    if (constant.kind == Constant::Kind::stored) {
        const auto value = type.kind >= TypeKind::string ? decode_value(type, constant.text) : std::nullopt;
        return value ? std::optional{Converted{*value}} : std::nullopt;
    }
    if (constant.kind == Constant::Kind::unscaled) {
        return type.kind == TypeKind::decimal ? to_exact_number(constant.text, {TypeKind::decimal}) : std::nullopt;
    }
    const bool is_temporal = type.kind >= TypeKind::date && type.kind <= TypeKind::timestamptz_ns;
    if (type.kind == TypeKind::boolean) {
        return to_boolean(constant.text);
    }
    return is_temporal || is_integer(type.kind) ? to_exact_number(constant.text, type) : std::nullopt;
}

inline std::optional<Converted> try_convert(const Constant& constant, const Type& type) {
    using Kind = Constant::Kind;
    if (constant.is_value()) {
        return to_stored(constant, type);
    }
    const auto is_text_or = [&](Kind kind) { return constant.kind == Kind::text || constant.kind == kind; };
    const std::string_view text = trim(constant.text);
    switch (type.kind) {
        case TypeKind::boolean: return is_text_or(Kind::boolean) ? to_boolean(lower_case(text)) : std::nullopt;
        case TypeKind::int32:
        case TypeKind::int64:
        case TypeKind::decimal: return is_text_or(Kind::number) ? to_exact_number(text, type) : std::nullopt;
        case TypeKind::float32:
        case TypeKind::float64: return is_text_or(Kind::number) ? to_floating(text, type.kind) : std::nullopt;
        case TypeKind::string: return is_text_or(Kind::text) ? std::optional{Converted{constant.text}} : std::nullopt;
        case TypeKind::fixed:
        case TypeKind::binary: return is_text_or(Kind::bytes) ? std::optional{Converted{constant.text}} : std::nullopt;
        case TypeKind::uuid: {
            const auto bytes = constant.kind == Kind::text ? parse_uuid(text) : std::nullopt;
            return bytes ? std::optional{Converted{*bytes}} : std::nullopt;
        }
        case TypeKind::other: return std::nullopt;
        default: return is_text_or(Kind::temporal) ? to_temporal(text, type.kind) : std::nullopt;
    }
}

constexpr const char* advice_for(TypeKind kind) {
    switch (kind) {
        case TypeKind::boolean: return "write TRUE or FALSE";
        case TypeKind::int32:
        case TypeKind::int64: return "write a number of at most 64 bits, like 42";
        case TypeKind::float32:
        case TypeKind::float64: return "write a number like 1.5, or use IS NAN";
        case TypeKind::decimal: return "write a number of at most 38 digits, like 12.50";
        case TypeKind::date: return "write it like '2025-03-31'";
        case TypeKind::time: return "write it like '18:00:00'";
        case TypeKind::timestamp:
        case TypeKind::timestamp_ns: return "write it like '2025-03-31 18:00:00', with no zone";
        case TypeKind::timestamptz:
        case TypeKind::timestamptz_ns: return "write it like '2025-03-31 18:00:00+02:00'";
        case TypeKind::string: return "write plain text in single quotes";
        case TypeKind::uuid: return "write it like 'f79c3e09-677c-4bbd-a479-3f349cb785e7'";
        case TypeKind::fixed:
        case TypeKind::binary: return "write it like X'00ff'";
        case TypeKind::other: break;
    }
    return "only IS NULL and IS NOT NULL apply to it";
}

inline std::string described(const Column& column) {
    return "the " + column.type.name + " column " + in_quotes(column.name());
}

inline Converted convert(const Constant& constant, const Column& column) {
    auto converted = try_convert(constant, column.type);
    if (!converted) {
        const std::string shown = constant.kind == Constant::Kind::boolean ? "a truth value" : in_quotes(constant.text);
        throw_filter_error(constant.place,
                           shown + " does not fit " + described(column) + "; " + advice_for(column.type.kind));
    }
    return std::move(*converted);
}

/// The same test, with constants that SQL can spell.
inline Expression with_spelt_constants(Expression test, const Column& column) {
    const bool is_binary = column.type.kind == TypeKind::fixed || column.type.kind == TypeKind::binary;
    for (Constant& constant : test.constants) {
        if (constant.is_value()) {
            constant = is_binary
                           ? Constant{Constant::Kind::bytes, constant.text}
                           : Constant{Constant::Kind::text, format_value(column.type, convert(constant, column).value)};
        }
    }
    return test;
}

}  // namespace dredge::sql::detail
