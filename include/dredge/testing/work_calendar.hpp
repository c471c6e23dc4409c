#pragma once

#include <dredge/properties/work_calendar.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <set>
#include <utility>
#include <vector>

namespace dredge::testing {

/// A `WorkCalendar` in which only the listed days are worked.
struct ListedCalendar {
    std::set<std::chrono::sys_days> working_days{};

    [[nodiscard]] bool is_working_day(std::chrono::sys_days day) const { return working_days.contains(day); }
};

/// Checks the contract of `properties::WorkCalendar` over a year that the calendar knows.
template <properties::WorkCalendar W>
[[nodiscard]] Violations check_work_calendar_laws(const W& calendar, std::chrono::year year) {
    const auto answers = [year](const W& asked) {
        std::vector<bool> days;
        for (std::chrono::sys_days day = year / 1 / 1; day <= year / 12 / 31; day += std::chrono::days{1}) {
            days.push_back(asked.is_working_day(day));
        }
        return days;
    };
    LawChecker laws;
    laws.check("a day always has the same answer", [&] {
        const std::vector<bool> first = answers(calendar);
        return first == answers(calendar);
    });
    laws.check("a copy gives the same answers, on any thread",
               [&] { return std::async(std::launch::async, answers, calendar).get() == answers(calendar); });
    laws.check("a year has working days and days off", [&] {
        const std::vector<bool> days = answers(calendar);
        return std::ranges::adjacent_find(days, std::not_equal_to{}) != days.end();
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
