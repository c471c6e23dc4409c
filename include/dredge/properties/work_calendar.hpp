#pragma once

#include <dredge/core/error.hpp>

#include <algorithm>
#include <chrono>
#include <concepts>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace dredge::properties {

/// The policy behind keywords such as `previous_working_day`. Days are those of UTC.
///
/// A day always has the same answer, from any copy and any thread. For a day that it does not know, it throws
/// `invalid_argument`. `testing::check_work_calendar_laws` checks a model.
template <class W>
concept WorkCalendar = requires(const W& calendar, std::chrono::sys_days day) {
    { calendar.is_working_day(day) } -> std::same_as<bool>;
} && std::copy_constructible<W>;

/// A week, and the exceptions to it. If there are any, a year that has none counts as unknown, as in ATSD.
struct WeeklyCalendar {
    std::vector<std::chrono::weekday> weekend{std::chrono::Saturday, std::chrono::Sunday};
    /// False for a holiday, and true for a day of the weekend that is worked.
    std::map<std::chrono::sys_days, bool> exceptions{};

    [[nodiscard]] bool is_working_day(std::chrono::sys_days day) const {
        if (const auto exception = exceptions.find(day); exception != exceptions.end()) {
            return exception->second;
        }
        const std::chrono::year year = std::chrono::year_month_day{day}.year();
        const auto first = exceptions.lower_bound(year / 1 / 1);
        if (!exceptions.empty() && first == exceptions.upper_bound(year / 12 / 31)) {
            throw Error(ErrorKind::invalid_argument, "",
                        "the work calendar has no dates in " + std::to_string(static_cast<int>(year)) + "; add them");
        }
        return std::ranges::count(weekend, std::chrono::weekday{day}) == 0;
    }
};

/// Holds any `WorkCalendar`.
class AnyWorkCalendar {
public:
    template <class W = WeeklyCalendar>
        requires(!std::same_as<W, AnyWorkCalendar>) && WorkCalendar<W>
    AnyWorkCalendar(W calendar = {})
        : is_working_day_([own = std::move(calendar)](std::chrono::sys_days day) { return own.is_working_day(day); }) {}

    [[nodiscard]] bool is_working_day(std::chrono::sys_days day) const { return is_working_day_(day); }

private:
    std::function<bool(std::chrono::sys_days)> is_working_day_;
};

}  // namespace dredge::properties
