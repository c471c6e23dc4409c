#pragma once

#include <dredge/core/time.hpp>
#include <dredge/delta/detail/checkpoint/leaf_writer.hpp>

#include <arrow/util/decimal.h>

#include <bit>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

// Delta writes statistics and partition values as text. These give them their Parquet types.
namespace dredge::delta::detail {

/// A leaf for a Delta type, without its path. Nothing for a type that has no single value.
inline std::optional<Leaf> leaf_for_type(std::string_view type) {
    using Annotation = parquet::LogicalType;
    using Stored = parquet::Type;
    const auto leaf = [](Stored::type stored, std::shared_ptr<const Annotation> annotation = nullptr) {
        return Leaf{.type = stored, .annotation = std::move(annotation)};
    };
    const std::map<std::string_view, Leaf> plain{
        {"string", leaf(Stored::BYTE_ARRAY, Annotation::String())},
        {"binary", leaf(Stored::BYTE_ARRAY)},
        {"boolean", leaf(Stored::BOOLEAN)},
        {"byte", leaf(Stored::INT32, Annotation::Int(8, true))},
        {"short", leaf(Stored::INT32, Annotation::Int(16, true))},
        {"integer", leaf(Stored::INT32)},
        {"long", leaf(Stored::INT64)},
        {"float", leaf(Stored::FLOAT)},
        {"double", leaf(Stored::DOUBLE)},
        {"date", leaf(Stored::INT32, Annotation::Date())},
        {"timestamp", leaf(Stored::INT64, Annotation::Timestamp(true, Annotation::TimeUnit::MICROS))},
        {"timestamp_ntz", leaf(Stored::INT64, Annotation::Timestamp(false, Annotation::TimeUnit::MICROS))},
    };
    if (plain.contains(type)) {
        return plain.at(type);
    }
    if (take_prefix(type, "decimal(") && take_suffix(type, ")")) {
        const auto parts = split(type, ',');
        const int precision = parse_integer<int>(trim(parts.front())).value_or(0);
        const int scale = parse_integer<int>(trim(parts.back())).value_or(-1);
        if (parts.size() == 2 && precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision) {
            return leaf(Stored::FIXED_LEN_BYTE_ARRAY, Annotation::Decimal(precision, scale));
        }
    }
    return std::nullopt;
}

/// Without a zone, the time is taken as UTC.
inline std::optional<std::int64_t> parse_microseconds(std::string_view text) {
    const auto date = take_date(text);
    const bool has_time = take_prefix(text, "T") || take_prefix(text, " ");
    const auto time = has_time ? take_time_of_day(text) : std::chrono::nanoseconds{0};
    const auto zone = text.empty() ? std::chrono::minutes{0} : take_zone(text);
    if (!date || !time || !zone || !text.empty()) {
        return std::nullopt;
    }
    return (*date + std::chrono::floor<std::chrono::microseconds>(*time) - *zone).time_since_epoch().count();
}

inline std::optional<std::string> parse_decimal(std::string_view text, const parquet::DecimalLogicalType& type) {
    arrow::Decimal128 value;
    std::int32_t precision = 0;
    std::int32_t scale = 0;
    if (!arrow::Decimal128::FromString(text, &value, &precision, &scale).ok() || precision > 38 || scale < 0 ||
        scale > 38) {
        return std::nullopt;
    }
    const auto rescaled = value.Rescale(scale, type.scale());
    if (!rescaled.ok() || !rescaled->FitsInPrecision(type.precision())) {
        return std::nullopt;
    }
    std::string big_endian;
    for (const auto word : {static_cast<std::uint64_t>(rescaled->high_bits()), rescaled->low_bits()}) {
        for (unsigned shift = 64; shift != 0; shift -= 8) {
            big_endian += static_cast<char>(word >> (shift - 8));
        }
    }
    return big_endian;
}

inline std::optional<std::int64_t> parse_number(const Leaf& leaf, std::string_view text) {
    if (leaf.annotation && leaf.annotation->is_timestamp()) {
        return parse_microseconds(text);
    }
    if (leaf.annotation && leaf.annotation->is_date()) {
        const auto date = take_date(text);
        return date && text.empty() ? std::optional<std::int64_t>(date->time_since_epoch().count()) : std::nullopt;
    }
    if (leaf.type == parquet::Type::BOOLEAN) {
        const std::string word = lower_case(text);
        return word == "true" || word == "false" ? std::optional<std::int64_t>(word == "true") : std::nullopt;
    }
    if (leaf.type == parquet::Type::FLOAT || leaf.type == parquet::Type::DOUBLE) {
        double value = 0;
        const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
        return error == std::errc{} && stop == text.end() ? std::optional(std::bit_cast<std::int64_t>(value))
                                                          : std::nullopt;
    }
    if (leaf.type == parquet::Type::INT32) {
        return parse_integer<std::int32_t>(text);
    }
    return parse_integer<std::int64_t>(text);
}

/// Appends `text` as a value of `leaf`, without its level. False if it is not one.
inline bool add_typed_value(const Leaf& leaf, std::string_view text, LeafValues& column) {
    if (leaf.type == parquet::Type::BYTE_ARRAY) {
        column.add_text(text);
        return true;
    }
    if (leaf.type == parquet::Type::FIXED_LEN_BYTE_ARRAY) {
        const auto bytes = parse_decimal(text, static_cast<const parquet::DecimalLogicalType&>(*leaf.annotation));
        if (bytes) {
            column.add_text(*bytes);
        }
        return bytes.has_value();
    }
    const auto number = parse_number(leaf, text);
    if (number) {
        column.numbers.push_back(*number);
    }
    return number.has_value();
}

}  // namespace dredge::delta::detail
