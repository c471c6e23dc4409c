#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <array>
#include <bitset>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// A cron schedule, in UTC: minute, hour, day of the month, month and day of the week.
///
/// A field is a list of `*`, values and ranges, each with an optional `/step`. Months and weekdays
/// may be three-letter names. As in cron, when both day fields are restricted, either one suffices.
class Schedule {
public:
    /// Also reads `@hourly`, `@daily`, `@weekly`, `@monthly` and `@yearly`. Throws `invalid_argument`.
    explicit Schedule(std::string_view text) : text_(detail::trim(text)) {
        const std::string lowered = detail::lower_case(text_);
        const std::vector<std::string_view> fields = words(expand_nickname(lowered));
        if (fields.size() != 5) {
            fail("it needs five fields, as in '0 1 * * *' for 01:00 UTC every day");
        }
        minutes_ = parse_field(fields[0], {"minute", 0, 59});
        hours_ = parse_field(fields[1], {"hour", 0, 23});
        days_ = parse_field(fields[2], {"day of the month", 1, 31});
        months_ = parse_field(fields[3], {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"});
        weekdays_ = parse_field(fields[4], {"day of the week", 0, 7, "sun mon tue wed thu fri sat"});
        weekdays_[0] = weekdays_[0] || weekdays_[7];
        either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
        if (next_after(Time{}) == Time::max()) {
            fail("that day never comes");
        }
    }

    [[nodiscard]] const std::string& text() const { return text_; }

    /// The first scheduled minute that is later than `time`.
    [[nodiscard]] Time next_after(Time time) const {
        // The longest wait is for a 29 February on a given weekday.
        constexpr int most_days = 41 * 366;
        const auto first = std::chrono::floor<std::chrono::minutes>(time) + std::chrono::minutes{1};
        auto day = std::chrono::floor<std::chrono::days>(first);
        auto from = (first - day).count();
        for (int tried = 0; tried < most_days; ++tried, day += std::chrono::days{1}, from = 0) {
            if (!runs_on(day)) {
                continue;
            }
            for (auto minute = static_cast<std::size_t>(from); minute < 24 * 60; ++minute) {
                if (hours_[minute / 60] && minutes_[minute % 60]) {
                    return day + std::chrono::minutes{minute};
                }
            }
        }
        return Time::max();
    }

private:
    using Values = std::bitset<60>;

    struct Field {
        std::string_view name;
        int first;
        int last;
        std::string_view value_names{};
    };

    [[noreturn]] void fail(const std::string& cause) const {
        throw Error(ErrorKind::invalid_argument, "", detail::in_quotes(text_) + " is not a cron schedule: " + cause);
    }

    static std::string_view expand_nickname(std::string_view text) {
        constexpr std::array<std::pair<std::string_view, std::string_view>, 5> nicknames{{
            {"@hourly", "0 * * * *"},
            {"@daily", "0 0 * * *"},
            {"@weekly", "0 0 * * 0"},
            {"@monthly", "0 0 1 * *"},
            {"@yearly", "0 0 1 1 *"},
        }};
        for (const auto& [nickname, fields] : nicknames) {
            if (text == nickname) {
                return fields;
            }
        }
        return text;
    }

    static std::vector<std::string_view> words(std::string_view text) {
        std::vector<std::string_view> result;
        while (!text.empty()) {
            result.push_back(detail::take_while(text, [](char letter) { return !detail::is_space(letter); }));
            detail::take_while(text, detail::is_space);
        }
        return result;
    }

    [[nodiscard]] int parse_value(std::string_view text, const Field& field) const {
        const std::vector<std::string_view> names = words(field.value_names);
        if (const auto name = std::ranges::find(names, text); name != names.end()) {
            return field.first + static_cast<int>(name - names.begin());
        }
        const auto value = detail::parse_integer<int>(text);
        if (!value || *value < field.first || *value > field.last) {
            fail("the " + std::string(field.name) + " must be from " + std::to_string(field.first) + " to " +
                 std::to_string(field.last) + ", not " + detail::in_quotes(text));
        }
        return *value;
    }

    [[nodiscard]] Values parse_field(std::string_view text, const Field& field) const {
        Values values;
        for (const std::string_view item : detail::split(text, ',')) {
            const auto parts = detail::split(item, '/');
            const auto ends = detail::split(parts.front(), '-');
            const int step = parts.size() == 1 ? 1 : detail::parse_integer<int>(parts.back()).value_or(0);
            const bool is_star = parts.front() == "*";
            const bool is_open = is_star || (ends.size() == 1 && parts.size() == 2);
            const int first = is_star ? field.first : parse_value(ends.front(), field);
            const int last = is_open ? field.last : parse_value(ends.back(), field);
            if (parts.size() > 2 || ends.size() > 2 || step < 1 || step > field.last + 1 || first > last) {
                fail(detail::in_quotes(item) + " is not a range for the " + std::string(field.name));
            }
            for (int value = first; value <= last; value += step) {
                values.set(static_cast<std::size_t>(value));
            }
        }
        return values;
    }

    [[nodiscard]] bool runs_on(std::chrono::sys_days day) const {
        const std::chrono::year_month_day date{day};
        const bool by_date = days_[static_cast<unsigned>(date.day())];
        const bool by_weekday = weekdays_[std::chrono::weekday{day}.c_encoding()];
        return months_[static_cast<unsigned>(date.month())] &&
               (either_day_ ? by_date || by_weekday : by_date && by_weekday);
    }

    std::string text_;
    Values minutes_;
    Values hours_;
    Values days_;
    Values months_;
    Values weekdays_;
    bool either_day_ = false;
};

namespace detail {

/// Sleeps for `length` of real time. Returns false, at once, if asked to stop.
inline bool pause(Duration length, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
    return !stop.stop_requested();
}

/// Waits until `clock` reaches `time`. It polls, because a clock can jump. Returns false if asked to stop.
template <Clock C>
bool wait_until(const C& clock, Time time, const std::stop_token& stop) {
    while (clock.now() < time && pause(Duration{100}, stop)) {
    }
    return !stop.stop_requested();
}

}  // namespace detail
}  // namespace dredge
