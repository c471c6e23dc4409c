#include <dredge/table/detail/filter/predicate.hpp>

#include "fixture.hpp"

namespace iceberg_tests {

namespace {

const Schema& filter_schema() {
    static const Metadata metadata = parse_metadata(R"json({"format-version": 1, "location": "/t", "last-updated-ms": 0,
      "schema": {"fields": [
        {"id": 1, "name": "id", "type": "int", "required": true}, {"id": 2, "name": "name", "type": "string"},
        {"id": 3, "name": "date", "type": "date"}, {"id": 4, "name": "ts", "type": "timestamp"},
        {"id": 5, "name": "tz", "type": "timestamptz_ns"}, {"id": 6, "name": "price", "type": "decimal(9, 2)"},
        {"id": 7, "name": "u", "type": "uuid"}, {"id": 8, "name": "x", "type": "float"},
        {"id": 9, "name": "ok", "type": "boolean"}, {"id": 10, "name": "at", "type": "time"},
        {"id": 11, "name": "raw", "type": "fixed[2]"}, {"id": 12, "name": "my \"col\"", "type": "long"},
        {"id": 13, "name": "place", "type": {"type": "struct", "fields": [{"id": 14, "name": "City", "type": "string"}]}},
        {"id": 15, "name": "tags", "type": {"type": "list", "element-id": 16, "element": "string"}},
        {"id": 17, "name": "shape", "type": "geometry(srid:4326)"}]}})json");
    return metadata.schemas[0];
}

std::string shown(const iceberg::detail::Predicate& predicate) {
    using iceberg::detail::Node;
    constexpr std::array ops{"<", ">=", ">", "<=", "in", "!in", "null", "!null", "nan", "!nan", "starts", "!starts"};
    if (predicate.node == Node::test) {
        std::string text =
            filter_schema().column(predicate.subject)->name() + " " + ops.at(static_cast<int>(predicate.op));
        for (const Value& value : predicate.values) {
            text += " " + format_value(predicate.type, value);
        }
        return text;
    }
    Names parts;
    std::ranges::transform(predicate.children, std::back_inserter(parts), shown);
    return (predicate.node == Node::all ? "all(" : "any(") + iceberg::detail::joined(parts, ", ") + ")";
}

std::string bound(const Filter& filter) {
    bool has_computed_part = false;
    return shown(iceberg::detail::bind_filter(filter.expression(), filter_schema(), has_computed_part));
}

}  // namespace

TEST_CASE("SQL is read as people type it") {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"id = 1 or id<>2 AnD NOT id >= -3", "any(id in 1, all(id !in 2, id < -3))"},
        {"WHERE not (id < 1 OR (name) is null) -- a note", "all(id >= 1, name !null)"},
        {"5 < id and 7 >= ID", "all(id > 5, id <= 7)"},
        {"id not between 1 and 2 and id in (3, '1', +2e0)", "all(any(id < 1, id > 2), id in 1 2 3)"},
        {"id > -1.5 and id < 2.5", "all(id > -2, id <= 2)"},
        {"id is null", "any()"},
        {"name = 'it''s'", "name in it's"},
        {"name like 'ab%' or name not like 'c%%'", "any(name starts ab, name !starts c)"},
        {"name like 'a_c%'", "name starts a"},
        {"name not like 'a%c'", "all()"},
        {"name like '5!%%' escape '!'", "name starts 5%"},
        {"name like 'a\\%'", "name starts a"},
        {"name like 'abc'", "name in abc"},
        {"name ilike 'a%'", "name starts "},
        {"date >= DATE '1969-12-31' and date < '2024-02-29 12:00'", "all(date >= 1969-12-31, date <= 2024-02-29)"},
        {"ts = timestamp '1969-12-31 23:59:59.5'", "ts in 1969-12-31T23:59:59.5"},
        {"ts < date '2025-02-01'", "ts < 2025-02-01T00:00:00"},
        {"tz > '2025-01-01T00:00:00.000000001+02:00'", "tz > 2024-12-31T22:00:00.000000001Z"},
        {"at = TIME '18:30'", "at in 18:30:00"},
        {"price in (-.5, 12, '0.10000')", "price in -0.50 0.10 12.00"},
        {"u = 'F79C3E09-677c-4bbd-a479-3f349cb785e7'", "u in f79c3e09-677c-4bbd-a479-3f349cb785e7"},
        {"x is not nan and x > 0.1 and x < 1.5e0", "all(x !nan, x >= 0.1, x < 1.5)"},
        {"ok or not ok or ok is not false", "any(ok in true, ok !in true, any(ok null, ok !in false))"},
        {"raw = x'00Ff'", "raw in 00ff"},
        {R"("my ""col""" = 1 and `place`."City" = 'x' and place.city = 'y')",
         R"(all(my "col" in 1, place.City in x, place.City in y))"},
        {"tags is null or shape is not null", "all()"},
        {"id % 8 = 2 and not lower(name) = 'a' and ts > tz and (id + 1) * 2 > 3 and 1 = 1", "all()"},
        {"false or id = 1", "id in 1"},
    };
    for (const auto& [sql, expected] : cases) {
        CHECK(bound(parse_filter(sql)) == expected);
    }
}

TEST_CASE("filters built in C++ mean the same") {
    const std::chrono::sys_days day = std::chrono::year{2025} / 3 / 1;
    CHECK(bound(column("id").between(1, 2) && !(column("place.city").starts_with("a") || column("ok") == true)) ==
          "all(id >= 1, id <= 2, all(place.City !starts a, ok !in true))");
    CHECK(bound(column("date") >= day && column("ts") < day + 90min) ==
          "all(date >= 2025-03-01, ts < 2025-03-01T01:30:00)");
    CHECK(bound(column("price").in({0.1, "2"}) || column("x").is_nan()) == "any(price in 0.10 2.00, x nan)");
    CHECK(bound(column("id").in({})) == "any()");
    CHECK(bound({}) == "all()");
}

TEST_CASE("a mistake in a filter is pointed at") {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"id = 1 AND prcie > 2", "no column 'prcie'; did you mean 'price'? (at character 12: id = 1 AND >>>prcie > 2)"},
        {"city = 'x'", "did you mean 'place.City'"},
        {"name = Paris", "single quotes"},
        {"id = 'abc'", "'abc' does not fit the int column 'id'"},
        {"id = 1.5", "finer than"},
        {"id = 99999999999999999999", "64 bits"},
        {"price > 1e40", "38 digits"},
        {"name = 5", "single quotes"},
        {"date = '2025-02-30'", "like '2025-03-31'"},
        {"date = 2025-02-01", "a date goes in quotes"},
        {"ts = '2025-02-01 10:00+02:00'", "no zone"},
        {"tz = '9999-01-01'", "does not fit"},
        {"u = '123'", "uuid"},
        {"id = NULL", "IS NULL"},
        {"id is nan", "float or a double"},
        {"id like '1%'", "needs a string"},
        {"tags.element = 'a'", "list or a map"},
        {"shape = 1", "only IS NULL"},
        {"'name' = 'a'", "both sides are constants"},
        {"name = 'a", "never closed"},
        {"id in (1", "found the end"},
        {"id = 1 id = 2", ">>>id = 2"},
        {"id = 1;", "';'"},
        {"", "a column or a value"},
    };
    for (const auto& each : cases) {
        const Error error = error_of([&] { bound(parse_filter(each.first)); });
        INFO(error.message());
        CHECK(error.kind() == ErrorKind::invalid_argument);
        CHECK(mentions(error, each.second));
    }
}

TEST_CASE("a deep filter is refused and a long one is not") {
    CHECK(error_of([] { return parse_filter(std::string(100'000, '(')); }).kind() == ErrorKind::limit_exceeded);
    std::string chain = "id = 0";
    for (int i = 0; i < 5000; ++i) {
        chain += " or id = 1";
    }
    CHECK(bound(parse_filter(chain)).size() > 5000 * 7);
}

TEST_CASE("bucket hashes equal the specification's examples") {
    const auto hash = [](const char* type, const char* text) {
        const Column column{.type = parse_type(type)};
        const Value value = iceberg::detail::convert({.text = text}, column).value;
        return std::get<std::int64_t>(*apply_transform(parse_transform("bucket[2147483647]"), column.type, value));
    };
    constexpr std::int32_t mask = 0x7fffffff;
    CHECK(hash("int", "34") == 2017239379);
    CHECK(hash("string", "iceberg") == 1210000089);
    CHECK(hash("decimal(9,2)", "14.20") == (-500754589 & mask));
    CHECK(hash("date", "2017-11-16") == (-653330422 & mask));
    CHECK(hash("time", "22:31:08") == (-662762989 & mask));
    CHECK(hash("timestamptz", "2017-11-16T14:31:08-08:00") == (-2047944441 & mask));
    CHECK(hash("timestamp_ns", "2017-11-16T22:31:08.000001001") == (-1207196810 & mask));
    CHECK(hash("uuid", "f79c3e09-677c-4bbd-a479-3f349cb785e7") == 1488055340);
}

TEST_CASE("transforms round down, and their values show as people know them") {
    const auto of = [](const char* transform, const char* type, const Value& value) {
        PartitionField field{.transform = parse_transform(transform)};
        field.type = result_type(field.transform, parse_type(type));
        return format_value(field, *apply_transform(field.transform, parse_type(type), value));
    };
    const Value minus_one = std::int64_t{-1};
    CHECK(of("year", "timestamp", minus_one) == "1969");
    CHECK(of("month", "date", minus_one) == "1969-12");
    CHECK(of("day", "timestamp_ns", minus_one) == "1969-12-31");
    CHECK(of("hour", "timestamptz", minus_one) == "1969-12-31-23");
    CHECK(of("truncate[10]", "int", minus_one) == "-10");
    CHECK(of("truncate[50]", "decimal(9,2)", Decimal{1065}) == "10.50");
    CHECK(of("truncate[2]", "string", std::string("é•x")) == "é•");
    CHECK(of("void", "int", minus_one) == "null");
    CHECK(parse_transform("bucket[0]").kind == Transform::Kind::unknown);
}

}  // namespace iceberg_tests
