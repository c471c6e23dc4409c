#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/names.hpp>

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

inline std::optional<Time> keyword_time(std::string_view word, Time now) {
    using Alias = std::pair<std::string_view, std::string_view>;
    for (const auto& [alias, meaning] : {Alias{"today", "current_day"}, Alias{"yesterday", "previous_day"},
                                         Alias{"tomorrow", "next_day"}, Alias{"first_day", "current_month"}}) {
        word = word == alias ? meaning : word;
    }
    if (word == "now" || word == "time") {
        return now;
    }
    if (word.ends_with("_working_day") || word.ends_with("_vacation_day")) {
        throw Error(ErrorKind::unsupported, "", in_quotes(word) + " needs a work calendar, which is unsupported");
    }
    constexpr std::array<std::string_view, 7> weekdays{"sunday",   "monday", "tuesday", "wednesday",
                                                       "thursday", "friday", "saturday"};
    for (unsigned i = 0; i < weekdays.size(); ++i) {
        if (word == weekdays[i] || word == weekdays[i].substr(0, 3)) {
            return latest_weekday(now, std::chrono::weekday{i});
        }
    }
    using Step = std::pair<std::string_view, int>;
    for (const auto& [prefix, step] : {Step{"previous_", -1}, Step{"current_", 0}, Step{"next_", 1}}) {
        if (const CalendarUnit* unit = word.starts_with(prefix) ? find_unit(word.substr(prefix.size())) : nullptr) {
            return shifted(period_start(now, *unit), step, *unit);
        }
    }
    return std::nullopt;
}

/// "keyword", then any number of "+ count * unit" and "- count * unit". `text` is in lower case.
inline std::optional<Time> calendar_time(std::string_view text, Time now) {
    const auto take_token = [&text](auto accepts) {
        const std::string_view token = take_while(text, accepts);
        text = trim(text);
        return token;
    };
    const auto is_word = [](char letter) { return dredge::detail::is_letter(letter) || letter == '_'; };
    std::optional<Time> time = keyword_time(take_token(is_word), now);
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

/// Seconds and a zone are required, so that no date is ever guessed.
inline std::optional<Time> iso_time(std::string_view text) {
    const auto date = dredge::detail::take_date(text);
    if (!date || !take_prefix(text, "T") || text.size() < 8 || text[5] != ':') {
        return std::nullopt;
    }
    const auto time_of_day = dredge::detail::take_time_of_day(text);
    const auto zone = dredge::detail::take_zone(text);
    if (!time_of_day || !zone || !text.empty()) {
        return std::nullopt;
    }
    return *date + std::chrono::floor<Duration>(*time_of_day) - *zone;
}

}  // namespace dredge::properties::detail
