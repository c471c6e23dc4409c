#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/names.hpp>
#include <dredge/properties/work_calendar.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace dredge::properties::detail {

/// A fixed length, or a number of calendar months.
struct CalendarUnit {
    std::string_view name;
    Duration length;
    int months = 0;
};

inline constexpr std::array<CalendarUnit, 9> calendar_units{{
    {"millisecond", Duration{1}},
    {"second", std::chrono::seconds{1}},
    {"minute", std::chrono::minutes{1}},
    {"hour", std::chrono::hours{1}},
    {"day", std::chrono::days{1}},
    {"week", std::chrono::weeks{1}},
    {"month", std::chrono::months{1}, 1},
    {"quarter", std::chrono::months{3}, 3},
    {"year", std::chrono::months{12}, 12},
}};

inline const CalendarUnit* find_unit(std::string_view name) {
    const auto* const found = std::ranges::find(calendar_units, name, &CalendarUnit::name);
    return found == calendar_units.end() ? nullptr : found;
}

/// Moves by `count` units. A day that the new month lacks becomes its last day.
inline Time shifted(Time time, std::int64_t count, const CalendarUnit& unit) {
    constexpr Duration farthest = std::chrono::years{10'000};
    const std::int64_t most = farthest / unit.length;
    if (count > most || count < -most || std::chrono::abs(time.time_since_epoch()) > 2 * farthest) {
        reject("the interval is longer than 10,000 years");
    }
    if (unit.months == 0) {
        return time + count * unit.length;
    }
    const auto day = std::chrono::floor<std::chrono::days>(time);
    auto date = std::chrono::year_month_day{day} + std::chrono::months{count * unit.months};
    if (!date.ok()) {
        date = date.year() / date.month() / std::chrono::last;
    }
    return std::chrono::sys_days{date} + (time - day);
}

/// By its name or its first three letters, in lower case.
inline std::optional<std::chrono::weekday> find_weekday(std::string_view word) {
    constexpr std::array<std::string_view, 7> weekdays{"sunday",   "monday", "tuesday", "wednesday",
                                                       "thursday", "friday", "saturday"};
    for (unsigned i = 0; i < weekdays.size(); ++i) {
        if (word == weekdays[i] || word == weekdays[i].substr(0, 3)) {
            return std::chrono::weekday{i};
        }
    }
    return std::nullopt;
}

inline Time latest_weekday(Time now, std::chrono::weekday wanted) {
    const auto today = std::chrono::floor<std::chrono::days>(now);
    return today - (std::chrono::weekday{today} - wanted);
}

inline Time period_start(Time now, const CalendarUnit& unit) {
    if (unit.name == "week") {
        return latest_weekday(now, std::chrono::Monday);
    }
    if (unit.months == 0) {
        return now - (((now.time_since_epoch() % unit.length) + unit.length) % unit.length);
    }
    const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(now)};
    const int month = static_cast<int>(static_cast<unsigned>(date.month()));
    return std::chrono::sys_days{date.year() / (month - ((month - 1) % unit.months)) / 1};
}

/// `word` is such as "next_working_day". "first" and "last" are of this month, and "current" is the latest that has
/// begun.
template <WorkCalendar W>
std::optional<Time> work_calendar_time(std::string_view word, Time now, const W& calendar) {
    struct Search {
        std::string_view name;
        std::chrono::sys_days from;
        int step;
        int most_days;
    };
    const auto today = std::chrono::floor<std::chrono::days>(now);
    const std::chrono::year_month_day date{today};
    const auto last = date.year() / date.month() / std::chrono::last;
    const int month = static_cast<int>(static_cast<unsigned>(last.day()));
    constexpr int year = 366;
    const std::array<Search, 5> searches{{{"current", today, -1, year},
                                          {"previous", today - std::chrono::days{1}, -1, year},
                                          {"next", today + std::chrono::days{1}, 1, year},
                                          {"first", date.year() / date.month() / 1, 1, month},
                                          {"last", last, -1, month}}};
    std::string_view name = word;
    const bool wants_work = dredge::detail::take_suffix(name, "_working_day");
    const bool is_known = wants_work || dredge::detail::take_suffix(name, "_vacation_day");
    const auto* const search = std::ranges::find(searches, name, &Search::name);
    if (!is_known || search == searches.end()) {
        return std::nullopt;
    }
    for (int i = 0; i < search->most_days; ++i) {
        const std::chrono::sys_days day = search->from + std::chrono::days{i * search->step};
        if (calendar.is_working_day(day) == wants_work) {
            return day;
        }
    }
    reject("the work calendar has no day that " + in_quotes(word) + " could mean");
}

template <WorkCalendar W>
std::optional<Time> keyword_time(std::string_view word, Time now, const W& calendar) {
    using Alias = std::pair<std::string_view, std::string_view>;
    for (const auto& [alias, meaning] : {Alias{"today", "current_day"}, Alias{"yesterday", "previous_day"},
                                         Alias{"tomorrow", "next_day"}, Alias{"first_day", "current_month"}}) {
        word = word == alias ? meaning : word;
    }
    if (word == "now" || word == "time") {
        return now;
    }
    if (const auto weekday = find_weekday(word)) {
        return latest_weekday(now, *weekday);
    }
    using Step = std::pair<std::string_view, int>;
    for (const auto& [prefix, step] : {Step{"previous_", -1}, Step{"current_", 0}, Step{"next_", 1}}) {
        if (const CalendarUnit* unit = word.starts_with(prefix) ? find_unit(word.substr(prefix.size())) : nullptr) {
            return shifted(period_start(now, *unit), step, *unit);
        }
    }
    return work_calendar_time(word, now, calendar);
}

/// "keyword", then any number of "+ count * unit" and "- count * unit". `text` is in lower case.
template <WorkCalendar W>
std::optional<Time> calendar_time(std::string_view text, Time now, const W& calendar) {
    const auto take_token = [&text](auto accepts) {
        const std::string_view token = take_while(text, accepts);
        text = trim(text);
        return token;
    };
    const auto is_word = [](char letter) { return dredge::detail::is_letter(letter) || letter == '_'; };
    std::optional<Time> time = keyword_time(take_token(is_word), now, calendar);
    while (time && !text.empty()) {
        const std::string_view sign = take_token([](char letter) { return letter == '+' || letter == '-'; });
        const auto count = dredge::detail::parse_integer<std::int64_t>(take_token(dredge::detail::is_digit));
        const std::string_view times = take_token([](char letter) { return letter == '*'; });
        const CalendarUnit* unit = find_unit(take_token(is_word));
        if (sign.size() != 1 || !count || times != "*" || unit == nullptr) {
            return std::nullopt;
        }
        time = shifted(*time, sign == "-" ? -*count : *count, *unit);
    }
    return time;
}

}  // namespace dredge::properties::detail
