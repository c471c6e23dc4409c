#include <dredge/properties/calendar_file.hpp>
#include <dredge/testing/work_calendar.hpp>

#include "properties/fixtures.hpp"

namespace dredge::properties::test {

TEST_CASE("calendar keywords") {
    const Time now = parse_time("2024-05-31T13:45:10.500Z");  // A Friday.
    const std::map<std::string, std::string> meanings{
        {"now - 1 * HOUR", "2024-05-31T12:45:10.500"},
        {"NOW-3*month", "2024-02-29T13:45:10.500"},
        {"current_minute", "2024-05-31T13:45"},
        {"next_hour", "2024-05-31T14:00"},
        {"yesterday + 2 * day - 1 * hour", "2024-05-31T23:00"},
        {"previous_week", "2024-05-20"},
        {"current_quarter", "2024-04-01"},
        {"next_year", "2025-01-01"},
        {"first_day", "2024-05-01"},
        {"today \u2013 1 * month", "2024-04-30"},
        {"friday", "2024-05-31"},
        {"sat", "2024-05-25"},
        {"1000-01-01T00:00:00.123456789-0130", "1000-01-01T01:30:00.123"}};
    for (const auto& [text, meaning] : meanings) {
        CHECK(format_time(parse_date(text, now)) == format_time(parse_time(meaning)));
    }
    for (const char* bad :
         {"", "now - 1", "working_day", "next_working", "now + 9223372036854775807 * year", "current_"}) {
        CHECK(error_of([&] { return parse_date(bad, now); }).kind() == ErrorKind::invalid_argument);
    }
}

TEST_CASE("a date as people type it is read if it has one meaning, and otherwise the cause is given") {
    for (const char* text : {"2024-01-02", " 2024-01-02\r\n", "2024-01-02 00:00Z", "2024-01-02t00:00:00z",
                             "2024-01-02  02:00 +02:00", "2024-01-01 19:00-05", "2024-01-02\u00a000:00:00 UTC"}) {
        CHECK(format_time(parse_date(text, {})) == "2024-01-02T00:00:00.000Z");
    }
    const std::map<std::string, std::string> causes{
        {"2024-01-02 10:00", "needs a zone"},    {"2024-01-02T10:00:00", "needs a zone"},
        {"2024-01-02 10:00 CST", "only a zone"}, {"2024-01-02 10:00 PM", "only a zone"},
        {"2024-01-02T24:00Z", "time of day"},    {"2024-01-0210:00Z", "time of day"},
        {"01/02/2024", "either order"},          {"1.2.24", "either order"},
        {"2024-02-30", "no such day"},           {"2024-1-2", "yyyy-mm-dd"},
        {"1489104000000", "several meanings"}};
    for (const auto& [text, cause] : causes) {
        CHECK(mentions(error_of([&] { return parse_date(text, {}); }), cause));
    }
}

TEST_CASE("keywords of a work calendar") {
    const Time now = parse_time("2024-06-02T13:00Z");  // A Sunday.
    const WeeklyCalendar own = parse_work_calendar(
        "\xEF\xBB\xBF"
        R"({"country": "X", "data": [
        {"date": "2024-06-01", "type": "Workday"}, {"date": "2024-06-03", "type": "Holiday", "description": "a"},
        {"date": "2024-06-28", "type": "holiday"}, {"date": "2024-06-30", "type": "Workday"}]})",
        "x.json");
    const std::vector<std::array<std::string, 3>> days{
        {"current_working_day", "05-31", "06-01"},        {"previous_working_day", "05-31", "06-01"},
        {"next_working_day", "06-03", "06-04"},           {"first_working_day", "06-03", "06-01"},
        {"last_working_day", "06-28", "06-30"},           {"previous_vacation_day", "06-01", "05-26"},
        {"next_vacation_day", "06-08", "06-03"},          {"first_vacation_day", "06-01", "06-02"},
        {"LAST_VACATION_DAY - 1 * day", "06-29", "06-28"}};
    for (const auto& [keyword, by_week, by_own] : days) {
        CHECK(format_time(parse_date(keyword, now)) == "2024-" + by_week + "T00:00:00.000Z");
        CHECK(format_time(parse_date(keyword, now, AnyWorkCalendar(own))) == "2024-" + by_own + "T00:00:00.000Z");
    }
    CHECK(parse_date("current_working_day", parse_time("2024-06-04T13:00Z")) == parse_time("2024-06-04"));
    CHECK(mentions(error_of([&] { return parse_date("next_working_day", parse_time("2024-12-31"), own); }), "2025"));
    CHECK(mentions(error_of([&] { return parse_date("next_working_day", now, testing::ListedCalendar{}); }), "no day"));

    const std::chrono::year year{2024};
    CHECK(testing::check_work_calendar_laws(own, year).empty());
    CHECK(testing::check_work_calendar_laws(testing::ListedCalendar{{year / 3 / 1}}, year).empty());
    CHECK(testing::check_work_calendar_laws(testing::ListedCalendar{}, year).size() == 1);
}

TEST_CASE("a calendar file may name the weekend, and a wrong one is refused by name") {
    const WeeklyCalendar calendar = parse_work_calendar(R"({"weekend": ["Friday", "sat"]})", "x.json");
    CHECK(parse_date("next_working_day", parse_time("2024-05-30"), calendar) == parse_time("2024-06-02"));
    for (const char* bad :
         {"", "[]", R"({"weekends": []})", R"({"weekend": ["fry"]})", R"({"data": ["2024-01-01"]})",
          R"({"data": [{"date": "01/02/2024", "type": "Holiday"}]})",
          R"({"data": [{"date": "2024-01-01", "type": 1}]})",
          R"({"data": [{"date": "2024-01-01", "type": "Holiday"}, {"date": "2024-01-01", "type": "Workday"}]})"}) {
        const Error error = error_of([&] { return parse_work_calendar(bad, "x.json"); });
        CHECK(error.kind() == ErrorKind::invalid_argument);
        CHECK(error.path() == "x.json");
    }
}

}  // namespace dredge::properties::test
