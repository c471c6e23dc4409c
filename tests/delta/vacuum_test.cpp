#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "delta/helpers.hpp"

namespace dredge::test {
namespace {

/// The protocol's own example, whose file is in the folder "ab".
const Json vector_in_file = DeltaTable::vector("u", "ab^-aqEH.-t@S}K{vb[*k^");
const std::string vector_file = "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin";

}  // namespace

TEST_CASE("vacuum deletes expired files and orphans, tells what that costs, and then has nothing left") {
    DeltaTable table;
    table.append();
    table.overwrite();
    table.put("part=1/orphan.parquet");
    table.put(".f1.parquet.crc");
    table.clock.advance(days{8});
    table.overwrite();
    table.put("uncommitted.parquet");

    const Plan plan = table.vacuum();
    CHECK(planned_paths(plan) == Paths{".f1.parquet.crc", "f1.parquet", "part=1/orphan.parquet"});
    CHECK(plan.versions_lost == Numbers{1});
    CHECK(holds_for(plan, "removed from the table within the retention"));
    CHECK(holds_for(plan, "written within the retention"));
    CHECK(error_of([&] { return dredge::apply(table.fs, plan); }).kind() == ErrorKind::refused);

    CHECK(delta::apply_vacuum(table.fs, plan).bytes() == 12);
    CHECK(readable_versions(table.fs, table.root) == Numbers{0, 2, 3});
    CHECK(table.vacuum().file_count() == 0);
    CHECK(table.vacuum({.log_only = true}).file_count() == 0);
}

TEST_CASE("a version that is already unreadable is not counted as lost") {
    DeltaTable table;
    table.append(2);
    table.overwrite();
    table.erase("f2.parquet");
    table.clock.advance(days{8});
    CHECK(table.vacuum().versions_lost == Numbers{1});
}

TEST_CASE("the table's retention is obeyed, and a shorter one needs force") {
    DeltaTable table(Json{{"delta.deletedFileRetentionDuration", "30 days"}});
    table.append();
    table.overwrite();
    table.clock.advance(days{10});
    CHECK(table.vacuum().file_count() == 0);
    CHECK(error_of([&] { return table.vacuum({.retention = days{7}}); }).kind() == ErrorKind::refused);
    CHECK(planned_paths(table.vacuum({.retention = days{7}, .force = true})) == Paths{"f1.parquet"});
}

TEST_CASE("a longer retention recovers dropped tombstones from older commits, or is refused") {
    DeltaTable table;
    table.append();
    table.clock.advance(days{100});
    table.overwrite();
    table.clock.advance(days{10});
    table.append();
    table.checkpoint();
    CHECK(table.vacuum({.retention = days{30}}).file_count() == 0);
    CHECK(planned_paths(table.vacuum({.log_only = true})) == Paths{"f1.parquet"});

    CHECK(dredge::apply(table.fs, table.cleanup({.retention = days{0}})).ok());
    CHECK(mentions(error_of([&] { return table.vacuum({.retention = days{30}, .force = true}); }), "has forgotten"));
    CHECK(planned_paths(table.vacuum()) == Paths{"f1.parquet"});
    const Plan log_only = table.vacuum({.log_only = true});
    CHECK(log_only.file_count() == 0);
    CHECK(mentions(log_only.notices.at(0), "by listing"));
}

TEST_CASE("log paths are decoded once, and listed names never") {
    DeltaTable table(Json::object(), {}, {"_group"});
    const std::map<std::string, std::string> stored_by_logged{
        {"h=2024-12-13%2000%253A00%253A00/a.parquet", "h=2024-12-13 00%3A00%3A00/a.parquet"},
        {"p=a%20b+c/b.parquet", "p=a b+c/b.parquet"},
        {"_group=1/c.parquet", "_group=1/c.parquet"},
        {"file:///lake/t/d.parquet", "d.parquet"},
        {"/lake//t/./e.parquet", "e.parquet"}};
    for (const auto& [logged, stored] : stored_by_logged) {
        table.put(stored);
        table.commit({DeltaTable::add(logged)});
    }
    table.clock.advance(days{8});
    CHECK(table.vacuum().file_count() == 0);

    table.overwrite();
    table.clock.advance(days{8});
    for (const bool log_only : {true, false}) {
        CHECK(table.vacuum({.log_only = log_only}).file_count() == stored_by_logged.size());
    }
    CHECK(delta::apply_vacuum(table.fs, table.vacuum()).removed.size() == stored_by_logged.size());
}

TEST_CASE("files outside the table are never planned, and protect their namesakes inside it") {
    DeltaTable table;
    write_file(table.fs, "/lake/t2/a.parquet", "x");
    table.put("moved.parquet");
    table.commit({DeltaTable::add("../t2/a.parquet"), DeltaTable::add("dbfs:/mnt/t/moved.parquet")});
    table.commit({table.remove("../t2/a.parquet")});
    table.clock.advance(days{8});
    CHECK(table.vacuum().file_count() == 0);
    CHECK(table.vacuum({.log_only = true}).file_count() == 0);
    CHECK(holds_for(table.vacuum(), "named like a file that the table needs"));
}

TEST_CASE("a logged path with a NUL names no file of the table, and does not stop a vacuum") {
    DeltaTable table;
    table.append();
    table.commit({DeltaTable::add("a%00b.parquet")});
    table.overwrite();
    table.clock.advance(days{8});
    delta::detail::TablePaths paths(table.root);
    CHECK(paths.of_data("a%00b.parquet").place != dredge::detail::Place::inside);
    const Receipt receipt = delta::apply_vacuum(table.fs, table.vacuum({.log_only = true}));
    CHECK(receipt.ok());
    CHECK(receipt.removed.size() == 1);
}

TEST_CASE("a deletion vector's file stays while any live file or fresh tombstone uses it") {
    DeltaTable table(Json::object(), {"deletionVectors"});
    for (const std::string& path : Paths{"a.parquet", "b.parquet", vector_file}) {
        table.put(path);
    }
    table.commit({DeltaTable::add("a.parquet", vector_in_file), DeltaTable::add("b.parquet", vector_in_file)});
    table.commit({table.remove("a.parquet", vector_in_file), DeltaTable::add("a.parquet")});
    table.clock.advance(days{8});
    CHECK(table.vacuum().file_count() == 0);
    table.commit({table.remove("b.parquet", vector_in_file), DeltaTable::add("b.parquet")});
    CHECK(table.vacuum().file_count() == 0);
    table.clock.advance(days{8});
    CHECK(planned_paths(table.vacuum()) == Paths{vector_file});
    CHECK(table.vacuum().versions_lost == Numbers{1, 2});
}

TEST_CASE("vacuum leaves hidden folders, UniForm metadata, nested roots and foreign files") {
    DeltaTable table(Json{{"delta.universalFormat.enabledFormats", "iceberg"}});
    for (const char* path :
         {"metadata/v1.metadata.json", "metadata/x.parquet", "_hidden/x.parquet", "p=1/.stage/x.parquet", "README.md",
          "a/_delta_log/0.json", "a/x.parquet", "b/c/metadata/v1.metadata.json", "b/c/data/x.parquet",
          "d/.hoodie/hoodie.properties", "d/x.parquet", "e/dredge-volume", "e/x.parquet", "_change_data/old.parquet"}) {
        table.put(path);
    }
    table.commit({table.remove("a/x.parquet")});
    table.clock.advance(days{8});
    const Plan plan = table.vacuum({.retention = days{0}, .force = true});
    CHECK(planned_paths(plan) == Paths{"_change_data/old.parquet"});
    CHECK(table.vacuum().notices.size() == 4);
    CHECK(table.vacuum({.log_only = true}).file_count() == 0);
}

TEST_CASE("vacuum refuses a root that another table shares") {
    for (const char* mark : {"metadata/v1.metadata.json", ".hoodie/hoodie.properties", "dredge-properties"}) {
        const DeltaTable table;
        table.put(mark);
        CHECK(error_of([&] { return table.vacuum(); }).kind() == ErrorKind::refused);
    }
}

TEST_CASE("vacuum deletes nothing if any commit is unreadable") {
    DeltaTable table;
    table.append(2);
    table.checkpoint();
    table.put(log_file(1), "{");
    CHECK(error_of([&] { return table.vacuum(); }).path() == table.at(log_file(1)));
}

TEST_CASE("whenever another cleaner trims the log during planning, no live file is planned") {
    for (std::uint64_t step = 0; step < 20; ++step) {
        DeltaTable table;
        table.append(3);
        table.clock.advance(days{90});
        const testing::FaultyFs racing(table.fs);
        std::uint64_t seen = 0;
        racing.script().on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
            if (seen++ == step) {
                table.checkpoint();
                CHECK(dredge::apply(table.fs, table.cleanup({.retention = days{0}})).removed.size() == 3);
            }
            return testing::Fault::none;
        });
        try {
            CHECK(delta::plan_vacuum(AnyFs(racing), table.clock, table.root, {.threads = 1}).file_count() == 0);
        } catch (const Error& error) {
            CHECK((error.kind() == ErrorKind::conflict || error.kind() == ErrorKind::not_found));
        }
    }
}

TEST_CASE("vacuum refuses a log whose newest commits are missing") {
    DeltaTable table;
    table.append(2);
    SUBCASE("as the hint shows") { table.erase(table.checkpoint().at(0)); }
    SUBCASE("as a version checksum shows") { table.put(log_file(2, "crc")); }
    table.erase(log_file(2));
    CHECK(error_of([&] { return table.vacuum(); }).kind() == ErrorKind::refused);
}

TEST_CASE("a restore that races a vacuum keeps its files") {
    DeltaTable table;
    table.append();
    table.overwrite();
    table.clock.advance(days{8});
    const auto restore = [&] { table.commit({DeltaTable::add("f1.parquet"), table.remove("f2.parquet")}); };

    SUBCASE("during the listing") {
        const testing::FaultyFs racing(table.fs);
        racing.script().on_each([&](testing::Operation /*operation*/, std::string_view path) {
            if (path == table.root) {
                restore();
            }
            return testing::Fault::none;
        });
        CHECK(delta::plan_vacuum(AnyFs(racing), table.clock, table.root).file_count() == 0);
    }
    SUBCASE("after the plan") {
        const Plan plan = table.vacuum();
        restore();
        CHECK(holds_for(delta::apply_vacuum(table.fs, plan), "a commit made after the plan"));
    }
    SUBCASE("or is known only to the caller's own guard") {
        const Guard guard = [] { return Paths{"f1.parquet"}; };
        CHECK(delta::apply_vacuum(table.fs, table.vacuum(), {.guard = guard}).removed.empty());
    }
    SUBCASE("and is then cleaned from the log") {
        const Plan plan = table.vacuum();
        restore();
        table.append();
        table.checkpoint();
        CHECK(dredge::apply(table.fs, table.cleanup({.retention = days{0}, .force = true})).ok());
        CHECK_FALSE(delta::apply_vacuum(table.fs, plan).ok());
    }
    SUBCASE("or the table gains an unknown feature") {
        const Plan plan = table.vacuum();
        table.commit({DeltaTable::protocol({"novel"})});
        CHECK_FALSE(delta::apply_vacuum(table.fs, plan).ok());
    }
    CHECK(table.has("f1.parquet"));
}

TEST_CASE("vacuum on disk neither follows a link nor deletes what one leads to") {
    const ScratchFolder scratch;
    const AnyFs fs(PosixFs{});
    DeltaTable source;
    source.commit({DeltaTable::add("alias/live.parquet")});
    for (const std::string& path : source.memory.paths()) {
        write_file(fs, scratch.path() + path, read_file(source.fs, path));
    }
    write_file(fs, scratch / "lake/t/real/live.parquet", "x");
    write_file(fs, scratch / "outside/old.parquet", "x");
    std::filesystem::create_directory_symlink("real", scratch / "lake/t/alias");
    std::filesystem::create_directory_symlink(scratch / "outside", scratch / "lake/t/away");
    const ManualClock later(SystemClock::now() + days{8});
    CHECK(delta::plan_vacuum(fs, later, scratch / "lake/t").file_count() == 0);

    write_file(fs, scratch / ("lake/t/" + log_file(2)), DeltaTable::add("link.parquet").dump());
    std::filesystem::create_symlink("real/live.parquet", scratch / "lake/t/link.parquet");
    CHECK(error_of([&] { return delta::plan_vacuum(fs, later, scratch / "lake/t"); }).kind() == ErrorKind::refused);
}

}  // namespace dredge::test
