#include <dredge/iceberg/catalogs/pointer_catalog.hpp>
#include <dredge/testing/iceberg_pointer.hpp>

#include "lake/test_lake.hpp"

namespace dredge::test {
namespace {

/// The Iceberg table of a `TestLake` as "db.ice", after one commit through the catalog.
struct CataloguedLake : TestLake {
    testing::MockPointer pointer;
    iceberg::PointerCatalog<testing::MockPointer> catalog{pointer, fs};
    lake::CatalogSource source{
        {"db.ice"}, [this](const std::string& name) { return lake::Access{fs, iceberg::AnyCatalog(catalog), name}; }};

    CataloguedLake() {
        pointer.put("db.ice", iceberg.table().metadata_file());
        tag("kept", 2);
    }

    void tag(const std::string& name, std::int64_t snapshot) const {
        const iceberg::Commit commit{{}, {iceberg::SetRef{name, {.snapshot_id = snapshot, .is_branch = false}}}};
        REQUIRE(catalog.update("db.ice", catalog.load("db.ice"), commit).outcome == CommitOutcome::landed);
    }
};

}  // namespace

TEST_CASE("a sweep plans from what the catalog told the search, and runs on what it says then") {
    const CataloguedLake made;
    const int before = made.pointer.reads();
    const std::vector<lake::Table> tables = lake::find_tables(made.source).tables;
    const auto plans = lake::plan_sweep(made.clock, tables, {});
    CHECK(made.pointer.reads() - before == 1);
    REQUIRE(plans[0].jobs[0].plan.versions_lost == std::vector<std::int64_t>{1});

    made.tag("rescued", 1);
    CHECK(lake::apply_sweep(made.clock, tables, plans, {})[0].ok());
    CHECK(made.fs.stat("/lake/ice/data/old.parquet"));
    CHECK(!made.fs.stat("/lake/ice/data/orphan.parquet"));
}

TEST_CASE("a commit between the search and the plan is seen") {
    const CataloguedLake made;
    const std::vector<lake::Table> tables = lake::find_tables(made.source).tables;
    made.tag("rescued", 1);
    made.tag("again", 1);
    const auto plans = lake::plan_sweep(made.clock, tables, {});
    CHECK((plans[0].jobs[0].plan.versions_lost.empty() && plans[0].notices.empty()));
}

TEST_CASE("a forbidden namespace may hide a table, and a listed Delta table is found only in a named place") {
    CataloguedLake made;
    made.source.forbidden = {{"hr", "not yours"}};
    made.source.others = {{"db.delta", RootKind::delta, "/lake/t"}};
    made.source.storage_of = [&](const std::string& /*path*/) { return made.fs; };
    const lake::Lake alone = lake::find_tables(made.source);
    CHECK((alone.tables.size() == 1 && alone.out_of_reach == Paths{"db.delta"}));
    CHECK((alone.forbidden.size() == 1 && alone.sight->unlisted.size() == 1 && alone.unlisted.empty()));

    const lake::Lake named = lake::find_tables(made.source, {.include = {"db.d*"}, .data_locations = {"/lake"}});
    REQUIRE(named.tables.size() == 1);
    CHECK((named.tables[0].name == "db.delta" && !named.tables[0].in_catalog && named.out_of_reach.empty()));
}

}  // namespace dredge::test
