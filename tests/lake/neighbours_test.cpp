#include <dredge/table/detail/claims.hpp>
#include <dredge/testing/counting_fs.hpp>

#include "lake/test_lake.hpp"
#include "support/stores.hpp"

namespace dredge::test {
namespace {

using IcebergWriter = testing::IcebergTableWriter<AnyFs>;

const std::string cloned_file = "/lake/t/f1.parquet";

DeltaTable clone_in(const TestLake& lake, const std::string& logged_path = "file:" + cloned_file) {
    DeltaTable clone(lake.clock, lake.delta.memory, "/lake/clone", nlohmann::json::object(), {});
    clone.commit({DeltaTable::add(logged_path)});
    return clone;
}

std::vector<lake::TablePlan> plans_of(const TestLake& lake, const lake::FindOptions& options = {}) {
    return lake::plan_sweep(lake.clock, lake::find_tables(lake.fs, "/lake", options).tables);
}

template <class Outcomes>
const auto& outcome_at(const Outcomes& outcomes, std::string_view path) {
    const auto found = std::ranges::find(outcomes, path, &lake::TableOutcome::path);
    REQUIRE(found != outcomes.end());
    return *found;
}

template <class Outcomes>
bool any_notice_in(const Outcomes& outcomes, std::string_view words) {
    return std::ranges::any_of(outcomes, [&](const lake::TableOutcome& table) {
        return std::ranges::any_of(table.notices, [&](const std::string& notice) { return mentions(notice, words); });
    });
}

/// Two tables that write to "/lake/shared". Each has an expired and a live file there.
void add_sharers(const TestLake& lake) {
    for (const std::string name : {"a", "b"}) {
        const IcebergWriter writer(lake.fs, lake.clock, "/lake/" + name,
                                   {.properties = {{"write.data.path", "/lake/shared"}}});
        const std::string stem = "/lake/shared/" + name;
        for (const std::string age : {"-old.parquet", "-new.parquet"}) {
            write_file(lake.fs, stem + age, "data");
            writer.commit({.add = {{.recorded_path = stem + age, .records = 1}}, .remove = {stem + "-old.parquet"}});
        }
    }
    write_file(lake.fs, "/lake/shared/orphan.parquet", "data");
    lake.clock.advance(days{10});
}

Paths shared_files(const TestLake& lake) {
    Paths names;
    for (const FileInfo& file : list_folder(lake.fs, "/lake/shared")) {
        names.push_back(file.name);
    }
    return names;
}

}  // namespace

TEST_CASE("a sweep keeps what a clone needs, however the clone spells it, and says which table does") {
    for (const char* spelling :
         {"file:/lake/t/f1.parquet", "/lake//t/f%31.parquet", "../t/f1.parquet", "dbfs:/mnt/t/f1.parquet"}) {
        CAPTURE(spelling);
        const TestLake lake;
        clone_in(lake, spelling);
        for (const Paths& excluded : {Paths{}, Paths{"clone"}}) {
            const auto plans = plans_of(lake, {.exclude = excluded});
            const Plan& vacuum = outcome_at(plans, "/lake/t").jobs.at(0).plan;
            CHECK(planned_paths(vacuum) == Paths{"orphan.parquet"});
            CHECK(holds_for(vacuum, "'/lake/clone'"));
            CHECK(vacuum.versions_lost.empty());
        }
        CHECK(std::ranges::all_of(lake.sweep(), &lake::TableReceipt::ok));
        CHECK(lake.fs.stat(cloned_file));
    }
}

TEST_CASE("a clone needs a file until its own retention has passed") {
    const TestLake lake;
    DeltaTable clone = clone_in(lake, "/lake/ice/data/old.parquet");
    clone.overwrite();
    lake.clock.advance(days{6});
    CHECK(outcome_at(lake.sweep(), "/lake/ice").jobs.at(0).receipt.versions_lost.size() == 1);
    CHECK(lake.fs.stat("/lake/ice/data/old.parquet"));
    lake.clock.advance(days{2});
    CHECK(total_bytes(lake.sweep()) == 100);
    CHECK_FALSE(lake.fs.stat("/lake/ice/data/old.parquet"));
}

TEST_CASE("an Iceberg table that is registered twice keeps what either's refs need") {
    for (const bool has_own_location : {true, false}) {
        const TestLake lake;
        auto document = nlohmann::json::parse(read_file(lake.fs, lake.iceberg.table().metadata_file()));
        document["refs"]["quarter"] = {{"type", "tag"}, {"snapshot-id", 1}};
        document["location"] = has_own_location ? "/lake/twin" : "/lake/ice";
        write_file(lake.fs, "/lake/twin/metadata/v1.metadata.json", document.dump());
        const auto tables = lake::find_tables(lake.fs, "/lake", {.include = {"ice"}}).tables;
        const lake::TableReceipt receipt =
            lake::apply_sweep(lake.clock, tables, lake::plan_sweep(lake.clock, tables)).at(0);
        CHECK(holds_for(receipt.jobs.at(0).receipt, "'/lake/twin'"));
        CHECK(receipt.bytes() == 6);
        CHECK(lake.fs.stat(document["snapshots"][0]["manifest-list"].get<std::string>()));
    }
}

TEST_CASE("a second name in a catalog keeps its snapshots from a cleaner of the first") {
    const TestLake lake;
    auto document = nlohmann::json::parse(read_file(lake.fs, lake.iceberg.table().metadata_file()));
    document["refs"]["quarter"] = {{"type", "tag"}, {"snapshot-id", 1}};
    write_file(lake.fs, "/lake/ice/metadata/twin.json", document.dump());
    const auto open = [&](const std::string& name) {
        return lake::folder_access(lake.fs, name == "db.twin" ? "/lake/ice/metadata/twin.json" : "/lake/ice");
    };
    const lake::Lake found = lake::find_tables(lake.fs, "/lake", {{"db.first", "db.twin"}, open});
    const lake::Neighbourhood around(
        lake.clock, found, {.path = "/lake/ice", .format = RootKind::iceberg, .name = "db.first", .in_catalog = true});
    const Plan plan = iceberg::plan_expiry(lake.fs, lake.clock, iceberg::PathCatalog(lake.fs), "/lake/ice",
                                           {.surroundings = around.surroundings(lake::Job::expire)});
    CHECK(plan.file_count() == 0);
    CHECK(holds_for(plan, "'db.twin'"));
}

TEST_CASE("a cleaner's own table never holds its files, so a shorter retention works with the lake in sight") {
    TestLake lake;
    lake.delta.overwrite();
    clone_in(lake);
    const lake::Neighbourhood around(lake.clock, lake::find_tables(lake.fs, "/lake"), {.path = "/lake/t"});
    const delta::VacuumOptions options{
        .retention = days{0}, .force = true, .surroundings = around.surroundings(lake::Job::vacuum)};
    CHECK(planned_paths(lake.delta.vacuum(options)) == Paths{"f2.parquet", "f3.parquet", "orphan.parquet"});
}

TEST_CASE("tables that share a data folder take only their own expired files, and each orphan once") {
    const TestLake lake;
    add_sharers(lake);
    SUBCASE("when both are swept") {
        const std::uint64_t planned = total_bytes(plans_of(lake));
        CHECK(total_bytes(lake.sweep()) == planned);
        CHECK(shared_files(lake) == Paths{"a-new.parquet", "b-new.parquet"});
    }
    SUBCASE("when one is left out") {
        const auto tables = lake::find_tables(lake.fs, "/lake", {.exclude = {"b"}}).tables;
        CHECK(total_bytes(lake::apply_sweep(lake.clock, tables, lake::plan_sweep(lake.clock, tables))) != 0);
        CHECK(shared_files(lake) == Paths{"a-new.parquet", "b-new.parquet", "b-old.parquet"});
    }
    SUBCASE("when one's newest metadata is damaged, the whole folder stays") {
        write_file(lake.fs, "/lake/b/metadata/v3.metadata.json", "{");
        CHECK(any_notice_in(lake.sweep(), "The needs of the Iceberg table '/lake/b' are unknown"));
        CHECK(shared_files(lake).size() == 5);
    }
    SUBCASE("when nothing shows where one writes, nothing there is taken for an orphan") {
        CHECK(any_notice_in(lake.sweep_on(failing_at(lake.fs, "/lake/b/metadata/version-hint.text"), {}), "unknown"));
        CHECK(lake.fs.stat("/lake/shared/b-new.parquet"));
        static_cast<void>(lake.sweep_on(failing_at(lake.fs, "/lake/b"), {}));
        CHECK(lake.fs.stat("/lake/shared/b-new.parquet"));
    }
}

TEST_CASE("a table that cannot be read holds the places that it is known to use, and the rest go on") {
    const TestLake lake;
    DeltaTable clone = clone_in(lake, "/lake/t/f2.parquet");
    SUBCASE("a damaged commit") { clone.put(DeltaTable::log_path(1), "{\n" + clone.content(DeltaTable::log_path(1))); }
    SUBCASE("a catalog that may know more") { clone.commit({DeltaTable::protocol({"catalogManaged"})}); }
    const auto receipts = lake.sweep();
    CHECK(any_notice_in(receipts, "The needs of the Delta table '/lake/clone' are unknown"));
    CHECK(outcome_at(receipts, "/lake/t").bytes() == 0);
    CHECK(holds_for(outcome_at(receipts, "/lake/t").jobs.at(0).receipt, "which cannot be read"));
    CHECK(outcome_at(receipts, "/lake/ice").bytes() != 0);
}

TEST_CASE("a clone's commit counts whenever it lands") {
    const TestLake lake;
    DeltaTable clone = clone_in(lake, "own.parquet");
    const auto borrow = [&] { clone.commit({DeltaTable::add(cloned_file)}); };
    SUBCASE("after the plan") {
        const auto tables = lake.tables();
        const auto plans = lake::plan_sweep(lake.clock, tables);
        borrow();
        CHECK(outcome_at(lake::apply_sweep(lake.clock, tables, plans), "/lake/t").ok());
        CHECK(lake.fs.stat(cloned_file));
    }
    SUBCASE("during the deletes, with a trash") {
        const auto receipts = lake.sweep_on(racing_the_first_delete(lake.fs, borrow), {.trash_run = "r1"});
        CHECK(outcome_at(receipts, "/lake/t").ok());
        CHECK(lake.fs.stat(cloned_file));
    }
    SUBCASE("during the deletes, without one") {
        const auto receipts = lake.sweep_on(racing_the_first_delete(lake.fs, borrow), {});
        CHECK(outcome_at(receipts, "/lake/t").jobs.at(0).receipt.lost == Paths{"f1.parquet"});
    }
}

TEST_CASE("a sweep skips other systems' views, and gives the evidence") {
    const TestLake lake;
    lake.copy_delta_to("/lake/ice/data");
    const std::string metadata = read_file(lake.fs, lake.iceberg.table().metadata_file());
    for (const char* path : {"export/metadata/v1749025517.metadata.json", "paimon/metadata/v1.metadata.json",
                             "paimon/schema/schema-0", "paimon/snapshot/snapshot-1"}) {
        write_file(lake.fs, join_path("/lake", path), metadata);
    }
    IcebergWriter(lake.fs, lake.clock, "/lake/t", {.properties = {{"delta-version", "3"}}}).append({"data/a"});
    const auto receipts = lake.sweep();
    CHECK(std::ranges::all_of(receipts, &lake::TableReceipt::ok));
    CHECK(mentions(outcome_at(receipts, "/lake/ice/data").skip_reason, "data folder of the Iceberg table"));
    CHECK(mentions(outcome_at(receipts, "/lake/export").skip_reason, "clock reading"));
    CHECK(mentions(outcome_at(receipts, "/lake/paimon").skip_reason, "paimon"));
    CHECK(mentions(receipts.back().skip_reason, "UniForm"));
}

TEST_CASE("tables that keep to themselves are read once for a plan, and leave nothing in memory") {
    const TestLake lake;
    const auto reads_for = [&](const std::string& root) {
        const testing::CountingFs counted(lake.fs);
        const auto plans = lake::plan_sweep(lake.clock, lake::find_tables(AnyFs(counted), root).tables);
        CHECK(plans.at(0).claims->empty());
        return counted.calls(testing::Operation::read);
    };
    CHECK(reads_for("/lake") == reads_for("/lake/t") + reads_for("/lake/ice"));
}

TEST_CASE("doctor counts only what a sweep would free, and its advice keeps the lake in sight") {
    const TestLake lake;
    clone_in(lake);
    const auto report = lake::examine(lake.clock, lake::find_tables(lake.fs, "/lake", {.include = {"t"}}).tables);
    CHECK(report.at(0).plan.jobs.at(0).plan.file_count() == 1);
    CHECK(report.at(0).advice.at(0).command == "dredge delta vacuum /lake/t --lake /lake --apply");
}

TEST_CASE("files that were trashed in a shared data folder are listed, undone and emptied with their table") {
    const TestLake lake;
    add_sharers(lake);
    const Paths before = shared_files(lake);
    const Paths sharers{"/lake/a", "/lake/b"};
    REQUIRE(std::ranges::all_of(lake.sweep({.trash_run = "r1"}), &lake::TableReceipt::ok));
    CHECK(shared_files(lake) == Paths{"_dredge_trash", "a-new.parquet", "b-new.parquet"});
    SUBCASE("undo") {
        CHECK(lake::undo(lake.fs, Paths{"/lake/b"}, "r1").at(0).restored.at(0).path == "/lake/shared/b-old.parquet");
        CHECK_FALSE(lake.fs.stat("/lake/shared/a-old.parquet"));
        CHECK(lake::undo(lake.fs, sharers, "r1").at(0).failed.empty());
        CHECK(shared_files(lake) == before);
    }
    SUBCASE("emptying, only in a place that was named") {
        CHECK(
            holds_for(lake::empty_trash(lake.fs, lake.clock, "/lake/a", Paths{"/lake/a"}), "option `data_locations`"));
        CHECK(lake::list_trash(lake.fs, sharers).at(0).files == 2);
        CHECK(lake::empty_trash(lake.fs, lake.clock, "/lake/a", Paths{"/lake/a"}, {.data_locations = {"/lake/shared"}})
                  .ok());
        CHECK(lake::empty_trash(lake.fs, lake.clock, "/lake", sharers).ok());
        CHECK(shared_files(lake).size() == 2);
        CHECK(lake::list_trash(lake.fs, sharers).empty());
    }
}

}  // namespace dredge::test
