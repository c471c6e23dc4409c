#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::detail {

inline std::optional<int> take_digits(std::string_view& text, std::size_t count) {
    const std::string_view digits = text.substr(0, count);
    if (digits.size() != count || !std::ranges::all_of(digits, is_digit)) {
        return std::nullopt;
    }
    text.remove_prefix(count);
    return parse_integer<int>(digits);
}

/// "yyyy-mm-dd"
inline std::optional<std::chrono::sys_days> take_date(std::string_view& text) {
    const auto year = take_digits(text, 4);
    const auto month = take_prefix(text, "-") ? take_digits(text, 2) : std::nullopt;
    const auto day = take_prefix(text, "-") ? take_digits(text, 2) : std::nullopt;
    if (!year || !month || !day) {
        return std::nullopt;
    }
    const std::chrono::year_month_day date = std::chrono::year{*year} / *month / *day;
    return date.ok() ? std::optional{std::chrono::sys_days{date}} : std::nullopt;
}

/// "hh:mm", then optionally ":ss" and up to nine decimals.
inline std::optional<std::chrono::nanoseconds> take_time_of_day(std::string_view& text) {
    const auto hour = take_digits(text, 2);
    const auto minute = take_prefix(text, ":") ? take_digits(text, 2) : std::nullopt;
    const bool has_seconds = take_prefix(text, ":");
    const auto second = has_seconds ? take_digits(text, 2) : 0;
    if (!hour || !minute || !second || *hour > 23 || *minute > 59 || *second > 59) {
        return std::nullopt;
    }
    std::chrono::nanoseconds time = std::chrono::seconds{(*hour * 3600) + (*minute * 60) + *second};
    if (has_seconds && take_prefix(text, ".")) {
        std::string decimals(take_while(text, is_digit));
        if (decimals.empty() || decimals.size() > 9) {
            return std::nullopt;
        }
        decimals.resize(9, '0');
        time += std::chrono::nanoseconds{parse_integer<int>(decimals).value_or(0)};
    }
    return time;
}

/// "Z", "UTC", "+hh", "+hhmm" or "+hh:mm", as the offset east of UTC.
inline std::optional<std::chrono::minutes> take_zone(std::string_view& text) {
    for (const std::string_view utc : {"Z", "z", "UTC", "utc"}) {
        if (take_prefix(text, utc)) {
            return std::chrono::minutes{0};
        }
    }
    const bool west = take_prefix(text, "-");
    if (!west && !take_prefix(text, "+")) {
        return std::nullopt;
    }
    const auto hour = take_digits(text, 2);
    const auto minute = take_prefix(text, ":") || !text.empty() ? take_digits(text, 2) : 0;
    if (!hour || !minute || *hour > 18 || *minute > 59) {
        return std::nullopt;
    }
    return std::chrono::minutes{((*hour * 60) + *minute) * (west ? -1 : 1)};
}

/// "yyyy-mm-dd"
inline std::string format_date(std::chrono::sys_days day) {
    const std::chrono::year_month_day date{day};
    const int year = static_cast<int>(date.year());
    return (year < 0 ? "-" : "") + zero_padded(std::abs(year), 4) + "-" +
           zero_padded(static_cast<unsigned>(date.month()), 2) + "-" +
           zero_padded(static_cast<unsigned>(date.day()), 2);
}

}  // namespace dredge::detail
