#include <dredge/testing/faulty_fs.hpp>

#include "hudi/fixture.hpp"
#include "merge/records.hpp"

namespace dredge::test {
namespace {

using testing::AvroDatum;

const auto key_column = arrow::field("_hoodie_record_key", arrow::utf8());
const std::string by_commit_time = "hoodie.record.merge.mode=COMMIT_TIME_ORDERING\n";

TEST_CASE("late updates and deletes lose by event time, and win by commit time") {
    for (const int version : hudi_versions) {
        for (const bool is_event_time : {true, false}) {
            HudiFixture hudi(version, is_event_time ? "" : by_commit_time);
            hudi.table.base(1, {{"a", 10, "base"}, {"b", 10, "base"}, {"c", 10, "base"}, {"d", 10, "base"}}).commit(1);
            hudi.table.log(2, avro_block(2, {{"a", 9, "late"}, {"b", 20, "newer"}})).commit(2);
            hudi.table.log(3, delete_block(3, {{"c", ordering_value(3, 9)}, {"d", ordering_value(3, 20)}})).commit(3);
            hudi.table.log(4, parquet_block(4, hudi_columns(4, {{"b", 15, "late"}, {"d", 15, "late"}}))).commit(4);
            CHECK(hudi.names() == (is_event_time ? "a=base b=newer c=base" : "a=late b=late d=late"));
        }
    }
}

TEST_CASE("a delete of null, int 0 or another type is unconditional (hudi-rs#660, #1259, hudi#12971)") {
    HudiFixture hudi;
    hudi.table.base(1, {{"null", 5}, {"long", 5}, {"zero", 5}, {"int", 5}, {"text", 5}, {"long zero", 5, "stays"}})
        .commit(1);
    const std::string deletes = delete_block(2, {{"null", ""},
                                                 {"long", ordering_value(3, 9)},
                                                 {"zero", ordering_value(2, 0)},
                                                 {"int", ordering_value(2, 1)},
                                                 {"text", AvroDatum().add_long(7).add_bytes("1").bytes},
                                                 {"long zero", ordering_value(3, 0)},
                                                 {"back", ordering_value(2, 0)}});
    hudi.table.log(2, avro_block(2, {{"back", 9}}) + deletes + avro_block(2, {{"back", 1, "again"}})).commit(2);
    CHECK(hudi.names() == "back=again long zero=stays");
}

TEST_CASE("a delete competes in the type of its ordering column") {
    struct Case {
        std::string avro;
        std::shared_ptr<arrow::DataType> type;
        std::string stored;
        std::string lower;
        std::string higher;
    };
    const auto text = [](int branch, const std::string& value) {
        return AvroDatum().add_long(branch).add_bytes(value).bytes;
    };
    const std::string micros = R"({"type":"long","logicalType":"timestamp-micros"})";
    const std::vector<Case> cases{
        {R"("string")", arrow::utf8(), R"("m")", text(7, "a"), text(7, "z")},
        {R"("int")", arrow::int32(), "5", ordering_value(2, 4), ordering_value(2, 0)},
        {R"({"type":"int","logicalType":"date"})", arrow::date32(), "5", ordering_value(8, 4), ordering_value(2, 6)},
        {micros, arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), "5", ordering_value(3, 4), ordering_value(11, 6)},
        {R"({"type":"bytes","logicalType":"decimal","precision":9,"scale":2})", arrow::decimal128(9, 2), R"("1.50")",
         text(9, big_endian(1'490'000'000'000'000, 8)), text(9, big_endian(1'510'000'000'000'000, 8))}};
    for (const Case& each : cases) {
        CAPTURE(each.avro);
        HudiFixture hudi;
        hudi.table.schema = hudi_schema(hudi_field("ts", each.avro));
        const auto rows = table_of({key_column, arrow::field("ts", each.type)},
                                   R"([["a",)" + each.stored + R"(],["b",)" + each.stored + "]]");
        hudi.table.base_bytes(1, parquet_bytes(rows))
            .commit(1)
            .log(2, delete_block(2, {{"a", each.lower}, {"b", each.higher}}))
            .commit(2);
        CHECK(hudi.rows({.columns = {"_hoodie_record_key"}}) == Lines{R"(["a"])"});
    }
}

TEST_CASE("there may be several ordering fields, inside a struct too") {
    HudiFixture hudi(9, "hoodie.table.ordering.fields=at.day,ts\n");
    hudi.table.schema =
        hudi_schema(hudi_field("at", R"({"type":"record","name":"at","fields":[{"name":"day","type":"int"}]})") + "," +
                    hudi_field("ts", R"("long")"));
    const arrow::FieldVector fields{key_column, arrow::field("at", arrow::struct_({{"day", arrow::int32()}})),
                                    arrow::field("ts", arrow::int64())};
    const auto both = [](int day, int ts) {
        return ordering_value(12, 1) + AvroDatum().add_long(2).bytes + ordering_value(2, day) + ordering_value(3, ts) +
               '\0';
    };
    hudi.table.base_bytes(1, parquet_bytes(table_of(fields, R"([["a",[2],5],["b",[2],5],["c",[2],5],["d",[2],5]])")))
        .commit(1);
    hudi.table
        .log(2, parquet_block(2, table_of(fields, R"([["a",[1],9],["b",[2],6]])")) +
                    delete_block(2, {{"c", both(2, 4)}, {"d", both(3, 0)}}))
        .commit(2);
    CHECK(hudi.rows({.columns = {"_hoodie_record_key", "ts"}}) == Lines{R"(["a",5])", R"(["b",6])", R"(["c",5])"});
}

TEST_CASE("rows marked as deletes count even when the marker is not projected") {
    HudiFixture hudi(9, by_commit_time +
                            "hoodie.record.merge.property.hoodie.payload.delete.field=name\n"
                            "hoodie.record.merge.property.hoodie.payload.delete.marker=gone\n");
    hudi.table.schema = hudi_schema(hudi_row_fields() + "," + hudi_field("_hoodie_is_deleted", R"("boolean")"));
    const auto marks = table_of({key_column, arrow::field("_hoodie_is_deleted", arrow::boolean()),
                                 arrow::field("_hoodie_operation", arrow::utf8())},
                                R"([["b",true,null],["c",false,"D"]])");
    hudi.table.base(1, {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}}).commit(1);
    hudi.table.log(2, avro_block(2, {{"a", 1, "gone"}}) + parquet_block(2, marks)).commit(2);
    CHECK(hudi.rows({.columns = {"id"}}) == Lines{R"(["d"])"});
}

TEST_CASE("a partial block changes only its columns, before and after a compaction (hudi#12388, #19712)") {
    HudiFixture hudi;
    const std::string fields = hudi_field("price", R"("double")") + "," + hudi_field("ts", R"("long")");
    const auto priced = [](double price, int ts) {
        return AvroDatum().add_long(1).add_double(price).add_long(1).add_long(ts).bytes;
    };
    hudi.table.base(1, {{"a", 1, "apple", 10}, {"b", 5, "bean", 10}}).commit(1);
    hudi.table.log(2, avro_block(2, fields, {{"a", priced(12, 2)}, {"b", priced(12, 2)}}, {{7, "true"}})).commit(2);
    const hudi::ReadOptions options{.columns = {"name", "price", "ts"}};
    const Lines expected{R"(["apple",12.0,2])", R"(["bean",10.0,5])"};
    CHECK(hudi.rows(options) == expected);
    hudi.table.base_bytes(3, parquet_bytes(hudi::read(hudi.fs, hudi.open()).to_table())).commit(3, "commit");
    CHECK(hudi.rows(options) == expected);
}

TEST_CASE("an incoming null ordering value names the log, the field and the key (hudi#19636, #18060)") {
    HudiFixture hudi;
    hudi.table.base(1, {{"a", std::nullopt, "null"}}).commit(1).log(2, avro_block(2, {{"a", 5, "five"}})).commit(2);
    CHECK(hudi.names() == "a=five");
    hudi.table.log(3, avro_block(3, {{"a", std::nullopt}})).commit(3);
    CHECK(hudi.failure().path() == hudi.table.last_file());
    CHECK(mentions(hudi.failure(), R"(_hoodie_record_key="a"', the ordering field 'ts' is null)"));
}

TEST_CASE("a custom strategy is read with the user's policy (hudi#8579)") {
    HudiFixture hudi(6, "hoodie.compaction.payload.class=org.apache.hudi.common.model.PartialUpdateAvroPayload\n");
    const auto only_time = table_of({key_column, arrow::field("ts", arrow::int64())}, R"([["a",1001]])");
    hudi.table.base(1, {{"a", 1000, "", 10}})
        .commit(1)
        .log(2, avro_block(2, {{"a", 999, "", 11}}) + parquet_block(2, only_time))
        .commit(2);
    CHECK(mentions(hudi.failure(), "PartialUpdateAvroPayload"));
    CHECK(rows_of(hudi::read(hudi.fs, hudi.open(), Merger<FillNulls>{}, {.columns = {"price"}})) == Lines{"[11.0]"});
    CHECK(hudi.rows({.columns = {"price"}, .read_optimized = true}) == Lines{"[10.0]"});
}

TEST_CASE("without meta columns, keys come from the key fields") {
    const arrow::FieldVector fields{arrow::field("id", arrow::utf8()), arrow::field("ts", arrow::int64()),
                                    arrow::field("name", arrow::utf8())};
    for (const bool is_composite : {false, true}) {
        HudiFixture hudi(8, std::string("hoodie.populate.meta.fields=false\n") +
                                (is_composite ? "hoodie.table.recordkey.fields=id,ts\n" : ""));
        hudi.table.base_bytes(1, parquet_bytes(table_of(fields, R"([["a",1,"old"],["b",1,"old"],["c",1,"old"]])")))
            .commit(1);
        hudi.table
            .log(2, parquet_block(2, table_of(fields, R"([["a",1,"new"]])")) +
                        delete_block(2, {{is_composite ? "id:b,ts:1" : "b", ""}}))
            .commit(2);
        CHECK(hudi.names() == "a=new c=old");
    }
}

TEST_CASE("whether there are meta columns is read as Hudi reads it") {
    const auto has_them = [](const std::string& value) {
        HudiFixture hudi(8, "hoodie.populate.meta.fields=" + value + "\n");
        return hudi.open().config.populates_meta_fields;
    };
    CHECK(has_them("TRUE"));
    CHECK_FALSE(has_them("False"));
    CHECK_FALSE(has_them("yes"));
}

TEST_CASE("older files are brought to the latest schema") {
    HudiFixture hudi(8, by_commit_time);
    const auto list_of = [](const std::string& fields) {
        return R"({"type":"array","items":{"type":"record","name":"item","fields":[)" + fields + "]}}";
    };
    const std::string old_fields = hudi_field("n", R"("int")") + "," + hudi_field("f", R"("float")") + "," +
                                   hudi_field("items", list_of(R"({"name":"v","type":"int"})"));
    hudi.table.schema = hudi_schema(old_fields);
    const auto items = arrow::field("items", arrow::list(arrow::struct_({{"v", arrow::int32()}})));
    const auto rows =
        table_of({key_column, arrow::field("n", arrow::int32()), arrow::field("f", arrow::float32()), items},
                 R"([["a",1,1.1,[[7]]]])");
    const std::string record = AvroDatum()
                                   .add_long(1)
                                   .add_long(2)
                                   .add_long(1)
                                   .add_float(2.2F)
                                   .add_long(1)
                                   .add_long(1)
                                   .add_long(8)
                                   .add_long(0)
                                   .bytes;
    hudi.table.base_bytes(1, parquet_bytes(rows))
        .commit(1)
        .log(2, avro_block(2, old_fields, {{"b", record}}))
        .commit(2);

    hudi.table.schema = hudi_schema(
        hudi_field("added", R"("long")") + "," + hudi_field("n", R"("string")") + "," + hudi_field("f", R"("double")") +
        "," + hudi_field("items", list_of(R"({"name":"w","type":"int"},{"name":"v","type":"double"})")));
    hudi.table.commit(3);
    CHECK(hudi.rows({.columns = {"added", "n", "f", "items"}}) ==
          Lines{R"([null,"1",1.1,[{"w":null,"v":7.0}]])", R"([null,"2",2.200000047683716,[{"w":null,"v":8.0}]])"});
    CHECK(hudi.rows({.columns = {"added"}, .read_optimized = true}) == Lines{"[null]"});
    CHECK(hudi.rows({.columns = {"n"}}, 2) == Lines{"[1]", "[2]"});

    hudi.table.schema = hudi_schema(hudi_field("f", R"("boolean")"));
    hudi.table.commit(4);
    CHECK(mentions(hudi.failure(), "the column 'f' holds float"));
}

TEST_CASE("a map's key and value may have any names in a base file") {
    HudiFixture hudi(8, by_commit_time);
    hudi.table.schema = hudi_schema(hudi_field("tags", R"({"type":"map","values":"long"})"));
    std::string bytes = parquet_bytes(
        table_of({arrow::field("tags", arrow::map(arrow::utf8(), arrow::int32()))}, R"([[[["a",1],["b",2]]]])"));
    for (const std::string name : {"\x03key", "\x05value"}) {
        REQUIRE(bytes.find(name) != std::string::npos);
        for (auto at = bytes.find(name); at != std::string::npos; at = bytes.find(name)) {
            bytes[at + 1] = 'x';
        }
    }
    hudi.table.base_bytes(1, bytes).commit(1);
    CHECK(hudi.rows({.columns = {"tags"}}) == Lines{R"([{"a":1,"b":2}])"});
}

TEST_CASE("a schema taken from the newest base file does not misdescribe older ones") {
    HudiFixture hudi(8, by_commit_time);
    hudi.table.schema = "";
    const auto vector_of = [](int size) { return arrow::field("v", arrow::fixed_size_list(arrow::int32(), size)); };
    const auto place = arrow::field("at", arrow::struct_({arrow::field("day", arrow::int32(), false)}));
    hudi.table.group("old").base_bytes(1, parquet_bytes(table_of({vector_of(1)}, "[[[1]]]"))).commit(1);
    hudi.table.group("new").base_bytes(2, parquet_bytes(table_of({vector_of(2), place}, "[[[1,2],[7]]]"))).commit(2);
    write_parquet(hudi.fs, "out", hudi::read(hudi.fs, hudi.open(), {.columns = {"at"}}));
    CHECK(sorted_rows_of(read_parquet(hudi.fs, "out")) == Lines{"[null]", R"([{"day":7}])"});
    CHECK(mentions(hudi.failure(), "the column 'v' holds fixed_size_list"));
}

TEST_SUITE("concurrent") {
    TEST_CASE("file groups are read in parallel, and only a few at a time") {
        HudiFixture hudi;
        constexpr int groups = 40;
        for (int i = 0; i < groups; ++i) {
            const std::string id = std::to_string(100 + i);
            hudi.table.group(id)
                .base(1, {{id, 1, "old"}})
                .commit(1)
                .log(2 + i, avro_block(2 + i, {{id, 2, "new"}}))
                .commit(2 + i);
        }
        const Lines serial = rows_of(hudi::read(hudi.fs, hudi.open(), {.threads = 1}));
        CHECK(serial.size() == groups);
        CHECK(rows_of(hudi::read(hudi.fs, hudi.open(), {.keep_order = true, .threads = 4})) == serial);
        CHECK(hudi.rows({.threads = 4}) == serial);

        const testing::FaultyFs<AnyFs> counted(hudi.fs);
        CHECK(hudi::read(AnyFs(counted), hudi.open(), {.threads = 2}).next() != nullptr);
        CHECK(counted.script().operations() < groups / 2);
    }
}

}  // namespace
}  // namespace dredge::test
