#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/iso_time.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace dredge {

/// Reads an ISO 8601 date, or a date and time joined by "T" or a space. Without a zone it is UTC.
/// Throws `invalid_argument`.
[[nodiscard]] inline Time parse_time(std::string_view text) {
    std::string_view rest = detail::trim(text);
    const auto date = detail::take_date(rest);
    std::optional<std::chrono::nanoseconds> time_of_day{0};
    std::optional<std::chrono::minutes> zone{0};
    if (rest.find_first_of("Tt ") == 0) {
        rest.remove_prefix(1);
        time_of_day = detail::take_time_of_day(rest);
        rest = detail::trim(rest);
        zone = rest.empty() ? zone : detail::take_zone(rest);
    }
    if (!date || !time_of_day || !zone || !rest.empty()) {
        throw Error(ErrorKind::invalid_argument, "",
                    detail::in_quotes(text) + " is not a time; write it like 2025-03-31 or 2025-03-31T18:00:00Z");
    }
    return *date + std::chrono::floor<Duration>(*time_of_day) - *zone;
}

/// "2025-03-31T18:00:00.000Z". A time outside the years 0 to 9999 shows as the nearest end.
[[nodiscard]] inline std::string format_time(Time time) {
    constexpr Time first = std::chrono::sys_days{std::chrono::year{0} / 1 / 1};
    constexpr Time last = std::chrono::sys_days{std::chrono::year{10000} / 1 / 1} - Duration{1};
    time = std::clamp(time, first, last);
    const auto day = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::hh_mm_ss clock{time - day};
    return detail::format_date(day) + "T" + detail::zero_padded(clock.hours().count(), 2) + ":" +
           detail::zero_padded(clock.minutes().count(), 2) + ":" + detail::zero_padded(clock.seconds().count(), 2) +
           "." + detail::zero_padded(clock.subseconds().count(), 3) + "Z";
}

}  // namespace dredge
