#include <dredge/delta/trace.hpp>

#include "nightly/night.hpp"
#include "rewrite/helpers.hpp"
#include "rewrite/row_table.hpp"

namespace dredge::test {
namespace {

constexpr const char* compact_all = "[defaults]\njobs = ['compact', 'vacuum', 'checkpoint']\nmin_files = 2\n";

/// "/lake/t" has six files of a row each, and "/lake/wide" four of 5,000 rows.
struct SmallFiles {
    RowTable narrow;
    Night night{narrow.fs, narrow.clock};

    SmallFiles() {
        for (std::int64_t id = 0; id < 4; ++id) {
            narrow.append_rows(ids_from(id * 5000, 5000));
        }
        for (const std::string& path : narrow.memory.paths()) {
            narrow.memory.put("/lake/wide" + path.substr(7), read_file(narrow.fs, path), narrow.clock.now());
        }
        std::vector<nlohmann::json> removals;
        for (const std::string& path : narrow.live()) {
            removals.push_back(narrow.remove(path));
        }
        narrow.commit_next(removals);
        for (std::int64_t id = 0; id < 6; ++id) {
            narrow.append_rows({id});
        }
    }

    [[nodiscard]] std::size_t live_files(const char* table) const {
        return delta::load_snapshot(narrow.fs, table).files.size();
    }
};

TEST_CASE("a budget of bytes goes to the table that loses the most files for it, and the next run goes on") {
    const SmallFiles lake;
    const auto rows = lake.narrow.rows();
    const std::uint64_t budget = delta::load_snapshot(lake.narrow.fs, "/lake/wide").bytes();
    const std::string policy = compact_all + ("[budget]\nmax_rewrite = " + std::to_string(budget));

    const lake::SweepOutcome first = lake.night.sweep(policy);
    CHECK((lake.live_files("/lake/t") == 1 && lake.live_files("/lake/wide") == 2));
    CHECK(first.receipts[0].rewritten_bytes() + first.receipts[1].rewritten_bytes() <= budget);
    const lake::Setback& left = setback_of(first.receipts[1], "compact");
    CHECK((left.outcome == lake::Outcome::deferred && left.files == 1 && left.bytes != 0));
    CHECK(first.outcome() == lake::Outcome::done);

    for (int night = 0; night < 2; ++night) {
        lake.night.sweep(policy);
    }
    CHECK((lake.live_files("/lake/wide") == 1 && lake.narrow.rows() == rows));
    CHECK(lake.night.sweep(policy).outcome() == lake::Outcome::nothing_to_do);
}

TEST_CASE("a group that no run can afford is told of") {
    const SmallFiles lake;
    const lake::SweepOutcome outcome =
        lake.night.sweep("[defaults]\njobs = ['compact']\nsort_by = ['id']\n[budget]\nmax_rewrite = 100");
    CHECK(outcome.count(lake::Outcome::deferred) == 2);
    CHECK(mentions(outcome.receipts[1].notices.at(0), "No run within the budget"));
}

TEST_CASE("a budget of deletes takes the largest files first, and its runs end where one without it does") {
    const TestLake unlimited;
    Night{unlimited.fs, unlimited.clock}.sweep("");
    for (const int budget : {1, 2, 5}) {
        const TestLake lake;
        lake.delta.put("large.parquet", std::string(9000, 'x'));
        lake.clock.advance(days{8});
        const auto sweep = [&] {
            return Night{lake.fs, lake.clock}.sweep("[budget]\nmax_deleted_files = " + std::to_string(budget));
        };
        lake::SweepOutcome outcome = sweep();
        CHECK((!lake.delta.has("large.parquet") &&
               outcome.receipts[0].deferred_bytes() + outcome.receipts[1].deferred_bytes() != 0));
        for (int run = 0; run < 20 && outcome.outcome() != lake::Outcome::nothing_to_do; ++run, outcome = sweep()) {
            CHECK(std::cmp_less_equal(outcome.receipts[0].file_count() + outcome.receipts[1].file_count(), budget));
            CHECK(readable_versions(lake.fs, "/lake/t").back() == 3);
        }
        const auto files_in_lake = [](const TestLake& each) {
            return std::ranges::count_if(each.delta.memory.paths(),
                                         [](const std::string& path) { return path.starts_with("/lake"); });
        };
        CHECK(files_in_lake(lake) == files_in_lake(unlimited));
    }
}

TEST_CASE("when the time is up the rest is deferred, which is no failure, and the cleaners get the last tenth") {
    const SmallFiles lake;
    lake.narrow.clock.advance(days{8});
    const auto sweep_after = [&](Duration spent) {
        return lake.night.sweep(compact_all + std::string("[budget]\nmax_time = '100m'"),
                                {.intent = {.apply = true}, .options = {.started = lake.narrow.clock.now() - spent}});
    };
    const Paths stored = lake.narrow.stored_data();
    const lake::SweepOutcome late = sweep_after(std::chrono::minutes{100});
    CHECK((late.outcome() == lake::Outcome::deferred && lake.narrow.stored_data() == stored));

    const lake::SweepOutcome nearly = sweep_after(std::chrono::minutes{95});
    CHECK((setback_of(nearly.receipts[0], "compact").outcome == lake::Outcome::deferred &&
           lake.narrow.stored_data().size() == 6));
    CHECK((sweep_after({}).outcome() == lake::Outcome::done && lake.live_files("/lake/t") == 1));
}

TEST_CASE("a rewrite that runs out of time stops, and leaves a whole table") {
    const SmallFiles lake;
    const auto rows = lake.narrow.rows();
    const testing::FaultyFs slow(lake.narrow.memory);
    slow.script().on_each([&](testing::Operation operation, std::string_view path) {
        lake.narrow.clock.advance(operation == testing::Operation::read && path.ends_with(".parquet") ? days{1}
                                                                                                      : days{0});
        return testing::Fault::none;
    });
    const lake::SweepOutcome outcome =
        Night{AnyFs(slow), lake.narrow.clock}.sweep(compact_all + std::string("[budget]\nmax_time = '1h'"));
    CHECK((outcome.count(lake::Outcome::failed) == 0 && lake.live_files("/lake/wide") == 4));
    CHECK(setback_of(outcome.receipts[1], "compact").outcome == lake::Outcome::deferred);
    CHECK(lake.narrow.rows() == rows);
}

TEST_CASE("a cleaner takes what the same sweep's rewrite has replaced, unless a limit or a saved plan forbids it") {
    const std::string policy =
        compact_all + std::string("retention = '0s'\nforce = ['retention']\n[[tables]]\nmatch = 'wide'\njobs = []");
    const auto files_left = [&](const auto& sweep) {
        const SmallFiles lake;
        const testing::FaultyFs ticking(lake.narrow.memory);
        ticking.script().on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
            lake.narrow.clock.advance(Duration{1});
            return testing::Fault::none;
        });
        sweep(Night{AnyFs(ticking), lake.narrow.clock});
        CHECK(lake.live_files("/lake/t") == 1);
        return lake.narrow.stored_data().size();
    };
    CHECK(files_left([&](const Night& night) { night.sweep(policy); }) == 1);
    CHECK(files_left([&](const Night& night) {
              night.sweep(policy, {.intent = {.apply = true}, .options = {.max_files = 9}});
          }) == 7);
    CHECK(files_left([&](const Night& night) {
              const std::string saved = lake::format_saved_plan({.tables = night.sweep(policy, {}).plans});
              const std::vector<lake::TablePlan> plans = lake::parse_saved_plan(saved, "", lake::rewrite_jobs()).tables;
              CHECK(lake::apply_sweep(night.clock, std::span<const lake::Table>(night.lake().tables).first(1), plans)
                        .at(0)
                        .ok());
          }) == 7);
}

TEST_CASE("a second sweep, started at any step of the first, loses nothing even with no retention") {
    const std::string policy =
        compact_all + std::string("retention = '0s'\nforce = ['retention']\n[[tables]]\nmatch = 'wide'\njobs = []");
    bool has_held = false;
    for (std::uint64_t step = 0, steps = 1; step < steps; ++step) {
        const SmallFiles lake;
        const auto rows = lake.narrow.rows();
        const testing::FaultyFs raced(lake.narrow.memory);
        steps = 0;
        raced.script().on_each([&](testing::Operation /*operation*/, std::string_view /*path*/) {
            lake.narrow.clock.advance(Duration{1});
            if (steps++ == step) {
                const auto second =
                    lake.night.sweep("[defaults]\njobs = ['vacuum']\nretention = '0s'\nforce = ['retention']");
                has_held = has_held || holds_for(second.receipts[0].jobs.at(0).receipt, "another sweep");
            }
            return testing::Fault::none;
        });
        CHECK(Night{AnyFs(raced), lake.narrow.clock}.sweep(policy).receipts[0].ok());
        CHECK(lake.narrow.rows() == rows);
        CHECK(list_folder(lake.narrow.fs, "/lake/t/_dredge_busy").empty());
    }
    CHECK(has_held);
}

TEST_CASE("a trace, an account and a budgeted sweep give on four threads what they give on one" *
          doctest::test_suite("concurrent")) {
    const auto results_on = [](std::size_t threads) {
        SmallFiles lake;
        lake.night.threads = threads;
        const trace::Report traced =
            delta::trace_rows(lake.night.fs, "/lake/t", {.filter = sql::parse_filter("id = 3"), .threads = threads});
        CHECK(std::ranges::count(traced.found, 1U, &trace::Finding::rows) == 2);
        const lake::Checkup checkup =
            lake::examine_lake(AnyClock(lake.night.clock), lake.night.lake(), {.threads = threads});
        lake.night.sweep(std::string(compact_all) +
                         "[budget]\nmax_rewrite = '1GiB'\nmax_deleted_files = 9\nmax_time = '1h'");
        return std::tuple(traced.found.size(), checkup.account.of(lake::BytePart::live), lake.live_files("/lake/wide"));
    };
    CHECK(results_on(4) == results_on(1));
}

}  // namespace
}  // namespace dredge::test
