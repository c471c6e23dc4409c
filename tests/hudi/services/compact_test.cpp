#include <dredge/hudi/detail/compact/key_filter.hpp>

#include "hudi/services/fixture.hpp"

#include <random>

namespace dredge::test {
namespace {

void write_changes(ServicedHudi& hudi) {
    hudi.table.base(1, {{"a", 10, "base"}, {"b", 10, "base"}, {"c", 10, "base"}, {"d", 10, "base"}}).commit(1);
    hudi.table.log(2, avro_block(2, {{"a", 11, "newer"}, {"b", 9, "late"}, {"e", 1, "new"}})).commit(2);
    hudi.table.log(3, delete_block(3, {{"c", ordering_value(3, 12)}})).commit(3);
}

TEST_CASE("a compaction keeps each row with its meta columns, and tells Hudi what it did") {
    for (const int version : hudi_versions) {
        ServicedHudi hudi(version);
        write_changes(hudi);
        const Lines before = hudi.lasting_columns();
        const Lines stored = hudi.memory.paths();
        CHECK(hudi::plan_compaction(hudi.fs, hudi.clock, "t").files_in == 3);
        CHECK(hudi.memory.paths() == stored);

        const hudi::CompactionReport report = hudi.compact();
        CHECK((report.ok() && report.files_in == 3 && report.files_out == 1 && report.rows_purged == 1));
        CHECK(report.instants == Lines{"20250101020001000"});
        CHECK(hudi.lasting_columns(true) == before);
        CHECK(hudi.names(2) == "a=newer b=base c=base d=base e=new");
        const std::string output = report.groups.at(0).outputs.at(0);
        CHECK(hudi.rows({.columns = {"_hoodie_file_name"}}) == Lines(4, "[\"" + output + "\"]"));

        const auto footer =
            detail::ParquetFile(hudi.fs, "t/" + output, report.bytes_out).metadata().key_value_metadata();
        CHECK((*footer->Get("hoodie_min_record_key") == "a" && *footer->Get("hoodie_max_record_key") == "e"));
        const nlohmann::json figures = hudi.record(".commit")["partitionToWriteStats"][""][0];
        CHECK((figures["numWrites"] == 4 && figures["numInserts"] == 1 && figures["numUpdateWrites"] == 1 &&
               figures["numDeletes"] == 1));
        CHECK((figures["prevCommit"] == hudi_time(1) && figures["fileSizeInBytes"] == report.bytes_out));
        CHECK(hudi.paths_with(".temp").empty());
        CHECK(hudi.compact().groups.empty());
    }
}

TEST_CASE("scheduled compactions run oldest first, and leave later logs to their own slice") {
    for (const int version : hudi_versions) {
        ServicedHudi hudi(version);
        hudi.table.group("z", "p")
            .base(1, {{"a", 1, "one"}})
            .group("y", "q")
            .log(1, avro_block(1, {{"b", 1, "one"}}))
            .commit(1);
        hudi.table.group("z", "p").log(2, avro_block(2, {{"a", 2, "two"}})).commit(2).request_compaction(3);
        hudi.table.log(4, avro_block(4, {{"a", 4, "four"}})).commit(4).group("y", "q").request_compaction(5);
        CHECK(hudi.compact().instants == Lines{hudi_time(3), hudi_time(5)});
        CHECK(hudi.names() == "a=four b=one");
        CHECK(hudi.names(0, true) == "a=two b=one");
    }
}

TEST_CASE("a log that a plan left out still reaches the new base (hudi#14365)") {
    ServicedHudi hudi;
    hudi.table.base(1, {{"a", 1, "one"}})
        .commit(1)
        .log(3, avro_block(3, {{"b", 1, "three"}}))
        .commit(3)
        .request_compaction(4);
    hudi.table.log(2, avro_block(2, {{"c", 1, "archived"}})).commit(2);
    archive_before(hudi, 3);
    CHECK(hudi.compact().ok());
    CHECK(hudi.names(0, true) == "a=one b=three c=archived");
}

TEST_CASE("a plan whose file is gone is not run, and a group that loses every row gets an empty base") {
    ServicedHudi hudi;
    hudi.table.base(1, {{"a", 1, "one"}})
        .commit(1)
        .log(2, delete_block(2, {{"a", ""}}))
        .commit(2)
        .request_compaction(3);
    const std::string log = read_file(hudi.fs, hudi.table.last_file());
    hudi.remove(hudi.table.last_file());
    CHECK(error_of([&] { hudi.compact(); }).kind() == ErrorKind::not_found);
    write_file(hudi.fs, hudi.table.last_file(), log);
    CHECK(hudi.compact().files_out == 1);
    CHECK(hudi.names(0, true).empty());
}

TEST_CASE("a custom payload is refused by name, unless a policy is given for it") {
    ServicedHudi hudi(6, "hoodie.compaction.payload.class=com.example.Payload\n");
    write_changes(hudi);
    const Error error = error_of([&] { hudi.compact(); });
    CHECK((error.kind() == ErrorKind::unsupported && mentions(error, "com.example.Payload")));
    CHECK(hudi.services().empty());
    CHECK(hudi::compact(hudi.fs, hudi.clock, "t", Merger<CommitTime>{}, {.writers = no_writers}).ok());
    CHECK(hudi.names(0, true) == "a=newer b=late d=base e=new");
}

TEST_CASE("in version 6, a group whose rows depend on the release is held until one is named") {
    for (const hudi::Release release : {hudi::Release::zero, hudi::Release::one}) {
        ServicedHudi hudi(6);
        write_changes(hudi);
        hudi.table.group("late", "p").base(4, {{"x", 10, "base"}}).commit(4);
        hudi.table.log(5, delete_block(5, {{"x", ordering_value(3, 5)}})).commit(5);
        const hudi::CompactionReport first = hudi.compact();
        CHECK((first.ok() && first.file_groups == Lines{"group-0"}));
        CHECK((first.held.at(0).code == "depends_on_release"_code && mentions(first.held[0].reason, "p/late")));
        CHECK(hudi.record(".compaction.requested")["missingSchedulePartitions"] == Lines{"p"});

        hudi.table.request_compaction(6);
        CHECK_FALSE(hudi.compact().ok());
        CHECK(hudi.services() == Lines{"compaction requested", "commit completed"});
        CHECK(hudi.compact({.read_by = release}).ok());
        CHECK(mentions(hudi.names(), "x=base") == (release == hudi::Release::one));
    }
}

TEST_CASE("a group that cannot be rewritten whole is held, and does not hold up the others") {
    ServicedHudi hudi;
    write_changes(hudi);
    hudi.table.group("odd").base(4, {{"x", 1}}).commit(4);
    SUBCASE("a damaged log") {
        hudi.table.log(5, avro_block(5, {{"x", 2}})).commit(5);
        write_file(hudi.fs, hudi.table.last_file(), "#HUDI#");
    }
    SUBCASE("a type that does not widen") {
        hudi.table.log(5, avro_block(5, hudi_field("ts", R"("double")"), {{"x", std::string(1, '\0')}})).commit(5);
    }
    SUBCASE("a page that fails only once it is read") {
        const std::string base = hudi.table.last_file();
        std::string bytes = read_file(hudi.fs, base);
        bytes[40] = '\x7F';
        write_file(hudi.fs, base, bytes);
        hudi.table.log(5, avro_block(5, {{"x", 2}})).commit(5);
    }
    SUBCASE("Java objects") { hudi.table.log(5, delete_block(5, {{"x", ""}}, 2)).commit(5); }
    SUBCASE("a column that the schema lacks") {
        hudi.table.log(5, avro_block(5, hudi_field("_hoodie_operation", R"("string")"), {{"x", std::string(1, '\0')}}))
            .commit(5);
    }
    const hudi::CompactionReport report = hudi.compact();
    CHECK(report.file_groups == Lines{"group-0"});
    CHECK((report.errors.size() == 1 && report.held.at(0).code == "not_rewritten"_code));
    CHECK(hudi.services() == Lines{"commit completed"});
    CHECK(hudi.paths_with("_0-0-").size() == 1);
}

TEST_CASE("a nested field's default is not replaced by null, and a required one is not left out") {
    const auto fields = [](const std::string& more) {
        const std::string inner =
            R"({"type":"record","name":"inner","fields":[)" + hudi_field("n", R"("int")") + more + "]}";
        return hudi_field("ts", R"("long")") + "," + hudi_field("all", R"({"type":"array","items":)" + inner + "}");
    };
    for (const std::string more :
         {R"(,{"name":"more","type":["string","null"],"default":"x"})", R"(,{"name":"more","type":"int"})"}) {
        ServicedHudi hudi;
        hudi.table.schema = R"([{"type":"null"},)" + hudi_schema(fields(more)) + "]";
        hudi.table.log(1, avro_block(1, fields(""), {{"a", std::string(2, '\0')}})).commit(1);
        CHECK(mentions(hudi.compact().errors.at(0), "'more'"));
        CHECK(hudi.services().empty());
    }
}

TEST_CASE("a column's default is not replaced by null") {
    ServicedHudi hudi;
    hudi.table.schema = hudi_schema(hudi_row_fields() + R"(,{"name":"more","type":["string","null"],"default":"x"})");
    write_changes(hudi);
    CHECK(mentions(hudi.compact().errors.at(0), "'more'"));
    CHECK(hudi.services().empty());
}

TEST_CASE("a budget takes the groups with the most log bytes") {
    ServicedHudi hudi;
    hudi.table.group("small")
        .log(1, avro_block(1, {{"a", 1}}))
        .group("large")
        .log(1, avro_block(1, {{"b", 1, std::string(99, 'x')}}))
        .commit(1);
    const auto report = hudi.compact({.max_rewrite = hudi.fs.stat(hudi.table.last_file()).value_or(FileInfo{}).bytes});
    CHECK((report.file_groups == Lines{"large"} && report.held.at(0).code == "over_budget"_code));
}

TEST_CASE("each Avro type is stored as parquet-avro would store it") {
    ServicedHudi hudi;
    const auto decimal = [](const std::string& storage) {
        return "{" + storage + R"(,"logicalType":"decimal","precision":9,"scale":2})";
    };
    const std::string fields =
        R"({"name":"ts","type":"long"},)" + hudi_field("bytes", decimal(R"("type":"bytes")")) + "," +
        hudi_field("wide", decimal(R"("type":"fixed","name":"wide","size":6)")) + "," +
        hudi_field("pair", R"({"type":"fixed","name":"pair","size":2})") + "," +
        hudi_field("kind", R"({"type":"enum","name":"kind","symbols":["x","y"]})") + "," +
        hudi_field(
            "inner",
            R"({"type":"record","name":"inner","fields":[{"name":"n","type":"int"},{"name":"all","type":{"type":"map","values":"wide"}}]})");
    hudi.table.schema = hudi_schema(fields);
    const std::string minus_one(6, '\xFF');
    testing::AvroDatum full;
    full.add_long(1)
        .add_long(1)
        .add_bytes("\xFF\x01")
        .add_long(1)
        .add_fixed(minus_one)
        .add_long(1)
        .add_fixed("ab")
        .add_long(1)
        .add_long(1);
    full.add_long(1).add_long(7).add_long(1).add_bytes("k").add_fixed(minus_one).add_long(0);
    const std::string nulls = testing::AvroDatum().add_long(1).add_fixed(std::string(5, '\0')).bytes;
    hudi.table.log(1, avro_block(1, fields, {{"a", full.bytes}, {"b", nulls}})).commit(1);
    Lines before = hudi.lasting_columns();
    hudi.table.request_compaction(2);
    REQUIRE(hudi.compact().ok());
    CHECK(hudi.lasting_columns(true) == before);

    // Again from the new base, where a required field lies under a null record.
    hudi.table.log(3, avro_block(3, fields, {{"c", full.bytes}})).commit(3);
    before = hudi.lasting_columns();
    const auto report = hudi.compact();
    REQUIRE(report.ok());
    CHECK(hudi.lasting_columns(true) == before);
    const std::string schema = detail::ParquetFile(hudi.fs, "t/" + report.groups.at(0).outputs.at(0), report.bytes_out)
                                   .metadata()
                                   .schema()
                                   ->ToString();
    for (const char* line :
         {"required int64 field_id=-1 ts;", "optional binary field_id=-1 bytes (Decimal(precision=9, scale=2))",
          "fixed_len_byte_array(6) field_id=-1 wide (Decimal", "fixed_len_byte_array(2) field_id=-1 pair;",
          "binary field_id=-1 kind (Enum)", "required int32 field_id=-1 n;",
          "required fixed_len_byte_array(6) field_id=-1 value (Decimal"}) {
        CHECK_MESSAGE(mentions(schema, line), schema);
    }
}

TEST_CASE("a filter of up to 120,000 keys is Hudi's own, and a larger one does not fill up") {
    const auto header_of = [](std::uint64_t keys) {
        hudi::detail::KeyFilter filter(keys);
        for (std::uint64_t key = 0; key < keys; ++key) {
            filter.add(std::to_string(key));
        }
        arrow::KeyValueMetadata footer;
        filter.add_to(footer);
        const std::string bytes = arrow::Result<std::string>(arrow::util::base64_decode(footer.value(0))).ValueOrDie();
        const auto set_bits =
            std::transform_reduce(bytes.begin(), bytes.end(), std::size_t{0}, std::plus{},
                                  [](char byte) { return std::popcount(static_cast<unsigned char>(byte)); });
        CHECK(set_bits < bytes.size() * 8 * 6 / 10);
        return std::vector{detail::big_endian_word(bytes.substr(4)), detail::big_endian_word(bytes.substr(13)),
                           detail::big_endian_word(bytes.substr(21))};
    };
    CHECK(header_of(1) == std::vector<std::uint32_t>{30, 60'000, 1});
    CHECK(header_of(60'001) == std::vector<std::uint32_t>{30, 60'000, 2});
    CHECK(header_of(600'000) == std::vector<std::uint32_t>{6, 300'000, 2});
    CHECK(hudi::detail::is_less_in_java("\U0001F600", "\uFF21"));
}

TEST_CASE("a new base that does not read back is never committed") {
    ServicedHudi hudi;
    write_changes(hudi);
    const std::string before = hudi.names();
    const testing::FaultyFs fs(hudi.memory);
    fs.script().on_each([&](testing::Operation operation, std::string_view path) {
        if (operation == testing::Operation::read && mentions(path, "_0-0-")) {
            std::string bytes = read_file(hudi.fs, path);
            bytes[40] = '\x7F';
            write_file(hudi.fs, path, bytes);
        }
        return testing::Fault::none;
    });
    CHECK(hudi::compact(fs, hudi.clock, "t", {.writers = no_writers}).errors.at(0).kind() == ErrorKind::corrupt);
    CHECK(hudi.services().empty());
    CHECK(hudi.paths_with("_0-0-").empty());
    CHECK(hudi.compact().ok());
    CHECK(hudi.names(0, true) == before);
}

TEST_CASE("what an earlier attempt left is replaced") {
    ServicedHudi hudi;
    write_changes(hudi);
    hudi.table.request_compaction(4)
        .instant(hudi_time(4) + ".compaction.inflight")
        .base_bytes(4, "half written")
        .forget();
    SUBCASE("with direct markers") {}
    SUBCASE("with the timeline server's") {
        write_file(hudi.fs, "t/.hoodie/.temp/" + hudi_time(4) + "/MARKERS.type", "");
    }
    CHECK(hudi.compact().ok());
    CHECK(hudi.paths_with(hudi_time(4) + ".parquet").size() == 1);
    CHECK(hudi.paths_with(".temp").empty());
    CHECK(hudi.names(0, true) == "a=newer b=base d=base e=new");
}

TEST_CASE("random histories read the same after a compaction that spills, and after a clean") {
    for (unsigned seed = 0; seed < 24; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        ServicedHudi hudi(hudi_versions.at(seed % 3));
        const auto some_rows = [&] {
            HudiRows rows;
            for (int key = 0; key < 40; key += 1 + static_cast<int>(random() % 4)) {
                rows.push_back({std::to_string(key), 1 + (random() % 9), std::to_string(random())});
            }
            return rows;
        };
        for (int time = 1; time < 12; ++time) {
            hudi.table.group("group-" + std::to_string(random() % 3), "p");
            switch (random() % 5) {
                case 0: hudi.table.base(time, some_rows()); break;
                case 1:
                    hudi.table.log(time, delete_block(time, {{std::to_string(random() % 40), ordering_value(3, 5)}}));
                    break;
                default: hudi.table.log(time, avro_block(time, some_rows()));
            }
            hudi.table.commit(time);
        }
        const Lines before = hudi.lasting_columns();
        CHECK(hudi.compact({.read_by = hudi::Release::one, .memory_bytes = seed % 2 == 0 ? 1U : 1U << 30U}).ok());
        CHECK(hudi.clean({.keep_versions = 1}).ok());
        CHECK(hudi.lasting_columns(true) == before);
        CHECK(hudi.paths_with(".log.").empty());
    }
}

}  // namespace
}  // namespace dredge::test
