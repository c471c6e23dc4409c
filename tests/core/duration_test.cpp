#include <dredge/core/duration.hpp>

#include "support/support.hpp"

#include <random>

namespace dredge::test {

using namespace std::chrono_literals;

TEST_CASE("parse_duration reads durations as people type them") {
    for (const char* text : {"30d", "30D", "30 days", " 30 DAYS\r\n", "interval 30 days", "INTERVAL 4 weeks 2 day",
                             "P30D", "p4w2d", "720h", "29d24h", "4 weeks, 2 days"}) {
        CAPTURE(text);
        CHECK(parse_duration(text) == std::chrono::days{30});
    }
    CHECK(parse_duration("0s") == 0s);
    CHECK(parse_duration("1.5h") == 90min);
    CHECK(parse_duration("P1DT2H3M4.5S") == 26h + 3min + 4500ms);
    CHECK(parse_duration("5m") == 5min);
    CHECK(parse_duration("5MS") == 5ms);
    CHECK(parse_duration("1 microsecond") == 1ms);
}

TEST_CASE("parse_duration refuses what is unclear, and says why") {
    const std::vector<std::pair<const char*, const char*>> cases{{"30", "needs a unit"},
                                                                 {"", "expected a number"},
                                                                 {"days", "expected a number"},
                                                                 {"1 month", "no fixed length"},
                                                                 {"P1M", "no fixed length"},
                                                                 {"1y", "no fixed length"},
                                                                 {"3M", "minutes or months"},
                                                                 {"-1d", "negative"},
                                                                 {"1 fortnight", "unknown unit"},
                                                                 {"1,5h", "needs a unit"},
                                                                 {"P", "expected a number"},
                                                                 {"30d 5", "needs a unit"},
                                                                 {"99999999999999999999d", "too long"},
                                                                 {"9999999999999 weeks", "too long"}};
    for (const auto& entry : cases) {
        CAPTURE(entry.first);
        const Error error = error_of([&] { return parse_duration(entry.first); });
        CHECK(error.kind() == ErrorKind::invalid_argument);
        CHECK(mentions(error, entry.second));
    }
}

TEST_CASE("the longest duration that is accepted still reads back once it is rounded up") {
    const Duration longest = parse_duration("9223372036854775000 microseconds");
    CHECK(parse_duration(format_duration(longest)) == longest);
    CHECK(mentions(error_of([] { return parse_duration("9223372036854775001 microseconds"); }), "too long"));
}

TEST_CASE("format_duration round-trips") {
    CHECK(format_duration(36h) == "1 day 12 hours");
    CHECK(format_duration(0s) == "0 seconds");
    std::mt19937_64 random(1);
    for (int i = 0; i < 500; ++i) {
        const Duration duration{random() >> (14 + random() % 50)};
        CHECK(parse_duration(format_duration(duration)) == duration);
    }
}

}  // namespace dredge::test
