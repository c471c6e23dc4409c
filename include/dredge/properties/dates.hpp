#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/calendar.hpp>
#include <dredge/properties/detail/names.hpp>

#include <string_view>

namespace dredge::properties {

/// Reads the bound of a filter: an ISO date with seconds and a zone, or a calendar keyword such as
/// `now`, `previous_week` or `today - 2 * HOUR`, which is evaluated in UTC.
/// Throws `invalid_argument`, or `unsupported` for a keyword that needs a work calendar.
[[nodiscard]] inline Time parse_date(std::string_view text, Time now) {
    text = detail::trim(text);
    if (const auto time = detail::iso_time(text)) {
        return *time;
    }
    if (const auto time = detail::calendar_time(dredge::detail::lower_case(text), now)) {
        return *time;
    }
    detail::reject(
        detail::in_quotes(text) +
        " is not a date; write it like 2025-03-31T18:00:00Z, with seconds and a zone, or like now - 1 * DAY");
}

}  // namespace dredge::properties
