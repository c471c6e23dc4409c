#include "merge/columnar/orders.hpp"

namespace dredge::test {
namespace {

TEST_CASE("change-capture files mark their deletes, and the marker is not stored") {
    Orders orders;
    orders.options.merge.deleted_when = {{"op", "D"}};
    CHECK(orders.changed_by("a.csv", "op,id,added\nD,2,\nI,3,x\nD,4,\n") == Lines{R"([3,null,null,null,"x"])"});
    CHECK(orders.changed_by("a.jsonl", "") == Lines{R"([2,"b","2.00","1970-01-01"])"});
    CHECK(mentions(orders.refusal("a.csv", "op,id\nd,2\n"), "'op' is 'd', but a delete is marked 'D'"));
    CHECK(mentions(orders.refusal("a.csv", "op,id\n1,2\n"), "'op' is int64"));
    CHECK(mentions(orders.refusal("a.csv", "id\n2\n"), "no marker column 'op'"));

    // Neither an empty file nor one with the marker hides that another has it under the wrong name.
    write_file(orders.fs, "misnamed.csv", "operation,id\nD,2\n");
    write_file(orders.fs, "right.csv", "op,id\nD,1\n");
    write_file(orders.fs, "inserts.csv", "id\n3\n");
    for (const char* other : {"a.jsonl", "right.csv"}) {
        CHECK(mentions(error_of([&] { (void)orders.stream({"base.parquet", other, "misnamed.csv"}); }),
                       "misnamed.csv: there is no marker column 'op'"));
    }
    CHECK(rows_of(orders.stream({"base.parquet", "right.csv", "inserts.csv"})).size() == 2);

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

TEST_CASE("the parts of a folder are ordered by their numbers, and typed together") {
    const Orders orders;
    write_file(orders.fs, "new/month=9/part-0.csv", "id,code\n2,1\n");
    write_file(orders.fs, "new/month=10/part-1.csv", "");
    write_file(orders.fs, "new/month=10/part-9.csv", "id,code\n2,2\n3,A1\n");
    write_file(orders.fs, "new/month=10/part-10.csv", "id,code\n2,3\n");
    const Lines rows = sorted_rows_of(orders.stream({"base.parquet", "new"}));
    CHECK(rows.at(1) == R"([2,null,null,null,"3",10])");
    CHECK(rows.at(2) == R"([3,null,null,null,"A1",10])");

    write_file(orders.fs, "bad/city=%E9/part-0.csv", "id\n2\n");
    CHECK(mentions(error_of([&] { (void)orders.stream({"bad"}); }), "not UTF-8"));
}

TEST_CASE("one partition folder, named by itself, still sets its column") {
    const Orders orders;
    write_file(orders.fs, "run=1/day=2026-01-02/a.csv", "id\n2\n");
    CHECK(rows_of(orders.stream({"base.parquet", "run=1/day=2026-01-02/"})).at(1) == R"([2,null,null,"2026-01-02"])");
}

TEST_CASE("an output may replace an input, but not join the parts of one") {
    const Orders orders;
    write_file(orders.fs, "new/a.csv", "id\n2\n");
    FileMerge merge(orders.options);
    merge.add(orders.fs, "base.parquet").add(orders.fs, "new/");
    merge.require_outside_inputs("base.parquet");
    merge.require_outside_inputs("new.parquet");
    CHECK(error_of([&] { merge.require_outside_inputs("new/out.parquet"); }).kind() == ErrorKind::refused);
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
