#include <dredge/core.hpp>
#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/hudi/detail/instant_time.hpp>
#include <dredge/hudi/timeline.hpp>
#include <dredge/properties/dates.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

constexpr Time some_noon = Time{std::chrono::days{20'000}} + std::chrono::hours{12};

void durations(std::string_view input) {
    is_accepted([&] { std::ignore = delta::detail::parse_interval(input); });
    const Duration length = parse_duration(input);
    require(length >= Duration{}, "a duration is not negative");
    Duration again{};
    require(is_accepted([&] { again = parse_duration(format_duration(length)); }) && again == length,
            "a duration reads back as it was written");
}

std::vector<std::string> duration_seeds() {
    return {"30d",
            "1h30m",
            "0s",
            "interval 1 week -2 days",
            "P1DT2H3.5S",
            "1.5 hours",
            "INTERVAL '3' DAY",
            "250ms",
            "9223372036854775807 milliseconds"};
}

void dates(std::string_view input) {
    is_accepted([&] { std::ignore = format_time(properties::parse_date(input, some_noon)); });
    is_accepted([&] { std::ignore = hudi::detail::to_instant_time(input); });
    is_accepted([&] { std::ignore = hudi::detail::instant_as_time(std::string(input)); });
    const Time time = parse_time(input);
    const bool has_four_digit_year = time >= parse_time("0000-01-01") && time <= parse_time("9999-12-31T23:59:59.999");
    require(!has_four_digit_year || parse_time(format_time(time)) == time, "a time reads back as it was written");
}

std::vector<std::string> date_seeds() {
    return {"2025-03-31",
            "2024-02-29T18:00:00.123456789Z",
            "2025-03-31 20:00+02:00",
            "20250331180000123",
            "now - 1 * day",
            "previous_quarter + 13 * month",
            "next_week",
            "monday + 2 * year",
            "9999-12-31T23:59:59-18:00"};
}

void schedules(std::string_view input) {
    const Schedule schedule(input);
    const Time next = schedule.next_after(some_noon);
    require(next > some_noon && next != Time::max(), "a schedule that is accepted comes round");
    require(schedule.next_after(next - Duration{1}) == next, "a schedule skips no minute");
}

std::vector<std::string> schedule_seeds() {
    return {"0 1 * * *", "*/15 0-6/2 1,15 jan-jun mon-fri", "@daily", "59 23 29 2 7", "5/10 * */31 2 sun"};
}

const Registration duration_target("durations", {durations, duration_seeds});
const Registration date_target("dates", {dates, date_seeds});
const Registration schedule_target("schedules", {schedules, schedule_seeds});

}  // namespace
}  // namespace dredge::fuzz
