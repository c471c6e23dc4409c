#include <dredge/core/time.hpp>
#include <dredge/testing/clock_laws.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("parse_time reads ISO dates and times, in UTC unless told otherwise") {
    for (const char* text : {"2025-03-31T18:00:00Z", "2025-03-31 18:00", "2025-03-31T20:00:00+02:00",
                             "2025-03-31t12:30:00.0004-0530", "2025-03-31 18:00:00 UTC"}) {
        CAPTURE(text);
        CHECK(format_time(parse_time(text)) == "2025-03-31T18:00:00.000Z");
    }
    CHECK(parse_time("1970-01-02") == Time{std::chrono::days{1}});
    CHECK(format_time(Time{Duration{-1}}) == "1969-12-31T23:59:59.999Z");
    CHECK(format_time(Time::min()) == "0000-01-01T00:00:00.000Z");
}

TEST_CASE("parse_time refuses ambiguous and impossible times") {
    for (const char* text : {"", "01/02/2024", "2025-02-30", "2025-3-1", "1700000000", "2025-03-31T24:00",
                             "2025-03-31T18:00 CET", "2025-03-31x"}) {
        CAPTURE(text);
        CHECK(error_of([&] { return parse_time(text); }).kind() == ErrorKind::invalid_argument);
    }
}

TEST_CASE("both clocks obey the clock laws, and a drifting one does not") {
    CHECK(testing::check_clock_laws(SystemClock{}).empty());
    CHECK(testing::check_clock_laws(ManualClock{}).empty());

    struct Drifting {
        mutable Time time{};
        [[nodiscard]] Time now() const { return time += std::chrono::hours{1}; }
    };
    CHECK_FALSE(testing::check_clock_laws(Drifting{}).empty());
}

TEST_CASE("copies of a manual clock move together") {
    const ManualClock clock;
    ManualClock(clock).advance(Duration{5});
    CHECK(clock.now() == Time{Duration{5}});
}

TEST_CASE("time_before does not wrap") { CHECK(time_before(Time{Duration{-5}}, Duration::max()) == Time::min()); }

}  // namespace dredge::test
