#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/merge/files.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

#include <arrow/extension/uuid.h>

namespace dredge::test {
namespace {

/// A base of two rows, and text files that change it.
struct Orders {
    AnyFs fs{MemoryFs{}};
    FileMergeOptions options{.merge = {.key = {"id"}}};

    Orders() {
        const arrow::FieldVector fields{
            arrow::field("id", arrow::int32(), false), arrow::field("zip_code", arrow::utf8()),
            arrow::field("price", arrow::decimal128(6, 2)), arrow::field("day", arrow::date32())};
        write_parquet(fs, "base.parquet", stream_of("base", fields, R"([[1, "a", "1.00", 0], [2, "b", "2.00", 0]])"));
    }

    [[nodiscard]] BatchStream stream(const Lines& paths) const {
        FileMerge merge(options);
        for (const std::string& path : paths) {
            merge.add(fs, path);
        }
        return merge.rows(Merger<CommitTime>{});
    }

    /// The rows after the first, which no test changes.
    [[nodiscard]] Lines changed_by(const std::string& name, std::string_view text) const {
        write_file(fs, name, text);
        Lines rows = rows_of(stream({"base.parquet", name}));
        rows.erase(rows.begin());
        return rows;
    }

    [[nodiscard]] std::string refusal(const std::string& name, std::string_view text) const {
        const Error error = error_of([&] { (void)changed_by(name, text); });
        CHECK(error.path() == name);
        return error.message();
    }
};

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
    says("a.jsonl", "{\"id\": 2}\n\n{\"id\": 3\n{\"id\": 4}\n", {"line 3"});
    says("a.jsonl", "[{\"id\": 2}]", {"line 1", "one whole JSON object"});
    says("a.jsonl", "{\"id\": 2}\n{\"id\": 3000000000}\n", {"line 2", "3000000000"});
    says("a.jsonl", "{\"id\": 2}\n{\"id\": 3, \"day\": \"soon\"}\n", {"line 2", "'day'", "soon"});
    says("a.jsonl", "{\"id\": 2, \"day\": 20000}\n", {"'day'", "numbers"});
    says("a.csv.gz", "", {"uncompressed"});
}

TEST_CASE("a line that lacks a field is refused where that must not mean null") {
    Orders orders;
    const std::string_view sparse = "{\"id\": 2, \"price\": 1}\n{\"id\": 3, \"zip_code\": \"{\\\"price\\\": 1}\"}\n";
    CHECK(orders.changed_by("a.jsonl", sparse).size() == 2);
    orders.options.merge.partial = true;
    CHECK(mentions(orders.refusal("a.jsonl", sparse), "line 2"));
    CHECK(orders.changed_by("a.jsonl", "{\"id\": 2, \"price\": null}") == Lines{R"([2,"b",null,"1970-01-01"])"});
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

    write_file(fs, "ids", "u\n30313233-3435-3637-3839-6162636465Ff\nMDEyMzQ1Njc4OWFiY2Rl/w==\n");
    const Lines uuids = rows_of(read_csv(fs, "ids", {.like = arrow::schema({{"u", arrow::extension::uuid()}})}));
    CHECK(uuids == Lines(2, R"(["MDEyMzQ1Njc4OWFiY2Rl/w=="])"));
}

TEST_CASE("change-capture files mark their deletes, and the marker is not stored") {
    Orders orders;
    orders.options.merge.deleted_when = {{"op", "D"}};
    CHECK(orders.changed_by("a.csv", "op,id,added\nD,2,\nI,3,x\nD,4,\n") == Lines{R"([3,null,null,null,"x"])"});
    CHECK(orders.changed_by("a.jsonl", "") == Lines{R"([2,"b","2.00","1970-01-01"])"});
    CHECK(mentions(orders.refusal("a.csv", "op,id\nd,2\n"), "'op' is 'd', but a delete is marked 'D'"));
    CHECK(mentions(orders.refusal("a.csv", "op,id\n1,2\n"), "'op' is int64"));
    CHECK(mentions(orders.refusal("a.csv", "id\n2\n"), "no marker column 'op'"));
    orders.options.merge.deleted_when = {{"op", "1"}, {"op", "3"}};
    CHECK(orders.changed_by("a.jsonl", "{\"id\": 2, \"op\": 3}\n").empty());
}

TEST_CASE("a folder of parts is one input, whose partition folders are columns") {
    const Orders orders;
    const auto put = [&](const std::string& path, const std::string& rows) {
        write_parquet(orders.fs, path, stream_of(path, {arrow::field("id", arrow::int32())}, rows));
    };
    put("base/year=2026/city=a%2Fb/000000_0", "[[1], [2]]");
    put("base/year=__HIVE_DEFAULT_PARTITION__/city=007/part-0.parquet", "[[3]]");
    put("base/_temporary/0/part-0.parquet", "[[9]]");
    write_file(orders.fs, "base/_SUCCESS", "");
    write_file(orders.fs, "base/year=2026/city=a%2Fb/.000000_0.crc", "");
    write_file(orders.fs, "new/city=12/1.csv", "id,year\n2,1\n");
    write_file(orders.fs, "new/city=12/2.jsonl", R"({"id": 2, "year": 2})");
    CHECK(rows_of(orders.stream({"base/", "new"})) == Lines{R"([1,2026,"a/b"])", R"([2,2,"12"])", R"([3,null,"007"])"});

    const auto refusal = [&](const std::string& folder) { return error_of([&] { (void)orders.stream({folder}); }); };
    CHECK(refusal("nothing").kind() == ErrorKind::not_found);
    put("new/stray.parquet", "[[4]]");
    CHECK(mentions(refusal("new"), "partition folders"));
    write_file(orders.fs, "base/_delta_log/00000000000000000000.json", "{}");
    CHECK(refusal("base").kind() == ErrorKind::refused);
    CHECK(refusal("base/year=2026").kind() == ErrorKind::refused);
}

TEST_CASE("progress reaches the size of the inputs, and a stop ends the merge") {
    Orders orders;
    std::vector<std::pair<std::size_t, std::size_t>> reports;
    orders.options.progress = [&](std::size_t done, std::size_t total) { reports.emplace_back(done, total); };
    (void)orders.changed_by("a.csv", "id\n2\n");
    const std::size_t bytes = orders.fs.stat("base.parquet")->bytes + 5;
    CHECK(reports == decltype(reports){{5, bytes}, {bytes, bytes}});

    std::stop_source source;
    source.request_stop();
    orders.options.stop = source.get_token();
    CHECK(error_of([&] { (void)orders.changed_by("a.csv", "id\n2\n"); }).kind() == ErrorKind::cancelled);
}

}  // namespace
}  // namespace dredge::test
