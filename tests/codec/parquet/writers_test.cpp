#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

namespace dredge::test {
namespace {

std::shared_ptr<arrow::Table> varied_table() {
    return table_of(
        {arrow::field("text", arrow::utf8()), arrow::field("f", arrow::float32()),
         arrow::field("at", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")), arrow::field("day", arrow::date32()),
         arrow::field("cost", arrow::decimal128(9, 2)), arrow::field("raw", arrow::binary()),
         arrow::field("tags", arrow::map(arrow::utf8(), arrow::list(arrow::int32())))},
        R"([["a\"\\\n\u0001é", 0.1, -1, 1, "1.50", "hi", [["k", [1, null]]]],
                        [null, NaN, 86400000000, null, null, null, []], ["", 3, null, null, null, null, null]])");
}

TEST_CASE("JSON Lines has a form for every value") {
    const AnyFs fs(MemoryFs{});
    CHECK(write_json_lines(fs, "out", {"rows", varied_table()}) == 3);
    CHECK(read_file(fs, "out") ==
          R"({"text":"a\"\\\n\u0001é","f":0.1,"at":"1969-12-31T23:59:59.999999Z","day":"1970-01-02","cost":"1.50",)"
          R"("raw":"aGk=","tags":{"k":[1,null]}})"
          "\n"
          R"({"text":null,"f":"NaN","at":"1970-01-02T00:00:00.000000Z","day":null,"cost":null,"raw":null,"tags":{}})"
          "\n"
          R"({"text":"","f":3.0,"at":null,"day":null,"cost":null,"raw":null,"tags":null})"
          "\n");

    std::string text;
    detail::json_values::append_string(text, "\xC0\x80z\xE2\x82");
    CHECK(text == R"("\ufffd\ufffdz\ufffd\ufffd")");
}

TEST_CASE("Parquet reads back as written, and damage is an error") {
    const AnyFs fs(MemoryFs{});
    CHECK(write_parquet(fs, "out", {"rows", varied_table()}) == 3);
    CHECK(rows_of(read_parquet(fs, "out")) == rows_of({"rows", varied_table()}));

    std::string bytes = read_file(fs, "out");
    bytes[bytes.find("a\"\\")] = 'b';
    write_file(fs, "out", bytes);
    const BatchStream damaged = read_parquet(fs, "out");
    CHECK(error_of([&] { rows_of(damaged); }).path() == "out");
    CHECK(error_of([&] { rows_of(damaged); }).kind() == ErrorKind::corrupt);
    CHECK_FALSE(damaged.to_reader()->ToTable().ok());
    CHECK(error_of([&] { (void)read_parquet(fs, "missing"); }).kind() == ErrorKind::not_found);
}

TEST_CASE("a large file whose read fails at any step is not called damaged, whatever the store throws") {
    const MemoryFs store;
    const auto column = *arrow::MakeArrayFromScalar(arrow::StringScalar(detail::random_hex(6 << 20)), 1);
    write_parquet(store, "in", {"rows", arrow::Table::Make(arrow::schema({{"text", arrow::utf8()}}), {column})});
    const auto read_through = [&](const testing::FaultScript& script) {
        return read_parquet(AnyFs(testing::FaultyFs(store, script)), "in", 1).to_table()->num_rows();
    };
    const testing::FaultScript counted;
    CHECK(read_through(counted) == 1);
    REQUIRE(counted.operations() > 2);
    for (std::uint64_t step = 1; step < counted.operations(); ++step) {
        const testing::FaultScript failing;
        failing.inject(step, testing::Fault::fail);
        CHECK(error_of([&] { read_through(failing); }).kind() == ErrorKind::io);

        const testing::FaultScript throwing;
        throwing.on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
            return throwing.operations() > step ? throw std::runtime_error("timed out") : testing::Fault::none;
        });
        CHECK(error_of([&] { read_through(throwing); }).kind() == ErrorKind::io);
    }
}

TEST_CASE("a write that fails at any step leaves the old file") {
    for (const auto write : {write_parquet<AnyFs>, write_json_lines<AnyFs>}) {
        const MemoryFs store;
        const testing::FaultyFs<MemoryFs> counted(store);
        write(AnyFs(counted), "out", {"rows", varied_table()}, 1);
        write_file(store, "out", "old");
        for (std::uint64_t step = 0; step < counted.script().operations(); ++step) {
            const testing::FaultyFs<MemoryFs> faulty(store);
            faulty.script().inject(step, testing::Fault::fail);
            CHECK(error_of([&] { write(AnyFs(faulty), "out", {"rows", varied_table()}, 1); }).kind() == ErrorKind::io);
        }
        const BatchStream failing("in", varied_table()->schema(),
                                  []() -> detail::Batch { throw Error(ErrorKind::corrupt, "in", "bad"); });
        CHECK(error_of([&] { write(AnyFs(store), "out", failing, 2); }).path() == "in");
        CHECK(read_file(store, "out") == "old");
    }
}

TEST_CASE("a fixed-size list keeps its size in Parquet unless it is null somewhere") {
    const AnyFs fs(MemoryFs{});
    const auto pair = arrow::fixed_size_list(arrow::int32(), 2);
    const arrow::FieldVector fields{arrow::field("full", pair), arrow::field("gaps", pair),
                                    arrow::field("inner", arrow::struct_({{"v", pair}})),
                                    arrow::field("items", arrow::list(pair))};
    const auto table = *arrow::ConcatenateTables({table_of(fields, "[[[1,2],[3,4],[[5,6]],[[7,8]]]]"),
                                                  table_of(fields, "[[[1,2],null,null,null]]"),
                                                  table_of(fields, "[[[1,2],[3,4],[[5,6]],[]]]")});
    write_parquet(fs, "out", {"rows", table});
    const BatchStream read = read_parquet(fs, "out");
    CHECK(read.schema()->field(0)->type()->Equals(pair));
    CHECK(rows_of(read) == rows_of({"rows", table}));
}

TEST_CASE("dictionaries that together outgrow their index read back") {
    const AnyFs fs(MemoryFs{});
    const auto words = [](const std::string& stem) {
        std::string rows = "[[null]";
        for (int i = 0; i < 100; ++i) {
            rows += ",[\"" + stem + std::to_string(i) + "\"]";
        }
        return table_of({arrow::field("word", arrow::dictionary(arrow::int8(), arrow::utf8()))}, rows + "]");
    };
    const auto table = *arrow::ConcatenateTables({words("a"), words("b")});
    write_parquet(fs, "out", {"rows", table});
    CHECK(rows_of(read_parquet(fs, "out")) == rows_of({"rows", table}));
}

TEST_CASE("a batch with other columns than its stream is not written") {
    const AnyFs fs(MemoryFs{});
    const auto left = arrow::field("left", arrow::int64());
    const auto right = arrow::field("right", arrow::int64());
    const BatchStream swapped("in", arrow::schema({left, right}),
                              [rows = stream_of("in", {right, left}, "[[1,2]]")] { return rows.next(); });
    CHECK(error_of([&] { write_parquet(fs, "out", swapped); }).kind() == ErrorKind::invalid_argument);
    CHECK_FALSE(fs.stat("out").has_value());
}

TEST_CASE("a damaged row count never passes for a shorter file") {
    const AnyFs fs(MemoryFs{});
    const auto column = *arrow::MakeArrayFromScalar(arrow::Int64Scalar(1), 37);
    const auto table = arrow::Table::Make(arrow::schema({arrow::field("n", arrow::int64())}), {column});
    write_parquet(fs, "out", {"rows", table});
    const std::string bytes = read_file(fs, "out");
    const std::string count = "\x16\x4A";  // A Thrift field that holds 37.
    int refusals = 0;
    for (auto at = bytes.find(count); at != std::string::npos; at = bytes.find(count, at + 1)) {
        write_file(fs, "out", std::string(bytes).replace(at + 1, 1, 1, '\x40'));
        try {
            const Lines rows = rows_of(read_parquet(fs, "out"));
            CHECK(rows.size() == 37);
        } catch (const Error& error) {
            CHECK(error.kind() == ErrorKind::corrupt);
            ++refusals;
        }
    }
    CHECK(refusals > 0);
}

TEST_CASE("batches of repeated text are sized as decoded") {
    const AnyFs fs(MemoryFs{});
    const auto column = *arrow::MakeArrayFromScalar(arrow::StringScalar(std::string(16384, 'x')), 1500);
    write_parquet(fs, "out",
                  {"rows", arrow::Table::Make(arrow::schema({arrow::field("text", arrow::utf8())}), {column})});
    const auto table = read_parquet(fs, "out").to_table();
    CHECK(table->num_rows() == 1500);
    CHECK(table->column(0)->chunk(0)->length() == 1024);
}

TEST_CASE("a lack of memory or of a feature is not taken for damage") {
    const auto kind = [](const arrow::Status& status) { return error_of([&] { detail::check(status, "in"); }).kind(); };
    CHECK(kind(arrow::Status::OutOfMemory("")) == ErrorKind::limit_exceeded);
    CHECK(kind(arrow::Status::CapacityError("")) == ErrorKind::limit_exceeded);
    CHECK(kind(arrow::Status::NotImplemented("")) == ErrorKind::unsupported);
    CHECK(kind(arrow::Status::Invalid("")) == ErrorKind::corrupt);
    const auto allocate = [] { throw parquet::ParquetStatusException(arrow::Status::OutOfMemory("")); };
    CHECK(error_of([&] { detail::StorageFault().explain("in", allocate); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE("a caller's own exception passes through a write, and never into Arrow") {
    const AnyFs fs(MemoryFs{});
    const BatchStream failing("in", varied_table()->schema(),
                              []() -> detail::Batch { throw std::domain_error("mine"); });
    CHECK_THROWS_AS(write_parquet(fs, "out", failing), std::domain_error);
    CHECK(failing.to_reader()->Next().status().message() == "mine");
}

}  // namespace
}  // namespace dredge::test
