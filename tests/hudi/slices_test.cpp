#include <dredge/testing/faulty_fs.hpp>

#include "hudi/fixture.hpp"

namespace dredge::test {
namespace {

TEST_CASE("logs written after a compaction was requested are read (hudi#3703)") {
    for (const int version : hudi_versions) {
        HudiFixture hudi(version);
        hudi.table.base(1, {{"a", 1, "one"}}).commit(1).log(2, avro_block(2, {{"b", 1, "two"}})).commit(2);
        hudi.table.request_compaction(3).log(4, avro_block(4, {{"c", 1, "four"}})).commit(4);
        hudi.table.base_bytes(3, "half written").forget();
        CHECK(hudi.names() == "a=one b=two c=four");
        CHECK(hudi.names(0, true) == "a=one");
        CHECK(hudi.open().file_groups[0].has_pending_compaction);

        hudi.table.base(3, {{"a", 1, "one"}, {"b", 1, "two"}}).commit(3, "commit", 5);
        CHECK(hudi.names() == "a=one b=two c=four");
        CHECK(hudi.names(2) == "a=one b=two");
        const hudi::FileGroup group = hudi.open().file_groups[0];
        CHECK((!group.has_pending_compaction && group.current.logs.size() == 1 && group.superseded.size() == 1));
        CHECK(hudi.open().timeline.size() == 4);
    }
}

TEST_CASE("an uncommitted first log does not hide a log-only group (hudi#19786)") {
    for (const int version : hudi_versions) {
        HudiFixture hudi(version);
        hudi.table.log(1, avro_block(1, {{"a", 1, "one"}})).fail(1).log(2, avro_block(2, {{"b", 1, "two"}})).commit(2);
        hudi.table.log(3, avro_block(3, {{"c", 1, "three"}})).commit(3);
        CHECK(hudi.names() == "b=two c=three");
        REQUIRE(hudi.notices.size() == 1);
        CHECK(mentions(hudi.notices[0], "has not completed"));
        CHECK(hudi.names(0, true).empty());
    }
}

TEST_CASE("a log belongs to the slice of its completion, even once archived (hudi#14365, #19290)") {
    HudiFixture hudi;
    hudi.table.base(1, {{"a", 1, "one"}})
        .commit(1)
        .log(2, avro_block(2, {{"a", 1, "slow"}}))
        .commit(2, "deltacommit", 4);
    const std::string log = hudi.table.last_file();
    hudi.table.base(3, {{"a", 1, "one"}}).commit(3, "commit").commit(5);
    CHECK(hudi.names() == "a=slow");
    archive_before(hudi, 5);
    CHECK(hudi.names() == "a=slow");
    CHECK(std::ranges::count(hudi.open().timeline, true, &hudi::Instant::is_archived) == 3);
    write_file(hudi.fs, log, "");
    CHECK(hudi.failure().kind() == ErrorKind::corrupt);
}

TEST_CASE("a version 6 archive is read from its log blocks" * doctest::test_suite("concurrent")) {
    HudiFixture hudi(6);
    hudi.table.base(1, {{"a", 1, "replaced"}}).forget().group("new").base(2, {{"a", 1, "new"}}).forget().commit(3);
    const std::string fields =
        R"({"name":"commitTime","type":"string"},{"name":"actionType","type":"string"},)"
        R"({"name":"hoodieReplaceCommitMetadata","type":{"type":"record","name":"r","fields":[)"
        R"({"name":"partitionToReplaceFileIds","type":{"type":"map","values":{"type":"array","items":"string"}}}]}})";
    testing::AvroDatum entry;
    entry.add_bytes(hudi_time(2))
        .add_bytes("replacecommit")
        .add_long(1)
        .add_bytes("")
        .add_long(1)
        .add_bytes("group-0")
        .add_long(0)
        .add_long(0);
    hudi.table.instant("archived/.commits_.archive.1_1-0-1", avro_block(9, fields, {{"", entry.bytes}}));
    hudi.table.instant("archived/.commits_.archive.2_1-0-1", avro_block(10, fields, {{"", entry.bytes}}));
    CHECK(hudi.names() == "a=new");
    CHECK(hudi.open().timeline.front().is_archived);
}

TEST_CASE("a replaced group is dropped once the replacement completes") {
    for (const int version : hudi_versions) {
        HudiFixture hudi(version);
        hudi.table.group("old", "p")
            .base(1, {{"a", 1, "old"}})
            .group("other", "q")
            .base(1, {{"a", 1, "other"}})
            .commit(1);
        hudi.table.group("new", "p").base(2, {{"a", 1, "new"}}).instant(hudi_time(2) + ".replacecommit.inflight");
        CHECK(hudi.names() == "a=old a=other");
        hudi.table.group("old", "p").replace().commit(2, "replacecommit");
        CHECK(hudi.names() == "a=new a=other");
        CHECK(hudi.names(1) == "a=old a=other");
        const hudi::FileGroup old = hudi.open().file_groups[1];
        CHECK((old.is_replaced && !old.current.base && old.superseded_bytes() > 0));
    }
}

TEST_CASE("retried tasks, checksums, stray folders and inner tables are not data") {
    HudiFixture hudi;
    const auto stray = parquet_bytes(hudi_columns(1, {{"a", 1, "stray"}}));
    hudi.table.base_bytes(1, stray, "0-0-0")
        .base_bytes(1, stray, "9-9-9")
        .forget()
        .base(1, {{"a", 1, "good"}})
        .commit(1);
    hudi.table.log(2, avro_block(2, {{"b", 1, "log"}})).commit(2);
    write_file(hudi.fs, "t/." + hudi.table.last_file().substr(2) + ".crc", "crc");
    write_file(hudi.fs, hudi.table.last_file() + ".cdc", "cdc");
    write_file(hudi.fs, "t/backup/copy_0-1-1_" + hudi_time(1) + ".parquet", stray);
    HudiBuilder(hudi.fs, "t/inner").base_bytes(1, stray).commit(1);
    CHECK(hudi.names() == "a=good b=log");
    REQUIRE(hudi.notices.size() == 1);
    CHECK(mentions(hudi.notices[0], "backup/"));
}

TEST_CASE("a committed file that is gone is an error, not an older answer") {
    HudiFixture hudi;
    const std::string first = hudi.table.base(1, {{"a", 1, "one"}}).commit(1).last_file();
    const std::string second = hudi.table.base(2, {{"a", 1, "two"}}).commit(2, "commit").last_file();
    const std::string log = hudi.table.log(3, avro_block(3, {{"a", 1, "three"}})).commit(3).last_file();
    SUBCASE("a log") {
        hudi.remove(log);
        CHECK(hudi.failure().path() == log);
        CHECK(hudi.names(0, true) == "a=two");
    }
    SUBCASE("a base file") {
        hudi.remove(second);
        CHECK(hudi.failure().path() == second);
    }
    SUBCASE("a cleaned slice") {
        hudi.remove(first);
        CHECK(hudi.names() == "a=three");
        CHECK(hudi.failure(1).path() == first);
        const std::vector clean{testing::AvroDatum().add_bytes(hudi_time(2)).bytes};
        hudi.table.instant(
            hudi_time(4) + "_" + hudi_time(5) + ".clean",
            testing::avro_file(hudi_schema(R"({"name":"earliestCommitToRetain","type":"string"})"), clean));
        CHECK(mentions(hudi.failure(1), "the earliest time that can be read is '" + hudi_time(2)));
        CHECK(hudi.names(2) == "a=two");
    }
}

TEST_CASE("a time is an instant or a date, and before the first commit there are no rows") {
    HudiFixture hudi;
    hudi.table.base(5, {{"a", 1, "x"}}).commit(5);
    const auto groups_at = [&](const std::string& time) {
        return hudi::open_table(hudi.fs, "t/", {.as_of = time}).file_groups.size();
    };
    CHECK(groups_at("2025-01-01 00:00:05") == 1);
    CHECK(groups_at("20250101000005") == 1);
    CHECK(groups_at("2025-01-01T00:00:04.999Z") == 0);
    CHECK(error_of([&] { groups_at("5"); }).kind() == ErrorKind::invalid_argument);
    CHECK(hudi.names(4).empty());
    CHECK(hudi.notices.size() == 1);
}

TEST_CASE("a storage failure at any step is reported as one, and nothing is ever written") {
    HudiFixture hudi;
    hudi.table.base(1, {{"a", 1}}).commit(1).log(2, avro_block(2, {{"b", 1}})).commit(2);
    const auto read_through = [&](const testing::FaultScript& script) {
        const AnyFs fs(testing::FaultyFs<AnyFs>(hudi.fs, script));
        return hudi::read(fs, hudi::open_table(fs, "t", {.threads = 1}), {.threads = 1}).to_table()->num_rows();
    };
    const testing::FaultScript watched;
    watched.on_each([](testing::Operation operation, std::string_view /*path*/) {
        using enum testing::Operation;
        return operation == list || operation == stat || operation == read ? testing::Fault::none
                                                                           : testing::Fault::fail;
    });
    CHECK(read_through(watched) == 2);
    for (std::uint64_t step = 0; step < watched.operations(); ++step) {
        const testing::FaultScript script;
        script.inject(step, testing::Fault::fail);
        CHECK(error_of([&] { read_through(script); }).kind() == ErrorKind::io);
    }
}

}  // namespace
}  // namespace dredge::test
