#include <dredge/testing/faulty_fs.hpp>

#include "fixture.hpp"

namespace iceberg_tests {

namespace {

Receipt remove_from(const Lake& lake, const OrphanOptions& options = {}, const ApplyOptions& apply_options = {}) {
    return remove_orphans(lake.fs, lake.clock, lake.catalog, Lake::root, options, apply_options);
}

bool refuses_orphans(const Lake& lake, std::string_view why) {
    const Names before = lake.memory.paths();
    const Error error = error_of([&] { remove_from(lake, {.older_than = 0s, .force = true}); });
    return error.kind() == ErrorKind::refused && mentions(error, why) && lake.memory.paths() == before;
}

}  // namespace

TEST_CASE("orphans refuses when a catalog lags behind commits made by path") {
    const Lake lake;
    lake.overwrite_daily(1);
    struct Lagging {
        Table table;
        [[nodiscard]] Table load(std::string_view /*name*/) const { return table; }
        static void commit(std::string_view /*name*/, const Table& /*base*/, const Expiry& /*expiry*/) {}
    };
    const Lagging catalog{lake.writer.table()};
    lake.writer.append({"data/newer"});
    lake.clock.advance(days{9});
    CHECK(mentions(error_of([&] { return plan_orphan_removal(lake.fs, lake.clock, catalog, Lake::root); }),
                   "is ahead of"));
}

TEST_CASE("orphans are unreferenced, old, visible and inside the table") {
    const Lake lake;
    for (const char* path :
         {"data/a=1/lost.parquet", "metadata/lost.avro", "_dredge_trash/x", "data/.f1.crc", "data/_tmp/y"}) {
        lake.put(path);
    }
    write_file(lake.fs, "/w/t_data/beside", "x");
    lake.overwrite_daily(3);
    lake.put("data/young.parquet");
    lake.clock.advance(days{2});
    const Plan plan = lake.orphan_plan();
    CHECK(paths_of(plan) == Names{"data/a=1/lost.parquet", "metadata/lost.avro"});
    CHECK(files_held(plan, "newer than 3 days") == 1);
    CHECK(remove_from(lake).bytes() == 2);
    CHECK(lake.is_whole());
    CHECK(lake.has("metadata/version-hint.text"));
    CHECK(paths_of(lake.orphan_plan({.older_than = 24h})) == Names{"data/young.parquet"});
    CHECK(mentions(error_of([&] { return lake.orphan_plan({.older_than = 23h}); }), "option `force`"));
    CHECK(lake.orphan_plan({.older_than = 0s, .force = true}).file_count() == 1);
}

TEST_CASE("a lagging hint does not orphan the newest commit, and statistics are no orphans") {
    const Lake lake;
    lake.put("metadata/table.stats");
    lake.overwrite_daily(2);
    lake.writer.edit([](Json& document) {
        document["statistics"] = {{{"snapshot-id", 2}, {"statistics-path", "file:///w/t/metadata/table.stats"}}};
    });
    lake.put("metadata/version-hint.text", "2");
    lake.clock.advance(days{9});
    CHECK(paths_of(lake.orphan_plan()) == Names{});
}

TEST_CASE("the versions that lead from a lagging hint are no orphans, though the metadata log has dropped them") {
    const Lake lake;
    lake.writer.edit([](Json& document) { document["properties"]["write.metadata.previous-versions-max"] = "1"; });
    lake.overwrite_daily(4);
    lake.put("metadata/version-hint.text", "3");
    lake.clock.advance(days{9});
    CHECK(paths_of(lake.orphan_plan()) == Names{"metadata/v1.metadata.json", "metadata/v2.metadata.json"});
}

TEST_CASE("a live file under another spelling is no orphan") {
    for (const char* spelling : {"file:/w/t/data/a%2Fb", "file://localhost/w/t//data/./a%2Fb", "hdfs:/w/t/data/a%2Fb",
                                 "hdfs://nameservice1/w/t/data/a%2Fb", "data/a%2Fb"}) {
        const Lake lake;
        lake.put("data/a%2Fb");
        lake.put("data/lost.parquet");
        lake.writer.commit({.add = {{.recorded_path = spelling}}});
        lake.clock.advance(days{9});
        CHECK(paths_of(lake.orphan_plan()) == Names{"data/lost.parquet"});
    }
}

TEST_CASE("s3a and s3 are one scheme") {
    const Lake lake;
    const Writer writer(lake.fs, lake.clock, "s3://bucket/t");
    write_file(lake.fs, "s3://bucket/t/data/a", "x");
    writer.commit({.add = {{.recorded_path = "s3a://bucket/t/data/a"}}});
    writer.edit([](Json& document) { document["location"] = "s3n://bucket/t/"; });
    lake.clock.advance(days{9});
    const Plan plan = plan_orphan_removal(lake.fs, lake.clock, lake.catalog, "s3://bucket/t");
    CHECK((plan.file_count() == 0 && plan.held.empty()));
}

TEST_CASE("orphan removal refuses what it cannot be sure of") {
    const Lake lake;
    lake.put("data/lost.parquet");
    lake.overwrite_daily(2);
    SUBCASE("a nested table") {
        Writer(lake.fs, lake.clock, "/w/t/data/inner").append({"data/a"});
        CHECK(refuses_orphans(lake, "/w/t/data/inner"));
    }
    SUBCASE("another format in the same folder") {
        lake.put(".hoodie/hoodie.properties");
        CHECK(refuses_orphans(lake, "hudi"));
    }
    SUBCASE("another table in the same folder") {
        const Writer other(lake.fs, lake.clock, "/w/other");
        lake.put("metadata/other.metadata.json", read_file(lake.fs, "/w/other/metadata/v1.metadata.json"));
        CHECK(refuses_orphans(lake, "another table"));
    }
    SUBCASE("a live file that is missing") {
        lake.erase("data/f1");
        CHECK(refuses_orphans(lake, "'data/f1'"));
    }
    SUBCASE("a moved table") {
        lake.writer.edit([](Json& document) { document["location"] = "/old/t"; });
        CHECK(refuses_orphans(lake, "moved"));
    }
    SUBCASE("gc.enabled") {
        lake.set_property("gc.enabled", "false");
        CHECK(refuses_orphans(lake, "gc.enabled"));
    }
    SUBCASE("a version beyond a gap") {
        lake.put("metadata/v9.metadata.json", read_file(lake.fs, "/w/t/metadata/v3.metadata.json"));
        CHECK(refuses_orphans(lake, "gap"));
    }
}

TEST_CASE("an old file that a commit adopts during the search is spared") {
    for (const char* moment : {"/w/t/data", "the first round"}) {
        const Lake lake;
        lake.put("data/adopted.parquet");
        lake.put("data/lost.parquet");
        lake.overwrite_daily(1);
        const auto adopt = [&] { lake.writer.commit({.add = {{.recorded_path = "/w/t/data/adopted.parquet"}}}); };
        const testing::FaultScript script;
        script.on_each([&](testing::Operation, std::string_view path) {
            if (path == moment) {
                adopt();
            }
            return testing::Fault::none;
        });
        const Guard before_round = [&] {
            if (lake.snapshot_ids().size() == 1) {
                adopt();
            }
            return Names{};
        };
        const AnyFs racing(testing::FaultyFs(lake.fs, script));
        CHECK(remove_orphans(racing, lake.clock, lake.catalog, Lake::root, {}, {.guard = before_round}).ok());
        CHECK(lake.data_files() == Names{"adopted.parquet", "f1"});
    }
}

TEST_CASE("neither job goes through a symbolic link") {
    const test::ScratchFolder scratch;
    const AnyFs fs{PosixFs{}};
    const ManualClock clock(SystemClock::now() + days{30});
    const Writer writer(fs, SystemClock{}, scratch / "t");
    write_file(fs, scratch / "elsewhere/a", "x");
    std::filesystem::create_directory_symlink(scratch / "elsewhere", scratch / "t/linked");
    writer.commit({.add = {{.recorded_path = scratch / "t/linked/a"}}});
    CHECK(
        mentions(error_of([&] { return plan_orphan_removal(fs, clock, Mock(fs), scratch / "t"); }), "symbolic links"));
    writer.append({"data/b"}, {"linked/a"});
    CHECK(files_held(expire_snapshots(fs, clock, Mock(fs), scratch / "t"), "symbolic link") == 1);
    CHECK(remove_orphans(fs, clock, Mock(fs), scratch / "t").removed.empty());
    CHECK(fs.stat(scratch / "elsewhere/a"));
}

}  // namespace iceberg_tests
