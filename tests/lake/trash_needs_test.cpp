#include "lake/test_lake.hpp"
#include "support/stores.hpp"

namespace dredge::test {
namespace {

Receipt empty_all(const TestLake& lake, const Paths& tables = both_tables) {
    return lake::empty_trash(lake.fs, lake.clock, "/lake", tables);
}

bool is_trashed(const TestLake& lake, const std::string& path) {
    return lake.delta.has("_dredge_trash/r1/files/" + path);
}

void vacuum_to_trash(const TestLake& lake, const delta::VacuumOptions& options) {
    const Plan plan = lake.delta.vacuum(options);
    REQUIRE(delta::apply_vacuum(lake::open_trash(lake.fs, plan, "r1", lake.clock.now()), plan).ok());
}

}  // namespace

TEST_CASE("a restore that lands while its files move to the trash gets them back") {
    TestLake lake;
    const auto restore = [&] { lake.delta.commit({DeltaTable::add("f1.parquet")}); };
    const Plan plan = lake.delta.vacuum();
    const AnyFs trash = lake::open_trash(racing_the_first_delete(lake.fs, restore), plan, "r1", lake.clock.now());
    const Receipt receipt = delta::apply_vacuum(trash, plan);
    CHECK(receipt.ok());
    CHECK(receipt.removed.size() == 1);
    CHECK(readable_versions(lake.fs, "/lake/t").back() == 4);
}

TEST_CASE("a slow Iceberg commit gets back its manifest, and what that lists") {
    const TestLake lake;
    lake.iceberg.append({"data/slow.parquet"});
    const std::string committed = lake.iceberg.table().metadata_file();
    lake.fs.move("/lake/ice", "metadata/v4.metadata.json", "_waiting");
    lake.clock.advance(days{4});
    const auto land = [&] { lake.fs.move("/lake/ice", "_waiting", "metadata/v4.metadata.json"); };
    const iceberg::PathCatalog catalog(lake.fs);
    const Plan plan = iceberg::plan_orphan_removal(lake.fs, lake.clock, catalog, "/lake/ice");
    REQUIRE(plan.file_count() == 4);
    const AnyFs trash = lake::open_trash(racing_the_first_delete(lake.fs, land), plan, "r1", lake.clock.now());
    CHECK(iceberg::remove_orphans(trash, lake.clock, catalog, "/lake/ice").ok());
    CHECK(lake.iceberg.table().metadata_file() == committed);
    CHECK(lake::examine(lake.clock, lake::find_tables(lake.fs, "/lake/ice").tables).at(0).readable_since());
}

TEST_CASE("emptying the trash holds what a table has come to need, with its journal") {
    TestLake lake;
    REQUIRE(total_bytes(lake.sweep({.trash_run = "r1"})) != 0);
    lake.delta.commit({DeltaTable::add("f1.parquet")});
    lake.iceberg.commit({.add = {{.recorded_path = "/lake/ice/data/old.parquet"}}});
    const Receipt receipt = empty_all(lake);
    CHECK(receipt.ok());
    CHECK(receipt.held.at(0).files == 2);
    CHECK(mentions(receipt.notices.at(0), "function `undo`"));
    for (const lake::TrashedRun& run : lake::list_trash(lake.fs, both_tables)) {
        CHECK((run.files == 1 && run.time));
    }
    CHECK(lake::undo(lake.fs, both_tables, "r1").size() == 2);
    CHECK((lake.delta.has("f1.parquet") && lake.fs.stat("/lake/ice/data/old.parquet")));
}

TEST_CASE("what the trash must keep is judged by the retention of the run that filled it") {
    TestLake lake;
    lake.delta.overwrite();
    SUBCASE("a forced run frees what the table's own retention would keep") {
        vacuum_to_trash(lake, {.retention = days{0}, .force = true});
        REQUIRE(is_trashed(lake, "f2.parquet"));
        CHECK(empty_all(lake).held.empty());
    }
    SUBCASE("a longer run keeps a file that was restored and removed again") {
        vacuum_to_trash(lake, {.retention = days{20}});
        lake.delta.commit({DeltaTable::add("f1.parquet")});
        lake.delta.commit({lake.delta.remove("f1.parquet")});
        lake.clock.advance(days{19});
        CHECK(empty_all(lake).held.at(0).files == 1);
        lake.clock.advance(days{2});
        CHECK(empty_all(lake).held.empty());
    }
    SUBCASE("a journal without a retention keeps only what was removed after its run") {
        vacuum_to_trash(lake, {.retention = days{0}, .force = true});
        const std::string journal = "_dredge_trash/r1/" + list_folder(lake.fs, "/lake/t/_dredge_trash/r1").back().name;
        auto document = nlohmann::json::parse(lake.delta.content(journal));
        REQUIRE(document.erase("retention_ms") == 1);
        lake.delta.put(journal, document.dump());
        lake.delta.commit({DeltaTable::add("f1.parquet")});
        lake.delta.commit({lake.delta.remove("f1.parquet")});
        CHECK(empty_all(lake).held.at(0).files == 1);
        CHECK(is_trashed(lake, "f1.parquet"));
    }
}

TEST_CASE("the trash keeps what a clone needs, and all that an unreadable table might") {
    const TestLake lake;
    vacuum_to_trash(lake, {});
    SUBCASE("a clone") {
        DeltaTable clone(lake.clock, lake.delta.memory, "/lake/clone", nlohmann::json::object(), {});
        clone.commit({DeltaTable::add("/lake/t/f1.parquet")});
        CHECK(holds_for(empty_all(lake, {"/lake/clone", "/lake/t"}), "'/lake/clone'"));
        CHECK_FALSE(is_trashed(lake, "orphan.parquet"));
    }
    SUBCASE("damage") {
        lake.delta.put(DeltaTable::log_path(3), "{");
        CHECK(empty_all(lake).removed.empty());
        CHECK(mentions(empty_all(lake).notices.at(1), "cannot be read"));
    }
    CHECK(is_trashed(lake, "f1.parquet"));
}

TEST_CASE("a restore that lands while the trash is being emptied is spared or reported") {
    TestLake lake;
    vacuum_to_trash(lake, {});
    const auto restore = [&] { lake.delta.commit({DeltaTable::add("f1.parquet")}); };
    SUBCASE("before the round") {
        const Guard before_round = [&] {
            restore();
            return Paths{};
        };
        CHECK(lake::empty_trash(lake.fs, lake.clock, "/lake", both_tables, {}, {.guard = before_round}).ok());
        CHECK(is_trashed(lake, "f1.parquet"));
    }
    SUBCASE("during it") {
        const Receipt receipt =
            lake::empty_trash(racing_the_first_delete(lake.fs, restore), lake.clock, "/lake", Paths{"/lake/t"});
        CHECK(receipt.lost == Paths{"t/_dredge_trash/r1/files/f1.parquet"});
    }
}

TEST_CASE("doctor advises emptying only the runs that are a week old") {
    const TestLake lake;
    vacuum_to_trash(lake, {});
    const auto trash_command = [&] {
        const auto report = lake::examine(lake.clock, lake::find_tables(lake.fs, "/lake/t").tables);
        REQUIRE(mentions(report.at(0).advice.back().finding, "the trash holds"));
        return report.at(0).advice.back().command;
    };
    lake.clock.advance(days{6});
    CHECK(trash_command().empty());
    lake.clock.advance(days{1});
    CHECK(trash_command() == "dredge trash empty /lake/t --older-than 7d --apply");
}

TEST_CASE("undo puts a stale hint back only if the table has no newer one") {
    for (const bool has_newer : {false, true}) {
        const TestLake lake;
        const std::string hint = "_delta_log/_last_checkpoint";
        lake.delta.put(hint, R"({"version": 1})");
        const Plan plan = lake.delta.cleanup();
        REQUIRE(dredge::apply(lake::open_trash(lake.fs, plan, "r1", lake.clock.now()), plan).ok());
        REQUIRE_FALSE(lake.delta.has(hint));
        if (has_newer) {
            lake.delta.checkpoint();
        }
        CHECK(lake::undo(lake.fs, both_tables, "r1").at(0).held.empty());
        CHECK(nlohmann::json::parse(lake.delta.content(hint))["version"] == (has_newer ? 3 : 1));
        CHECK(lake::list_trash(lake.fs, both_tables).empty());
    }
}

TEST_CASE("a saved plan is refused by a table that has taken its table's place") {
    TestLake lake;
    const std::string text = lake::format_saved_plan({.tables = lake::plan_sweep(lake.clock, lake.tables())});
    nlohmann::json metadata = DeltaTable::metadata(nlohmann::json::object());
    metadata["metaData"]["id"] = "another";
    lake.delta.commit({metadata});
    lake.iceberg.edit([](nlohmann::json& document) { document["table-uuid"] = "another"; });
    const Contents before = lake.contents();
    for (const auto& receipt :
         lake::apply_sweep(lake.clock, lake.tables(), lake::parse_saved_plan(text).tables, {.trash_run = "r1"})) {
        CHECK(receipt.error.value().kind() == ErrorKind::refused);
    }
    CHECK((lake.contents() == before));
}

}  // namespace dredge::test
