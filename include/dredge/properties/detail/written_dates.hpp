#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/names.hpp>

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>

namespace dredge::properties::detail {

/// Trimmed and in lower case, with plain spaces and dashes for those that documents put in their place.
inline std::string plain_date_text(std::string_view text) {
    std::string plain = dredge::detail::lower_case(text);
    for (const std::string_view space : {"\u00a0", "\u202f"}) {
        plain = dredge::detail::replaced(plain, space, " ");
    }
    for (const std::string_view dash : {"\u2011", "\u2013", "\u2212"}) {
        plain = dredge::detail::replaced(plain, dash, "-");
    }
    return std::string(trim(plain));
}

/// Why text that does not start with a date is none.
inline std::string_view why_no_date(std::string_view text) {
    std::string_view rest = text;
    const std::size_t digits = take_while(rest, dredge::detail::is_digit).size();
    if (digits > 4 && rest.empty()) {
        return "digits alone have several meanings";
    }
    if ((digits == 1 || digits == 2) && rest.find_first_of("/.-") == 0) {
        return "the year must come first, since day and month could be in either order";
    }
    const bool has_shape = digits == 4 && text.size() >= 10 && text[4] == '-' && text[7] == '-';
    return has_shape ? "there is no such day" : "it does not start with yyyy-mm-dd";
}

/// A date alone is its start in UTC. A time of day needs a zone, since the client's may not be the server's.
inline Time written_time(std::string_view text) {
    const auto refuse = [text](std::string_view cause) {
        reject(in_quotes(text) + " is not a date: " + std::string(cause) +
               "; write it like 2025-03-31 or 2025-03-31T18:00:00Z");
    };
    const std::string plain = plain_date_text(text);
    std::string_view rest = plain;
    const auto date = dredge::detail::take_date(rest);
    if (!date) {
        refuse(why_no_date(plain));
    }
    if (rest.empty()) {
        return *date;
    }
    const bool is_separated = take_prefix(rest, "t") || !take_while(rest, dredge::detail::is_space).empty();
    const auto time_of_day = dredge::detail::take_time_of_day(rest);
    if (!is_separated || !time_of_day) {
        refuse("the time of day must be hh:mm or hh:mm:ss, from 00:00 to 23:59:59");
    }
    rest = trim(rest);
    if (rest.empty()) {
        refuse("a time of day needs a zone, such as Z for UTC, or +02:00");
    }
    const auto zone = dredge::detail::take_zone(rest);
    if (!zone || !rest.empty()) {
        refuse("only a zone may follow the time of day: Z, UTC, or an offset such as +02:00");
    }
    return *date + std::chrono::floor<Duration>(*time_of_day) - *zone;
}

}  // namespace dredge::properties::detail
