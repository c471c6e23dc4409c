#include <dredge/core/schedule.hpp>
#include <dredge/core/time.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("a schedule gives the next matching minute") {
    const auto next = [](const char* schedule, const char* after) {
        return format_time(Schedule(schedule).next_after(parse_time(after))).substr(0, 16);
    };
    CHECK(next("0 1 * * *", "2025-03-31T00:59:59.999") == "2025-03-31T01:00");
    CHECK(next("0 1 * * *", "2025-03-31T01:00") == "2025-04-01T01:00");
    CHECK(next(" */15\t9-17/4 * * MON-fri ", "2025-03-28T17:45") == "2025-03-31T09:00");
    CHECK(next("5/20 * * * *", "2025-03-31T10:26") == "2025-03-31T10:45");
    CHECK(next("0 0 * * 7", "2025-03-31") == "2025-04-06T00:00");
    CHECK(next("0 0 29 feb *", "2096-03-01") == "2104-02-29T00:00");
    CHECK(next("@monthly", "2025-12-31T23:59") == "2026-01-01T00:00");
    // Either day field suffices when both are restricted.
    CHECK(next("0 0 1,15 * fri", "2025-03-31") == "2025-04-01T00:00");
    CHECK(next("0 0 1,15 * fri", "2025-04-01") == "2025-04-04T00:00");
}

TEST_CASE("a malformed or impossible schedule is refused") {
    for (const char* text : {"", "daily", "* * * *", "0 0 1 * * ?", "60 * * * *", "* * 0 * *", "*/0 * * * *",
                             "5-1 * * * *", "1,,2 * * * *", "1-2-3 * * * *", "*/2147483647 * * * *", "0 0 30 2 *"}) {
        CAPTURE(text);
        CHECK(error_of([&] { return Schedule(text); }).kind() == ErrorKind::invalid_argument);
    }
    CHECK(mentions(error_of([] { return Schedule("0 24 * * *"); }), "hour must be from 0 to 23"));
}

}  // namespace dredge::test
