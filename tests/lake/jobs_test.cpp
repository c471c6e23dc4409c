#include "lake/test_lake.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::test {

namespace {

/// Deletes the files that it is told to, with no care of its own.
struct Reckless {
    static constexpr std::string_view name = "reckless";
    static constexpr RootKind format = RootKind::delta;

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (Paths, paths), (std::optional<std::string>, root),
                                 (std::vector<std::int64_t>, ids), (std::uint8_t, level));
    };
    Options options{};

    [[nodiscard]] Plan plan(const lake::JobContext& context) const {
        Plan result = context.empty_plan();
        result.root = options.root.value_or(result.root);
        for (const std::string& path : options.paths) {
            result.stages.push_back({{path, 4, "asked for"}});
        }
        return result;
    }

    [[nodiscard]] Receipt run(const lake::JobRun& run) const { return run.apply(plan(run)); }
};

/// Writes a note into each Iceberg table that lacks one.
struct Sign {
    static constexpr std::string_view name = "sign";
    static constexpr RootKind format = RootKind::iceberg;

    struct Options {};
    Options options{};

    static lake::Change plan(const lake::JobContext& context) {
        return {.is_needed = !context.table.fs().stat(context.table.path() + "/_note"), .fields = {{"signed", false}}};
    }

    static lake::Change run(const lake::JobRun& run) {
        write_file(run.table.fs(), run.table.path() + "/_note", "");
        return {.is_needed = true, .fields = {{"signed", true}}};
    }
};

std::vector<lake::TablePlan> through_a_file(const std::vector<lake::TablePlan>& plans,
                                            std::span<const lake::AnyJob> jobs = {}) {
    return lake::parse_saved_plan(lake::format_saved_plan({.tables = plans}), "", jobs).tables;
}

JsonValue another_value(const std::string& option, const JsonValue& usual) {
    if (usual.is_boolean()) {
        return true;
    }
    if (usual.is_array()) {
        return {"9007199254740993"};
    }
    return option == "keep_last" ? JsonValue(3) : JsonValue("9 days");
}

}  // namespace

TEST_CASE("every option of every standard job comes back from a saved plan") {
    const TestLake lake;
    std::size_t options_seen = 0;
    for (const lake::AnyJob& job : lake::standard_jobs()) {
        const JsonValue usual = job.options();
        for (const auto& option : usual.items()) {
            CAPTURE(option.key());
            const lake::AnyJob changed =
                job.with_options({{option.key(), another_value(option.key(), option.value())}});
            const auto plans = through_a_file(lake::plan_sweep(lake.clock, lake.tables(), {.jobs = {changed}}));
            REQUIRE(plans.size() == 1);
            CHECK(changed.options() != usual);
            CHECK(lake::job_of(plans[0].jobs.at(0)).options() == changed.options());
            ++options_seen;
        }
    }
    CHECK(options_seen == 16);
}

TEST_CASE("a numbered job and its settings still say what runs") {
    const TestLake lake;
    auto plans = lake::plan_sweep(lake.clock, lake.tables());
    lake::JobPlan& vacuum = plans.at(1).jobs.at(0);
    SUBCASE("changed after the planning") { vacuum.settings.retention = days{100}; }
    SUBCASE("made by hand") { vacuum = {lake::Job::vacuum, {.retention = days{100}}, vacuum.plan}; }
    CHECK(lake::apply_sweep(lake.clock, lake.tables(), plans).at(1).ok());
    CHECK(lake.delta.has("orphan.parquet"));
    CHECK_FALSE(lake.delta.has(DeltaTable::log_path(0)));
}

TEST_CASE("an option that a job lacks, or a value that does not fit, is refused by name") {
    const lake::AnyJob job = Reckless{};
    const auto refusal = [&](const JsonValue& changes) { return error_of([&] { return job.with_options(changes); }); };
    CHECK(mentions(refusal({{"pahts", nullptr}}), "no option 'pahts'"));
    CHECK(mentions(refusal({{"level", 256}}), "in 'level', '256' is not a whole number"));
    CHECK(mentions(refusal({{"level", 1.5}}), "'level'"));
    CHECK(mentions(refusal({{"paths", "a"}}), "is not a list"));
    CHECK(mentions(refusal({{"ids", {"x"}}}), "'ids'"));
    CHECK(mentions(refusal({{"root", 1}}), "is not text"));
    CHECK(refusal(JsonValue::array()).kind() == ErrorKind::invalid_argument);
}

TEST_CASE("jobs from outside run in a sweep, with JSON, a saved plan and the trash") {
    const TestLake lake;
    lake.delta.put("notes.txt");
    const std::vector<lake::AnyJob> jobs{Reckless{{.paths = {"notes.txt"}, .ids = {INT64_MAX}}}, Sign{}};
    const auto plans = lake::plan_sweep(lake.clock, lake.tables(), {.jobs = jobs});
    CHECK(as_json(plans.at(0))["jobs"][0]["signed"] == false);
    CHECK(as_json(plans.at(1))["jobs"][0]["options"]["ids"][0] == "9223372036854775807");
    CHECK(mentions(error_of([&] { return through_a_file(plans); }), "no job 'sign'"));

    const std::vector<lake::AnyJob> known{Sign{}, Reckless{}};
    const auto receipts =
        lake::apply_sweep(lake.clock, lake.tables(), through_a_file(plans, known), {.trash_run = "r"});
    CHECK(as_json(receipts.at(0))["jobs"][0]["signed"] == true);
    CHECK(receipts.at(1).jobs.at(0).name() == "reckless");
    CHECK_FALSE(lake.delta.has("notes.txt"));
    CHECK(lake::plan_sweep(lake.clock, lake.tables(), {.jobs = jobs}).at(0).jobs.empty());
    CHECK(lake::undo(lake.fs, both_tables, "r").at(0).restored.size() == 1);
}

TEST_CASE("a job from outside takes nothing that another table needs, and stays in its table") {
    const TestLake lake;
    DeltaTable clone(lake.clock, lake.delta.memory, "/lake/z", nlohmann::json::object(), {});
    const std::vector<lake::AnyJob> jobs{Reckless{{.paths = {"f1.parquet", "f2.parquet"}}}};
    clone.commit({DeltaTable::add("/lake/t/f1.parquet")});
    const auto plans = lake::plan_sweep(lake.clock, lake.tables(), {.jobs = jobs});
    CHECK(plans.at(1).jobs.at(0).plan.held.at(0).code == "needed_by_other_table");
    clone.commit({DeltaTable::add("/lake/t/f2.parquet")});
    CHECK(lake::apply_sweep(lake.clock, lake.tables(), plans).at(1).bytes() == 0);
    CHECK((lake.delta.has("f1.parquet") && lake.delta.has("f2.parquet")));

    const lake::AnyJob stray = Reckless{{.paths = {"data/new.parquet"}, .root = "/lake/ice"}};
    CHECK(lake::plan_sweep(lake.clock, lake.tables(), {.jobs = {stray}}).at(1).error->kind() == ErrorKind::refused);
}

TEST_CASE("a job that uses the trash obeys a retention that was raised while its journal was planned") {
    TestLake lake;
    const testing::FaultyFs watched(lake.fs);
    bool is_raised = false;
    watched.script().on_each([&](testing::Operation operation, std::string_view path) {
        const bool reads_a_commit = operation == testing::Operation::read && path.ends_with("3.json");
        if (reads_a_commit && !std::exchange(is_raised, true)) {
            lake.delta.commit({DeltaTable::metadata({{"delta.deletedFileRetentionDuration", "interval 100 days"}})});
        }
        return testing::Fault::none;
    });
    const lake::OpenTable table({.path = "/lake/t", .format = RootKind::delta, .open = [&] {
                                     return lake::folder_access(AnyFs(watched), "/lake/t");
                                 }});
    const lake::JobContext context{.table = table, .now = lake.clock.now(), .threads = 1};
    CHECK(lake::run_job(lake::Vacuum{}, {context, AnyClock(lake.clock), {}, "run"}).receipt.removed.empty());
    CHECK(is_raised);
    CHECK(lake.delta.has("f1.parquet"));
}

TEST_CASE("a sweep fetches each commit, checkpoint and manifest once") {
    TestLake lake;
    lake.copy_delta_to("/lake/u");
    const testing::FaultyFs watched(lake.fs);
    std::map<std::string, int> reads;
    watched.script().on_each([&](testing::Operation operation, std::string_view path) {
        const bool is_pointer =
            mentions(path, "metadata.json") || mentions(path, "version-hint") || mentions(path, "_last_checkpoint");
        if (operation == testing::Operation::read && !is_pointer) {
            ++reads[std::string(path)];
        }
        return testing::Fault::none;
    });
    const auto tables = lake::find_tables(AnyFs(watched), "/lake", {.threads = 1}).tables;
    const auto plans = lake::plan_sweep(lake.clock, tables, {.threads = 1});
    lake.delta.commit({DeltaTable::add("orphan.parquet")});
    const auto receipts = lake::apply_sweep(lake.clock, tables, plans, {.threads = 1});

    CHECK(std::ranges::all_of(receipts,
                              [](const lake::TableReceipt& table) { return table.ok() && table.bytes() != 0; }));
    CHECK(lake.delta.has("orphan.parquet"));
    CHECK(reads.size() > 12);
    for (const auto& [path, count] : reads) {
        // The checkpoint that replaces the deleted commits is proved again.
        CHECK_MESSAGE(count == (mentions(path, "2.checkpoint.") ? 2 : 1), path);
    }
}

TEST_CASE("what a sweep has read does not hide a later change to the log") {
    const TestLake lake;
    const auto tables = lake.tables();
    const auto plans = lake::plan_sweep(lake.clock, tables);
    const std::string checkpoint = lake.delta.at(DeltaTable::log_path(2, "checkpoint.parquet"));
    const FileInfo before = *lake.fs.stat(checkpoint);
    const std::string noise(before.bytes, 'x');
    SUBCASE("that the listing shows") { lake.delta.memory.put(checkpoint, noise, before.modified + Duration{1}); }
    SUBCASE("that it does not") { lake.delta.memory.put(checkpoint, noise, before.modified); }
    static_cast<void>(lake::apply_sweep(lake.clock, tables, plans));
    CHECK(lake.delta.has(DeltaTable::log_path(0)));
}

TEST_CASE("no history is expired once a manifest of the kept snapshot is lost, though the sweep has read it") {
    const TestLake lake;
    const auto tables = lake::find_tables(lake.fs, "/lake/ice").tables;
    const auto plans = lake::plan_sweep(lake.clock, tables);
    REQUIRE(plans.at(0).jobs.at(0).plan.versions_lost.size() == 1);
    const std::string list = iceberg::open_table(lake.fs, "/lake/ice").metadata().snapshot(2)->manifest_list;
    const FileInfo before = lake.fs.stat(list).value();
    const std::string noise(before.bytes, 'x');
    SUBCASE("deleted") { static_cast<void>(lake.fs.remove("/", std::array{std::string_view(list).substr(1)})); }
    SUBCASE("cut") { lake.delta.memory.put(list, "Obj", before.modified); }
    SUBCASE("overwritten") { lake.delta.memory.put(list, noise, lake.clock.now()); }
    SUBCASE("rotten, hours later") {
        lake.delta.memory.put(list, noise, before.modified);
        lake.clock.advance(std::chrono::hours{7});
    }
    const Contents damaged = lake.contents();
    CHECK_FALSE(lake::apply_sweep(lake.clock, tables, plans).at(0).ok());
    CHECK(lake.contents() == damaged);
}

TEST_CASE("a session runs one job by the table's name, and every reason has a code") {
    const ManualClock clock(Time{days{20'000}});
    DeltaTable table(clock, MemoryFs(clock), "mem://lake/t", nlohmann::json::object(), {});
    table.append();
    table.overwrite();
    table.put("README");
    clock.advance(days{40});
    Stores stores;
    stores.add({.schemes = {"mem"}, .open = [&](const StoreProperties& /*vended*/) { return table.fs; }});
    const lake::Session session({.stores = stores, .clock = AnyClock(clock)});

    const JsonValue plan = as_json(session.run(lake::Vacuum{}, "mem://lake/t/"));
    CHECK(plan["files"][0]["code"] == "removed_data");
    CHECK(plan["held"][0]["code"] == "unknown_kind");
    CHECK(mentions(plan["held"][0]["reason"].get<std::string>(), "option `unknown_files`"));
    CHECK(table.has("f1.parquet"));

    const lake::JobOutcome moved = session.run(lake::Vacuum{}, table.root, {.intent = {.apply = true, .trash = true}});
    CHECK(table.has("_dredge_trash/" + moved.trash_run + "/files/f1.parquet"));
    CHECK(as_json(session.run(lake::Checkpoint{}, table.root))["written"].empty());
    CHECK(as_json(session.run(lake::Checkpoint{}, table.root, {.intent = {.apply = true}}))["written"].size() == 1);
    CHECK(error_of([&] { return session.run(lake::Cleanup{{.retention = Duration{}}}, table.root); }).kind() ==
          ErrorKind::refused);
    CHECK(error_of([&] { return session.find({}); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace dredge::test
