#include <dredge/lake/json.hpp>
#include <dredge/testing/counting_fs.hpp>
#include <dredge/testing/flat_fs.hpp>

#include "lake/test_lake.hpp"

// Sweeps of a store that is listed flat, and once.
namespace dredge::test {
namespace {

struct FlatLake : TestLake {
    testing::CountingFs<testing::FlatFs<AnyFs>> counted{testing::FlatFs(fs)};
    AnyFs flat{counted};

    void add_dead_partitions(int count) {
        for (int i = 0; i < count; ++i) {
            delta.put("p=" + std::to_string(i) + "/orphan.parquet");
            write_file(fs, "/lake/ice/data/p=" + std::to_string(i) + "/orphan.parquet", "orphan");
        }
        clock.advance(days{40});
    }

    [[nodiscard]] std::vector<lake::Table> found() const { return lake::find_tables(flat, "/lake").tables; }

    [[nodiscard]] lake::SweepOutcome sweep_in_session(const lake::SweepRequest& request) const {
        return lake::Session({.clock = AnyClock(clock)}).sweep(lake::find_tables(flat, "/lake"), request);
    }
};

Paths paths_of(const lake::TableReceipt& table) {
    Paths paths;
    for (const std::span<const PlannedFile> files : table.files()) {
        std::ranges::transform(files, std::back_inserter(paths), &PlannedFile::path);
    }
    return paths;
}

}  // namespace

TEST_CASE("the listings of a sweep do not grow with its partitions" * doctest::test_suite("concurrent")) {
    const auto listings_with = [](int partitions) {
        FlatLake lake;
        lake.add_dead_partitions(partitions);
        const auto receipts = lake.sweep_on(lake.flat, {});
        CHECK(std::cmp_greater(receipts.at(0).file_count(), partitions));
        CHECK(std::cmp_greater(receipts.at(1).file_count(), partitions));
        return lake.counted.calls(testing::Operation::list);
    };
    CHECK(listings_with(200) == listings_with(5));
}

TEST_CASE("a flat listing leads to the plans that a walk does") {
    FlatLake lake;
    lake.add_dead_partitions(3);
    lake.copy_delta_to("/lake/t/p=1/nested");
    const auto text_for = [&](const std::vector<lake::Table>& tables) {
        return format_json(as_json(lake::SweepOutcome{.plans = lake::plan_sweep(lake.clock, tables)}), 2);
    };
    CHECK(text_for(lake.found()) == text_for(lake.tables()));
}

TEST_CASE("a live file that is newer than the shared listing is looked up, and is not called missing") {
    FlatLake lake;
    const auto tables = lake.found();
    lake.delta.append();
    lake.iceberg.append({"data/late.parquet"});
    for (const lake::TablePlan& plan : lake::plan_sweep(lake.clock, tables)) {
        CHECK_FALSE(plan.error);
        for (const lake::JobPlan& job : plan.jobs) {
            CHECK(std::ranges::none_of(job.plan.notices,
                                       [](const std::string& text) { return mentions(text, "missing"); }));
            CHECK_FALSE(holds_for(job.plan, "missing"));
        }
        CHECK(plan.bytes() > 0);
    }
}

TEST_CASE("a job that deletes sees what has changed since the shared listing") {
    for (const int partitions : {2, 50}) {
        FlatLake lake;
        lake.add_dead_partitions(partitions);
        const auto tables = lake.found();
        const auto plans = lake::plan_sweep(lake.clock, tables);
        lake.delta.put("p=0/orphan.parquet", "rewritten");
        write_file(lake.fs, "/lake/ice/data/p=0/orphan.parquet", "rewritten");
        lake.copy_delta_to("/lake/t/p=1");
        const auto receipts = lake::apply_sweep(lake.clock, tables, plans);
        CHECK(std::ranges::all_of(receipts, &lake::TableReceipt::ok));
        CHECK(lake.delta.has("p=0/orphan.parquet"));
        CHECK(lake.delta.has("p=1/orphan.parquet"));
        CHECK(lake.fs.stat("/lake/ice/data/p=0/orphan.parquet"));
        CHECK_FALSE(lake.delta.has("orphan.parquet"));
    }
}

TEST_CASE("with nothing to delete, a vacuum fetches no commit that a checkpoint covers") {
    DeltaTable table;
    table.append(30);
    table.checkpoint();
    const testing::FaultyFs watched{testing::FlatFs(table.fs)};
    std::atomic<int> commits{0};
    watched.script().on_each([&](testing::Operation operation, std::string_view path) {
        commits += operation == testing::Operation::read && path.ends_with(".json") ? 1 : 0;
        return testing::Fault::none;
    });
    CHECK(delta::plan_vacuum(AnyFs(watched), table.clock, table.root).file_count() == 0);
    CHECK(commits == 0);
}

TEST_CASE("the trash is found without a listing for each folder") {
    const auto listings_with = [](int partitions) {
        FlatLake lake;
        lake.add_dead_partitions(partitions);
        const Contents before = lake.contents();
        const std::string run =
            lake.sweep_in_session({.intent = {.apply = true, .trash = true}, .keeps_planned_files = false}).run;
        const std::uint64_t earlier = lake.counted.calls(testing::Operation::list);
        CHECK(lake::undo(lake.flat, both_tables, run).size() == 2);
        CHECK(std::ranges::all_of(before, [&](const auto& file) { return lake.fs.stat(file.first).has_value(); }));
        return lake.counted.calls(testing::Operation::list) - earlier;
    };
    CHECK(listings_with(50) == listings_with(5));
}

TEST_CASE("a sweep that keeps no planned files deletes the same, and no more than it planned") {
    const FlatLake whole;
    const lake::SweepOutcome expected = whole.sweep_in_session({.intent = {.apply = true}});
    const FlatLake lake;
    const auto add_old_orphan = [&](std::size_t done, std::size_t total) {
        if (done == total) {
            lake.delta.memory.put("/lake/t/unplanned.parquet", "x", Time{});
        }
    };
    const lake::SweepOutcome outcome = lake.sweep_in_session(
        {.intent = {.apply = true}, .options = {.progress = add_old_orphan}, .keeps_planned_files = false});
    CHECK(lake.delta.has("unplanned.parquet"));
    CHECK(paths_of(outcome.receipts.at(1)) == paths_of(expected.receipts.at(1)));
    CHECK(outcome.receipts.at(0).file_count() == expected.receipts.at(0).file_count());
    CHECK(outcome.plans.at(1).files().empty());
    CHECK(outcome.plans.at(1).bytes() == expected.plans.at(1).bytes());
    CHECK(error_of([&] { return dredge::apply(lake.fs, outcome.plans.at(0).jobs.at(0).plan); }).kind() ==
          ErrorKind::refused);
}

TEST_CASE("a sweep's document is the same in pieces") {
    FlatLake lake;
    lake.add_dead_partitions(1100);
    lake.delta.put("\n      \"files\": [\xFF.parquet");
    lake.clock.advance(days{40});
    for (const bool apply : {false, true, true}) {
        const lake::SweepOutcome outcome = lake.sweep_in_session({.intent = {.apply = apply}});
        std::string text;
        write_json(outcome, [&](std::string_view piece) { text += piece; });
        CHECK((text == format_json(as_json(outcome), 2)));
    }
}

TEST_CASE("a commit of several pieces reads as one") {
    DeltaTable table;
    const nlohmann::json padding{{"stats", std::string(100'000, 'x')}};
    std::vector<nlohmann::json> adds;
    adds.reserve(100);
    for (int i = 0; i < 100; ++i) {
        adds.push_back(DeltaTable::add(std::to_string(i) + ".parquet", padding));
    }
    table.commit(adds);
    CHECK(table.live().size() == 100);
}

}  // namespace dredge::test
