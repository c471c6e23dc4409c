#include "merge/columnar/orders.hpp"

#include <arrow/extension/uuid.h>

namespace dredge::test {
namespace {

TEST_CASE("text is typed by the base, however it was saved") {
    const Orders orders;
    const Lines expected{R"([2,"007","9.50","2026-01-02"])"};
    CHECK(orders.changed_by("a.csv", "id,zip_code,price,day\n2,007,9.5,2026-01-02\n") == expected);
    CHECK(orders.changed_by("a.CSV", "\xEF\xBB\xBF Day ,\"ID\",price,ZIP_CODE\r\n\r\n2026-01-02, 2 ,\"9.50\",007") ==
          expected);
    CHECK(orders.changed_by("a.tsv", "id\tzip_code\tprice\tday\n2\t007\t9.5\t2026-01-02\n") == expected);
    CHECK(orders.changed_by("a.jsonl", R"({"id": 2, "zip_code": "007", "price": 9.5, "day": "2026-01-02"})") ==
          expected);
    CHECK(orders.changed_by("a.ndjson",
                            "\xEF\xBB\xBF\r\n"
                            R"({"Day": "2026-01-02", "id": "2", "zip_code": "007", "price": "9.50"})"
                            "\r\n\r\n") == expected);
    CHECK(orders.stream({"base.parquet", "a.csv", "a.jsonl"})
              .schema()
              ->Equals(*read_parquet(orders.fs, "base.parquet").schema()));
}

TEST_CASE("an empty CSV field is null, and text stays text") {
    CHECK(
        Orders().changed_by("a.csv", "id,zip_code,price\n2,,NULL\n3,\"\",\"\"\n4,NULL,\n5,\"a,\"\"b\"\"\nc\",\n") ==
        Lines{"[2,null,null,null]", R"([3,"",null,null])", R"([4,"NULL",null,null])", R"([5,"a,\"b\"\nc",null,null])"});
}

TEST_CASE("a file of no changes changes nothing") {
    const Lines untouched{R"([2,"b","2.00","1970-01-01"])"};
    CHECK(Orders().changed_by("a.csv", "id,price\n") == untouched);
    CHECK(Orders().changed_by("a.jsonl", "") == untouched);
}

TEST_CASE("a new column gets the narrowest type that keeps its text") {
    CHECK(Orders().changed_by("a.csv",
                              "id,count,code,phone,long,ratio,flag,at\n2,1,7,+44,1,1,true,2026-01-02T03:04:05Z\n3,-2,"
                              "007,1,18446744073709551617,0.5,false,\n") ==
          Lines{R"([2,null,null,null,1,"7","+44","1",1.0,true,"2026-01-02T03:04:05.000000Z"])",
                R"([3,null,null,null,-2,"007","1","18446744073709551617",0.5,false,null])"});
    CHECK(Orders().changed_by("a.jsonl",
                              R"({"id": 2, "long": 18446744073709551617, "at": "2026-01-02T03:04:05+02:00"})") ==
          Lines{R"([2,null,null,null,"18446744073709551617","2026-01-02T03:04:05+02:00"])"});
}

TEST_CASE("bad text is an error that names the place and the cause") {
    const Orders orders;
    const auto says = [&](const std::string& name, std::string_view text,
                          std::initializer_list<std::string_view> parts) {
        const std::string message = orders.refusal(name, text);
        CAPTURE(message);
        CHECK(std::ranges::all_of(parts, [&](std::string_view part) { return mentions(message, part); }));
    };
    says("a.csv", "", {"empty"});
    says("a.csv", "id, zip_code\n2, a\n", {"a space follows"});
    says("a.csv", "id;price\n2;1\n", {"'id;price'", "delimiter"});
    says("a.csv", "id,price,\n2,1,\n", {"column 3 has no name"});
    says("a.csv", "id,Zip Code\n2,a\n", {"'Zip Code'", "'zip_code'"});
    says("a.csv", "id,price\n2,1\n3\n", {"#3", "2 columns"});
    says("a.csv", "id,day\n2,2026-01-02\n3,01/02/2026\n", {"'day'", "#3", "01/02/2026"});
    says("a.csv", "id,price\n2,1.234\n", {"'price'"});
    says("a.csv", "id,zip_code\n2,\"open\n3,b\n", {"row 2", "never closed"});
    says("a.csv", "id,zip_code\n2,caf\xE9\n", {"not UTF-8"});
    says("a.csv", std::string_view("i\0d\0\n\0", 6), {"not UTF-8"});
    says("a.tsv", "id\tzip_code\n2\t\"5 inch\n3\t12\" pipe\n", {"5 inch", "after its closing quote"});
    says("a.csv", "id,zip_code\n2,\"say \\\"hi\\\"\"\n", {"after its closing quote"});
    says("a.csv", "id,price\xC2\xA0\n2,1\n", {"is named 'price'"});
    says("a.jsonl", "{}", {"line 1", "no fields"});
    says("a.jsonl", "{\"id\": 2}\n\n{\"id\": 3\n{\"id\": 4}\n", {"line 3"});
    says("a.jsonl", "[{\"id\": 2}]", {"line 1", "one whole JSON object"});
    says("a.jsonl", "{\"id\": 2}\n{\"id\": 3000000000}\n", {"line 2", "3000000000"});
    says("a.jsonl", "{\"id\": 2}\n{\"id\": 3, \"day\": \"soon\"}\n", {"line 2", "'day'", "soon"});
    says("a.jsonl", "{\"id\": 2, \"day\": 20000}\n", {"'day'", "numbers"});
    says("a.csv.gz", "", {"uncompressed"});
}

TEST_CASE("in a partial merge, each line changes only the fields that it has") {
    Orders orders;
    const std::string_view sparse = R"({"id": 2, "price": 1, "day": null}
        {"id": 3, "zip_code": "{\"price\": 1}"}

        {"id": 3, "pr\u0069ce": 3}
        {"id": 2})";
    CHECK(orders.changed_by("a.jsonl", sparse) == Lines{"[2,null,null,null]", R"([3,null,"3.00",null])"});
    orders.options.merge.partial = true;
    const Lines patched{R"([2,"b","1.00",null])", R"([3,"{\"price\": 1}","3.00",null])"};
    CHECK(orders.changed_by("a.jsonl", sparse) == patched);
    CHECK(mentions(orders.refusal("a.jsonl", R"({"id": 2}{"id": 3, "price": 1})"), "one whole JSON object"));

    write_file(orders.fs, "a.jsonl", sparse);
    write_file(orders.fs, "b.jsonl", "{\"ID\": 2, \"note\": 1}\n{\"ID\": 1, \"Price\": 7}\n{\"ID\": 3, \"op\": \"D\"}");
    orders.options.merge.deleted_when = {{"op", "D"}};
    for (const std::uint64_t budget : {1U << 20U, 1U}) {
        orders.options.merge.memory_budget_bytes = budget;
        CHECK(sorted_rows_of(orders.stream({"base.parquet", "a.jsonl", "b.jsonl"})) ==
              Lines{R"([1,"a","7.00","1970-01-01",null])", R"([2,"b","1.00",null,1])"});
    }
}

/// The one value of a column of `type`, read as CSV and as JSON, which must agree; or "refused".
std::string read_as(const std::shared_ptr<arrow::DataType>& type, const std::string& text, bool is_number = true) {
    const AnyFs fs(MemoryFs{});
    write_file(fs, "csv", "v\n" + text);
    write_file(fs, "json", "{\"v\": " + (is_number ? text : '"' + text + '"') + "}");
    const RowOptions options{.like = arrow::schema({{"v", type}})};
    const auto outcome = [&](const BatchStream& rows) -> std::string {
        try {
            return rows_of(rows).at(0);
        } catch (const Error& error) {
            CHECK(mentions(error, "'v'"));
            return "refused";
        }
    };
    std::string from_csv = outcome(read_csv(fs, "csv", options));
    CHECK(outcome(read_json_lines(fs, "json", options)) == from_csv);
    return from_csv;
}

TEST_CASE("a value is read exactly, or refused") {
    CHECK(read_as(arrow::decimal128(5, 2), "-999.9900") == R"(["-999.99"])");
    CHECK(read_as(arrow::decimal128(5, 2), "1e2") == R"(["100.00"])");
    CHECK(read_as(arrow::decimal128(2, 2), "0") == R"(["0.00"])");
    CHECK(read_as(arrow::decimal128(2, 2), "0.05") == R"(["0.05"])");
    CHECK(read_as(arrow::decimal128(5, 2), "1000") == "refused");
    CHECK(read_as(arrow::decimal32(9, 2), "25000000") == "refused");
    CHECK(read_as(arrow::decimal128(38, 10), std::string(30, '9')) == "refused");
    CHECK(read_as(arrow::int32(), "5.0") == "[5]");
    CHECK(read_as(arrow::int32(), "5.5") == "refused");
    CHECK(read_as(arrow::int32(), "0xFFFFFFFF", false) == "refused");
    CHECK(read_as(arrow::float32(), "1e50") == "refused");
    CHECK(read_as(arrow::float16(), "70000") == "refused");
    CHECK(read_as(arrow::float32(), "-Infinity", false) == R"(["-Infinity"])");
    const auto millis = arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
    CHECK(read_as(millis, "2026-01-02T03:04:05.120000Z", false) == R"(["2026-01-02T03:04:05.120Z"])");
    CHECK(read_as(millis, "2026-01-02T03:04:05.000100Z", false) == "refused");
    CHECK(read_as(arrow::binary(), "9e107d9d372bb6826bd81d3542a419d6", false) == "refused");
}

TEST_CASE("a type that was guessed takes no later text that it would change") {
    const Orders orders;
    const auto merged = [&](std::string_view base, std::string_view changes) {
        write_file(orders.fs, "base.csv", base);
        write_file(orders.fs, "new.csv", changes);
        return rows_of(orders.stream({"base.csv", "new.csv"}));
    };
    CHECK(merged("id,v\n1.1,a\n1.10,b\n", "id,v\n1.1,c\n") == Lines{R"(["1.1","c"])", R"(["1.10","b"])"});
    CHECK(merged("id,v\n1,10\n", "id,v\n2,10.5\n") == Lines{"[1,10.0]", "[2,10.5]"});
    CHECK(merged("id,v\n1,123456789012345.678\n", "id,v\n") == Lines{R"([1,"123456789012345.678"])"});
    CHECK(merged("id,v\n1,1e400\n", "id,v\n") == Lines{R"([1,"1e400"])"});
    CHECK(mentions(error_of([&] { merged("id,v\n7,a\n", "id,v\n007,b\n"); }), "'007' would not stay itself"));
}

TEST_CASE("text of many blocks is read whole, and its faults are placed") {
    std::string csv = "id,zip_code\n";
    std::string json;
    constexpr int rows = 120'000;
    for (int id = 2; id < rows + 2; ++id) {
        csv += std::to_string(id) + ",\"a line break\r\nand enough text to fill blocks\"\r\n";
        json += R"({"id": )" + std::to_string(id) +
                (id == rows ? R"(, "late": 1.5})"
                              "\n"
                            : R"(, "zip_code": "some text"})"
                              "\n");
    }
    const Orders orders;
    CHECK(orders.changed_by("a.csv", csv).size() == rows);
    CHECK(orders.changed_by("a.jsonl", json).size() == rows);
    CHECK(mentions(orders.refusal("a.csv", csv + "x,y\n"), "#120002"));
    CHECK(mentions(orders.refusal("a.jsonl", json + R"({"id": 1, "late": "x"})"), "line 120001"));
}

TEST_CASE("what is written as JSON Lines reads back") {
    const AnyFs fs(MemoryFs{});
    const auto inner = arrow::struct_(
        {{"at", arrow::timestamp(arrow::TimeUnit::NANO, "UTC")}, {"days", arrow::fixed_size_list(arrow::date32(), 1)}});
    const auto table = table_of(
        {arrow::field("inner", arrow::list(inner)), arrow::field("raw", arrow::binary()),
         arrow::field("big", arrow::uint64()), arrow::field("time", arrow::time32(arrow::TimeUnit::MILLI)),
         arrow::field("f", arrow::float32()), arrow::field("none", arrow::int8())},
        R"([[[[1, [2]], null], "\u0000x", 18446744073709551615, 1500, 0.1, null], [null, null, null, null, null, null]])");
    write_json_lines(fs, "rows", {"rows", table});
    CHECK(read_json_lines(fs, "rows", {.like = table->schema()}).to_table()->Equals(*table));

    const auto numbers = table_of({arrow::field("f", arrow::float64()), arrow::field("half", arrow::float16()),
                                   arrow::field("span", arrow::duration(arrow::TimeUnit::MILLI))},
                                  "[[-Inf, null, 5], [1.5, null, null]]");
    write_json_lines(fs, "numbers", {"numbers", numbers});
    CHECK(read_json_lines(fs, "numbers", {.like = numbers->schema()}).to_table()->Equals(*numbers));

    write_file(fs, "ids", "u\n30313233-3435-3637-3839-6162636465Ff\nMDEyMzQ1Njc4OWFiY2Rl/w==\n");
    const Lines uuids = rows_of(read_csv(fs, "ids", {.like = arrow::schema({{"u", arrow::extension::uuid()}})}));
    CHECK(uuids == Lines(2, R"(["MDEyMzQ1Njc4OWFiY2Rl/w=="])"));
}

}  // namespace
}  // namespace dredge::test
