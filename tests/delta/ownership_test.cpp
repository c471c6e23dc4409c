#include <dredge/testing/counting_fs.hpp>

#include "delta/helpers.hpp"
#include "support/stores.hpp"

namespace dredge::test {
namespace {

/// Version 2 has replaced the file of version 1.
DeltaTable table_with_waste(const std::string& root, const Json& properties = Json::object()) {
    const ManualClock clock(Time{days{20'000}});
    DeltaTable table(clock, MemoryFs(clock), root, properties, {});
    table.append();
    table.overwrite();
    return table;
}

void check_every_job_is_refused(const DeltaTable& table, std::string_view evidence) {
    table.clock.advance(days{40});
    const Paths before = table.memory.paths();
    for (const Error& error : {error_of([&] { return table.vacuum(); }), error_of([&] { return table.cleanup(); }),
                               error_of([&] { return table.checkpoint(); })}) {
        CHECK(error.kind() == ErrorKind::refused);
        CHECK(mentions(error, evidence));
    }
    CHECK(table.memory.paths() == before);
    CHECK(table.live() == Paths{"f2.parquet"});
}

Paths aged_orphans(DeltaTable& table, const Paths& paths, const delta::VacuumOptions& options = {}) {
    for (const std::string& path : paths) {
        table.put(path);
    }
    table.clock.advance(days{8});
    return planned_paths(table.vacuum(options));
}

}  // namespace

TEST_CASE("every job on a Delta view of another system's files is refused, and reading works") {
    SUBCASE("XTable's mark") {
        check_every_job_is_refused(table_with_waste("/lake/t", {{"XTABLE_METADATA", "{}"}}), "XTABLE_METADATA");
        check_every_job_is_refused(table_with_waste("/lake/t", {{"ONETABLE_METADATA", "{}"}}), "ONETABLE_METADATA");
    }
    SUBCASE("a log in the data folder of an Iceberg table") {
        const DeltaTable table = table_with_waste("s3://lake/ice/data");
        write_file(table.fs, "s3://lake/ice/metadata/00001-a.metadata.json", "{}");
        check_every_job_is_refused(table, "the Iceberg table 's3://lake/ice'");
    }
    SUBCASE("another format at the same root") {
        for (const auto& [evidence, marks] :
             std::map<std::string, Paths>{{"paimon", {"schema/schema-0", "snapshot/snapshot-1"}},
                                          {"lance", {"_versions/1.manifest"}},
                                          {"hudi", {".hoodie/hoodie.properties"}},
                                          {"iceberg", {"metadata/v1.metadata.json"}}}) {
            const DeltaTable table = table_with_waste("/lake/t");
            std::ranges::for_each(marks, [&](const std::string& mark) { table.put(mark); });
            check_every_job_is_refused(table, evidence);
        }
    }
}

TEST_CASE("a Delta table is maintained beside the views that were made from it") {
    const DeltaTable uniform = table_with_waste("/lake/t", {{"delta.universalFormat.enabledFormats", "iceberg,hudi"}});
    uniform.put("metadata/00001-a.metadata.json");
    uniform.put(".hoodie/hoodie.properties");
    CHECK(uniform.checkpoint().size() == 1);
    uniform.clock.advance(days{40});
    CHECK(planned_paths(uniform.vacuum()) == Paths{"f1.parquet"});
    CHECK(uniform.cleanup().file_count() == 2);

    const DeltaTable source = table_with_waste("/lake/t");
    source.put("metadata/v2.metadata.json", R"({"properties": {"XTABLE_METADATA": "{}"}})");
    CHECK(source.checkpoint().size() == 1);
    source.clock.advance(days{40});
    CHECK(source.cleanup().file_count() == 2);
}

TEST_CASE("above a table, denied access gives a notice and a failure stops the job") {
    const DeltaTable table = table_with_waste("/lake/data");
    table.clock.advance(days{8});
    const Plan plan = delta::plan_vacuum(scoped_to(table.fs, table.root), table.clock, table.root);
    CHECK(plan.file_count() == 1);
    CHECK(mentions(plan.notices.at(0), "Access to '/lake' is denied"));
    CHECK(error_of([&] {
              return delta::plan_vacuum(failing_at(table.fs, "/lake/metadata"), table.clock, table.root);
          }).kind() == ErrorKind::io);

    const DeltaTable plain = table_with_waste("/lake/t");
    CHECK(delta::plan_vacuum(scoped_to(plain.fs, plain.root), plain.clock, plain.root).notices.empty());
}

TEST_CASE("finding a table's owners takes as many requests whatever lies in and around it") {
    const auto listings_with = [](int folders) {
        const DeltaTable table = table_with_waste("/lake/data");
        for (int i = 0; i < folders; ++i) {
            table.put("p=" + std::to_string(i) + "/a.parquet");
            write_file(table.fs, "/lake/t" + std::to_string(i) + "/_delta_log/0.json", "");
        }
        const testing::CountingFs counted(table.fs);
        CHECK(delta::plan_cleanup(AnyFs(counted), table.clock, table.root).file_count() == 0);
        return counted.calls(testing::Operation::list) + counted.calls(testing::Operation::stat);
    };
    CHECK(listings_with(0) == 7);
    CHECK(listings_with(50) == 7);
}

TEST_CASE("an orphan goes only if Delta's writers make its kind, in its folder") {
    DeltaTable table;
    table.put("imported/live.parquet");
    table.commit({DeltaTable::add("imported/live.parquet")});
    const Paths writers{".dredge-0123456789abcdef01234567.tmp",
                        ".gone.parquet.crc",
                        "20240101_120000_00002_abcde_21111111-2222-4333-8444-555555555555",
                        "_change_data/p=1/cdc.parquet",
                        "a=1/b=2/any name.parquet",
                        "imported/beside-a-logged-file.parquet",
                        "part-0.parquet#1"};
    const Paths others{"20240101_notes", "a=1/export.csv", "ab/x.parquet", "backup/part-0.parquet"};
    for (const char* hidden : {"_SUCCESS", "._SUCCESS.crc", "imported/.live.parquet.crc", ".DS_Store"}) {
        table.put(hidden);
    }
    aged_orphans(table, others);
    CHECK(aged_orphans(table, writers) == writers);
    const Held held = table.vacuum().held.at(0);
    CHECK(mentions(held.reason, "option `unknown_files`"));
    CHECK((held.files == others.size() && held.bytes == 4 * others.size()));
    CHECK(table.vacuum({.unknown_files = true}).file_count() == writers.size() + others.size());
    CHECK(table.vacuum({.log_only = true, .unknown_files = true}).file_count() == 0);
    table.put("young.csv");
    CHECK(table.vacuum({.unknown_files = true}).file_count() == writers.size() + others.size());
}

TEST_CASE("a random prefix is a data folder where the table's properties say so") {
    DeltaTable mapped(Json{{"delta.columnMapping.mode", "name"}});
    CHECK(aged_orphans(mapped, {"aB/x.parquet", "old/x.parquet"}) == Paths{"aB/x.parquet"});
    DeltaTable random(Json{{"delta.randomizeFilePrefixes", "TRUE"}, {"delta.randomPrefixLength", "4"}});
    CHECK(aged_orphans(random, {"aB/x.parquet", "a1b2/x.parquet"}) == Paths{"a1b2/x.parquet"});
}

TEST_CASE("a bloom index stays as long as its data file does") {
    DeltaTable table;
    table.append();
    table.overwrite();
    CHECK(
        aged_orphans(table, {"_delta_index/f1.parquet.index.v1.parquet", "_delta_index/f2.parquet.index.v1.parquet"}) ==
        Paths{"_delta_index/f1.parquet.index.v1.parquet", "f1.parquet"});
}

TEST_CASE("a file that the surroundings keep stays with its checksum, and costs no version") {
    DeltaTable table;
    table.append();
    table.overwrite();
    const auto keeps_f1 = [](std::string_view path) { return path == "f1.parquet" ? "needed by a clone" : ""; };
    const delta::VacuumOptions options{.surroundings = {.reason_to_keep = keeps_f1}};
    CHECK(aged_orphans(table, {".f1.parquet.crc", "orphan.parquet"}, options) == Paths{"orphan.parquet"});
    CHECK(holds_for(table.vacuum(options), "needed by a clone"));
    CHECK(table.vacuum(options).versions_lost.empty());
}

}  // namespace dredge::test
