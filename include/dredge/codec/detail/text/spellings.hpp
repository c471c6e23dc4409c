#pragma once

#include <dredge/core/detail/text.hpp>

#include <arrow/result.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

// Stands between one value's text and Arrow's parsers, which refuse some exact spellings and misread others.
namespace dredge::detail {

inline bool is_bytes(const arrow::DataType& type) {
    return arrow::is_binary(type.id()) || type.id() == arrow::Type::FIXED_SIZE_BINARY;
}

/// "5.0" as "5", and "01:02:03.500Z" as "01:02:03.5Z".
inline std::string without_idle_zeros(std::string_view text) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) {
        return std::string(text);
    }
    std::string_view rest = text.substr(point + 1);
    std::string_view fraction = take_while(rest, is_digit);
    while (take_suffix(fraction, "0")) {
    }
    const bool needs_zero = fraction.empty() && (point == 0 || !is_digit(text[point - 1]));
    const bool had_digits = point + 1 + rest.size() < text.size();
    if (needs_zero || !had_digits) {
        return std::string(text);
    }
    return std::string(text.substr(0, point)).append(fraction.empty() ? "" : ".").append(fraction).append(rest);
}

/// Arrow would let a number that is too large wrap around as it adds the scale's digits.
inline bool fits(const std::string& text, const arrow::DecimalType& type) {
    arrow::Decimal256 value;
    std::int32_t digits = 0;
    std::int32_t scale = 0;
    if (!arrow::Decimal256::FromString(text, &value, &digits, &scale).ok()) {
        return false;
    }
    const bool is_zero = value == 0 && digits <= arrow::Decimal256Type::kMaxPrecision;
    return is_zero || (digits <= type.precision() && digits - scale <= type.precision() - type.scale());
}

/// `text` as Arrow parses it for `type`, which is neither text nor bytes.
inline arrow::Result<std::string> spelling_for(const arrow::DataType& type, std::string_view text) {
    text = trim(text);
    if (type.id() == arrow::Type::BOOL && text.size() == 1) {
        return std::string(text == "t" ? "true" : text == "f" ? "false" : text);
    }
    std::string spelling = arrow::is_floating(type.id()) ? std::string(text) : without_idle_zeros(text);
    if (arrow::is_decimal(type.id()) && !fits(spelling, static_cast<const arrow::DecimalType&>(type))) {
        return arrow::Status::Invalid(in_quotes(text), " is not a number that fits ", type.ToString());
    }
    // Arrow would read 0xFFFFFFFF as -1.
    if (arrow::is_integer(type.id()) && text.find_first_of("xX") != std::string_view::npos) {
        return arrow::Status::Invalid(in_quotes(text), " is not a decimal integer");
    }
    return spelling;
}

/// Such as a hash or a geometry. It is often valid Base64 too, of other bytes.
inline bool looks_hexadecimal(std::string_view text) {
    constexpr std::size_t shortest = 16;
    const auto digits = static_cast<std::size_t>(std::ranges::count_if(text, is_digit));
    return text.size() >= shortest && digits >= text.size() / 4 &&
           text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// Base64, as JSON Lines are written; or for a UUID, its usual form too.
inline arrow::Result<std::string> bytes_from(std::string_view text, bool is_uuid) {
    if (is_uuid && text.size() == 36) {
        std::string digits(text);
        std::erase(digits, '-');
        std::ranges::transform(digits, digits.begin(),
                               [](char digit) { return digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit; });
        std::string bytes(digits.size() / 2, '\0');
        ARROW_RETURN_NOT_OK(arrow::ParseHexValues(digits, reinterpret_cast<std::uint8_t*>(bytes.data())));
        return bytes;
    }
    auto bytes = arrow::Result<std::string>(arrow::util::base64_decode(text));
    if (!bytes.ok() || arrow::util::base64_encode(*bytes) != text || looks_hexadecimal(text)) {
        return arrow::Status::Invalid(in_quotes(text), is_uuid ? " is not a UUID" : " is not Base64");
    }
    return bytes;
}

/// Whether nothing of `text` is lost by taking it for a `type`. A code such as "007" or "+44" is not a
/// number, nor is an id or an amount with more digits than a double has.
inline bool is_plainly(const arrow::DataType& type, std::string_view text) {
    if (type.id() == arrow::Type::BOOL) {
        return text.size() > 1 && trim(text) == text;
    }
    if (!arrow::is_numeric(type.id())) {
        return true;
    }
    take_prefix(text, "-");
    const std::string_view whole = take_while(text, is_digit);
    if (whole.empty() || (whole.size() > 1 && whole.front() == '0')) {
        return false;
    }
    if (arrow::is_integer(type.id())) {
        return text.empty();
    }
    std::string_view fraction = take_prefix(text, ".") ? take_while(text, is_digit) : "";
    const bool has_fraction = !fraction.empty();
    while (take_suffix(fraction, "0") || (whole == "0" && take_prefix(fraction, "0"))) {
    }
    const std::size_t digits = (whole == "0" ? 0 : whole.size()) + fraction.size();
    const bool ends_well = text.empty() || text.starts_with('e') || (has_fraction && text.starts_with('E'));
    return whole.size() <= 15 && digits <= 17 && ends_well;
}

}  // namespace dredge::detail
