#include "hudi/services/fixture.hpp"

namespace dredge::test {
namespace {

TEST_CASE("the metadata table refuses a compaction, unless it may be dropped") {
    ServicedHudi hudi(8, std::string(metadata_table_on) + "# A remark\r\nother = kept \\\n  too\n");
    hudi.write_slices(3);
    for (const char* name : {"metadata/.hoodie/hoodie.properties", "metadata/files/.log", ".hoodie.properties.crc"}) {
        write_file(hudi.fs, join_path("t/.hoodie", name), "");
    }
    hudi.clean({.keep_versions = 2});
    SUBCASE("with no plan") {}
    SUBCASE("with a writer's plan") { hudi.table.request_compaction(7); }
    const std::string properties = read_file(hudi.fs, "t/.hoodie/hoodie.properties");
    CHECK(mentions(error_of([&] { hudi.compact(); }), "`drop_metadata_table`"));
    CHECK(mentions(hudi::plan_compaction(hudi.fs, hudi.clock, "t", {.writers = no_writers, .drop_metadata_table = true})
                       .notices.at(0),
                   "would be deleted"));

    CHECK(hudi.compact({.drop_metadata_table = true}).ok());
    CHECK(read_file(hudi.fs, "t/.hoodie/hoodie.properties") == detail::replaced(properties, "column_stats,files", ""));
    CHECK(hudi.paths_with("metadata/").empty());
    CHECK(hudi.paths_with("hoodie.properties").size() == 1);
    CHECK(hudi.services().at(0) == "clean completed");
    CHECK(hudi.names(0, true) == "a=6");
}

TEST_CASE("the metadata table stays if Hudi could not simply build it again") {
    const auto refusal = [](const std::string& properties, const std::function<void(ServicedHudi&)>& change) {
        ServicedHudi hudi(8, metadata_table_on + properties);
        hudi.write_slices(2);
        change(hudi);
        const Lines stored = hudi.memory.paths();
        Error error = error_of([&] { hudi.compact({.drop_metadata_table = true}); });
        CHECK((error.kind() == ErrorKind::refused && hudi.memory.paths() == stored));
        return error;
    };
    CHECK(mentions(refusal("hoodie.table.metadata.partitions.inflight=record_index\n", [](ServicedHudi&) {}),
                   "record_index"));
    CHECK(mentions(refusal("", [](ServicedHudi& hudi) { hudi.table.fail(5); }), "deltacommit"));
    CHECK(mentions(refusal("",
                           [](ServicedHudi& hudi) {
                               hudi.table.request_compaction(5).instant(hudi_time(5) + ".compaction.inflight");
                           }),
                   "compaction"));
    const auto hudis_clean = [](ServicedHudi& hudi) {
        hudi.table.instant(hudi_time(5) + ".clean.requested",
                           R"({"filePathsToBeDeletedPerPartition":{"":[{"filePath":"t/gone"}]}})");
    };
    CHECK(mentions(refusal("", hudis_clean), "clean"));
}

TEST_CASE("what a drop left behind goes with a notice") {
    ServicedHudi hudi;
    hudi.table.base(1, {{"a", 1}}).commit(1);
    write_file(hudi.fs, "t/.hoodie/metadata/files/.log", "");
    CHECK(mentions(hudi::plan_compaction(hudi.fs, hudi.clock, "t", {.drop_metadata_table = true}).notices.at(0),
                   "would be deleted"));
    CHECK(mentions(hudi.compact({.drop_metadata_table = true}).notices.at(0), "was deleted"));
    CHECK(hudi.compact({.drop_metadata_table = true}).notices.empty());
}

TEST_CASE("the metadata table is not dropped for nothing, nor beside writers") {
    ServicedHudi hudi(8, metadata_table_on);
    hudi.table.base(1, {{"a", 1}}).commit(1);
    CHECK(hudi.compact({.drop_metadata_table = true}).groups.empty());
    hudi.table.log(2, avro_block(2, {{"a", 2}})).commit(2);
    hudi.add_lock();
    const hudi::CompactOptions options{.writers = scheduling_writers, .drop_metadata_table = true};
    CHECK(mentions(error_of([&] { (void)hudi::compact(hudi.fs, hudi.clock, "t", options); }), "`no_writers`"));
    CHECK(hudi.open().config.property({"hoodie.table.metadata.partitions"}) == "column_stats,files");
}

}  // namespace
}  // namespace dredge::test
