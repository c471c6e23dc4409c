#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/calendar.hpp>
#include <dredge/properties/detail/names.hpp>
#include <dredge/properties/detail/written_dates.hpp>
#include <dredge/properties/work_calendar.hpp>

#include <string_view>

namespace dredge::properties {

/// Reads the bound of a filter: a date and time with a zone; a date alone, which is its start in UTC; or a keyword such
/// as `now`, `previous_working_day` or `today - 2 * HOUR`, evaluated in UTC. Throws `invalid_argument`, with the cause.
template <WorkCalendar W>
[[nodiscard]] Time parse_date(std::string_view text, Time now, const W& calendar) {
    const std::string plain = detail::plain_date_text(text);
    if (plain.empty() || !dredge::detail::is_letter(plain.front())) {
        return detail::written_time(text);
    }
    if (const auto time = detail::calendar_time(plain, now, calendar)) {
        return *time;
    }
    detail::reject(detail::in_quotes(text) +
                   " is not a date; write it like 2025-03-31T18:00:00Z, or like now - 1 * DAY");
}

/// Monday to Friday are the working days.
[[nodiscard]] inline Time parse_date(std::string_view text, Time now) {
    return parse_date(text, now, WeeklyCalendar{});
}

}  // namespace dredge::properties
