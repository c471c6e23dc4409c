#include <dredge/codec/avro.hpp>
#include <dredge/testing/avro_writer.hpp>

#include "support/support.hpp"

#include <limits>
#include <random>

namespace avro_tests {

using namespace dredge;
using test::error_of;
using test::mentions;
using testing::AvroDatum;

constexpr std::string_view every_kind = R"({"type": "record", "name": "Row", "namespace": "shop", "fields": [
    {"name": "id", "type": "long", "field-id": 7, "aliases": ["key"]},
    {"name": "day", "type": ["null", {"type": "int", "logicalType": "date"}], "default": null},
    {"name": "price", "type": {"type": "fixed", "name": "Price", "size": 3,
                               "logicalType": "decimal", "precision": 6, "scale": 2}},
    {"name": "cost", "type": "shop.Price"},
    {"name": "colour", "type": {"type": "enum", "name": "other.Colour", "symbols": ["red", "green"]}, "default": "red"},
    {"name": "tags", "type": {"type": "map", "values": {"type": "array", "items": "string"}}},
    {"name": "flag", "type": "boolean"}, {"name": "low", "type": "float"}, {"name": "high", "type": "double"},
    {"name": "next", "type": ["Row", "null"]}]})";

std::string row(std::int64_t id) {
    AvroDatum datum;
    datum.add_long(id).add_long(1).add_long(-3).add_fixed("abcdef").add_long(1);
    // The array's block has a negative count, and so a size.
    datum.add_long(1).add_bytes("k").add_long(-2).add_long(4).add_bytes("x").add_bytes("y").add_long(0).add_long(0);
    return datum.add_boolean(true).add_float(1.5F).add_double(-2.5).add_long(1).bytes;
}

std::string file_of_rows(const std::string& codec, std::int64_t count, std::size_t block_records) {
    std::vector<std::string> rows;
    rows.reserve(count);
    for (std::int64_t id = 0; id < count; ++id) {
        rows.push_back(row(id));
    }
    return testing::avro_file(every_kind, rows, {.codec = codec, .block_records = block_records});
}

std::vector<std::int64_t> ids_in(std::string_view bytes) {
    const avro::Container file(bytes, "rows.avro");
    const avro::Schema schema = file.parse_schema();
    std::vector<std::int64_t> ids;
    file.for_each_record([&](avro::Cursor& cursor) {
        ids.push_back(avro::Cursor(cursor).read_long());
        cursor.skip(schema.root());
    });
    return ids;
}

TEST_CASE("an Avro schema gives its names, unions, logical types and ids") {
    const avro::Schema schema(every_kind);
    const avro::Type& root = schema.root();
    CHECK(root.name == "shop.Row");
    CHECK(root.field_with_id(7) == root.field("id"));
    CHECK(root.field("absent") == nullptr);
    CHECK(root.field("day")->type->without_null().logical_type == "date");
    CHECK(root.field("colour")->type->name == "other.Colour");
    CHECK(root.field("cost")->type == root.field("price")->type);
    CHECK(root.field("cost")->type->scale == 2);
    CHECK(&root.field("next")->type->without_null() == &root);
}

TEST_CASE("a bad Avro schema is an error that names the file") {
    for (const char* text :
         {"", "7", "\"Unknown\"", "[[]]", R"({"type": "array"})", R"({"type": "fixed", "name": "f"})",
          R"({"type": "record", "name": "r", "fields": [3]})", R"({"type": 3})"}) {
        const Error error = error_of([&] { return avro::Schema(text, "bad.avro"); });
        CHECK(error.kind() == ErrorKind::corrupt);
        CHECK(error.path() == "bad.avro");
    }
    CHECK(error_of([] { return avro::Schema(std::string(100'000, '[')); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE("the cursor decodes the specification's numbers, and the extremes") {
    avro::Cursor cursor(
        std::string_view("\x00\x01\x02\x7f\x80\x01\x06"
                         "foo",
                         10));
    for (const std::int64_t expected : {0, -1, 1, -64, 64}) {
        CHECK(cursor.read_long() == expected);
    }
    CHECK(cursor.read_bytes() == "foo");
    for (const auto value : {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()}) {
        const std::string bytes = AvroDatum{}.add_long(value).bytes;
        CHECK(avro::Cursor(bytes).read_long() == value);
        CHECK(mentions(error_of([&] { avro::Cursor(bytes).read_int(); }), "32 bits"));
    }
    const std::string endless(11, '\xff');
    CHECK(mentions(error_of([&] { avro::Cursor(endless).read_long(); }), "64 bits"));
    CHECK(error_of([] { avro::Cursor("\x01x").read_bytes(); }).kind() == ErrorKind::corrupt);
}

TEST_CASE("containers read alike in every codec and block size") {
    for (const std::string codec : {"null", "deflate", "snappy", "zstandard"}) {
        for (const std::size_t block_records : {1, 5000}) {
            const auto ids = ids_in(file_of_rows(codec, block_records == 1 ? 20 : 5000, block_records));
            REQUIRE(ids.size() == (block_records == 1 ? 20 : 5000));
            CHECK(ids.back() == std::ssize(ids) - 1);
        }
    }
    CHECK(error_of([] { ids_in(file_of_rows("bzip2", 1, 1)); }).kind() == ErrorKind::unsupported);
}

TEST_CASE("a container cut inside a block or its header is an error") {
    for (const std::string codec : {"null", "deflate", "snappy", "zstandard"}) {
        const std::string whole = file_of_rows(codec, 3, 3);
        const std::size_t header = file_of_rows(codec, 0, 3).size();
        for (std::size_t size = 0; size < whole.size(); size += size < header - 30 ? 37 : 1) {
            if (size != header) {
                CHECK(error_of([&] { ids_in(whole.substr(0, size)); }).path() == "rows.avro");
            }
        }
    }
}

TEST_CASE("damage to a container never crashes the reader, and snappy always notices it") {
    std::mt19937 random(5);
    for (const std::string codec : {"null", "deflate", "snappy", "zstandard"}) {
        const std::string whole = file_of_rows(codec, 30, 10);
        const std::size_t header = file_of_rows(codec, 0, 10).size();
        for (int round = 0; round < 150; ++round) {
            std::string damaged = whole;
            damaged[header + (random() % (whole.size() - header))] = static_cast<char>(random());
            try {
                const auto ids = ids_in(damaged);
                CHECK((codec != "snappy" || ids == ids_in(whole)));
            } catch (const Error& error) {
                CHECK(error.path() == "rows.avro");
            }
        }
    }
}

TEST_CASE("endless counts, endless nesting and decompression bombs are refused") {
    const avro::Schema nulls(R"({"type": "array", "items": "null"})");
    const std::string many = AvroDatum{}.add_long(std::int64_t{1} << 60).add_long(0).bytes;
    avro::Cursor skipping(many);
    skipping.skip(nulls.root());
    CHECK(skipping.remaining() == 0);
    CHECK(error_of([&] { avro::Cursor(many).read_items([] {}); }).kind() == ErrorKind::corrupt);

    const avro::Schema itself(R"({"type": "record", "name": "R", "fields": [{"name": "r", "type": "R"}]})");
    CHECK(error_of([&] { avro::Cursor("").skip(itself.root()); }).kind() == ErrorKind::limit_exceeded);

    const std::string zeros(1 << 20, '\0');
    dredge::detail::Decompressor small("bomb", 100'000);
    const auto packed = [&](const char* codec) { return dredge::detail::compress_avro_block(zeros, codec); };
    CHECK(error_of([&] { small.deflate(packed("deflate")); }).kind() == ErrorKind::limit_exceeded);
    CHECK(error_of([&] { small.snappy(packed("snappy")); }).kind() == ErrorKind::limit_exceeded);
    CHECK(error_of([&] { small.zstandard(packed("zstandard")); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE("skipping numbers and pairs ends where reading them does") {
    std::mt19937_64 random(1);
    for (std::uint64_t count = 0; count < 200; ++count) {
        AvroDatum numbers;
        AvroDatum pairs;
        for (std::uint64_t i = 0; i < count; ++i) {
            numbers.add_long(static_cast<std::int64_t>(random()) >> (random() % 64));
            pairs.add_long(static_cast<std::int64_t>(random() % 80)).add_bytes(std::string(random() % 80, '\x81'));
        }
        const std::string tail(random() % 12, '\1');
        avro::Cursor over_numbers(numbers.add_fixed(tail).bytes);
        avro::Cursor over_pairs(pairs.add_fixed(tail).bytes);
        over_numbers.skip_longs(count);
        over_pairs.skip_numbered_bytes(count);
        CHECK((over_numbers.rest() == tail && over_pairs.rest() == tail));
        CHECK(error_of([&] { over_numbers.skip_longs(tail.size() + 1); }).kind() == ErrorKind::corrupt);
    }
}

TEST_CASE("a writer's file reads back in each codec, with its metadata") {
    for (const char* codec : {"null", "deflate", "snappy", "zstandard"}) {
        avro::Writer writer(every_kind, {.codec = codec, .block_bytes = 100, .metadata = {{"content", "data"}}});
        std::vector<std::int64_t> ids{INT64_MIN, -1, 0, 63, 64, INT64_MAX};
        std::ranges::for_each(ids, [&](std::int64_t id) { writer.add(row(id)); });
        const std::string bytes = std::move(writer).finish();
        CHECK(ids_in(bytes) == ids);
        CHECK(avro::Container(bytes, "").metadata("content") == "data");
    }
}

TEST_CASE("a writer refuses a record that does not fit its schema, and stays whole") {
    avro::Writer writer(every_kind);
    for (const std::string& wrong : {row(1) + "x", row(1).substr(0, 9), std::string()}) {
        CHECK(error_of([&] { writer.add(wrong); }).kind() == ErrorKind::invalid_argument);
    }
    writer.add(row(5));
    CHECK(ids_in(std::move(writer).finish()) == std::vector<std::int64_t>{5});
    CHECK(error_of([] { return avro::Writer(every_kind, {.codec = "xz"}); }).kind() == ErrorKind::unsupported);
}

}  // namespace avro_tests
