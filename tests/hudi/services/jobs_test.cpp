#include <dredge/lake.hpp>
#include <dredge/lake/jobs/compact_hudi.hpp>

#include "hudi/services/fixture.hpp"

namespace dredge::test {
namespace {

struct HudiLake : ServicedHudi {
    HudiBuilder trips{fs, "mem://lake/trips", 8, "hoodie.table.timeline.timezone=UTC\n"};

    HudiLake() {
        for (int time = 1; time <= 13; ++time) {
            trips.base(time, {{"a", time}}).commit(time);
        }
        trips.log(14, avro_block(14, {{"a", 14}})).commit(14);
    }

    [[nodiscard]] lake::Session session(std::vector<lake::AnyJob> jobs = {}) const {
        Stores stores;
        stores.add({.schemes = {"mem"}, .open = [store = fs](const StoreProperties& /*vended*/) { return store; }});
        return lake::Session({.stores = stores, .clock = AnyClock(clock), .jobs = std::move(jobs)});
    }

    [[nodiscard]] static std::vector<lake::AnyJob> both_jobs() {
        return {lake::AnyJob(lake::CompactHudi{}).with_options({{"no_writers", true}}),
                lake::AnyJob(lake::CleanHudi{}).with_options({{"no_writers", true}, {"keep_versions", 2}})};
    }
};

TEST_CASE("a sweep leaves a Hudi table alone, unless its jobs are in the list") {
    const HudiLake hudi;
    const lake::Lake found = hudi.session().find({.root = "mem://lake"});
    CHECK(hudi.session().sweep(found, {.intent = {.apply = true}}).receipts.at(0).skip_code == "no_job"_code);
    const lake::TableReceipt receipt =
        hudi.session(HudiLake::both_jobs()).sweep(found, {.intent = {.apply = true}}).receipts.at(0);
    CHECK((receipt.ok() && receipt.jobs.size() == 2));
    // The clean is planned again, so the compaction's slice is one of the two that it keeps.
    CHECK(hudi.bases() == "13");
    CHECK(hudi.paths_with("_0-0-").size() == 1);
}

TEST_CASE("a saved plan of a Hudi table takes no group or slice that it did not show") {
    HudiLake hudi;
    const lake::Session session = hudi.session(HudiLake::both_jobs());
    (void)session.sweep(session.find({.root = "mem://lake"}), {.intent = {.save_plan = "mem://plan.json"}});
    hudi.trips.group("new").base(15, {}).commit(15).base(16, {}).commit(16).base(17, {}).commit(17);
    hudi.trips.log(18, avro_block(18, {{"b", 1}})).commit(18);
    CHECK(session.apply(session.read_plan("mem://plan.json")).receipts.at(0).ok());
    CHECK(hudi.bases() == "12 13 15 16 17");
    CHECK(hudi.paths_with("new_0-0-").empty());
    CHECK(hudi.paths_with("group-0_0-0-").size() == 1);
}

TEST_CASE("a Hudi clean refuses the trash") {
    const HudiLake hudi;
    const lake::AnyJob clean = HudiLake::both_jobs().back();
    const Lines stored = hudi.memory.paths();
    CHECK(error_of([&] { (void)hudi.session().run(clean, "mem://lake/trips", {.intent = {.trash = true}}); }).kind() ==
          ErrorKind::refused);
    const lake::Session session = hudi.session({clean});
    CHECK(session.sweep(session.find({.root = "mem://lake"}), {.intent = {.apply = true, .trash = true}})
              .receipts.at(0)
              .error);
    CHECK(hudi.memory.paths() == stored);
}

TEST_CASE("with no_trash, a Hudi clean frees its files in a run that uses the trash") {
    const HudiLake hudi;
    const lake::Session session = hudi.session({HudiLake::both_jobs().back().with_options({{"no_trash", true}})});
    const auto outcome =
        session.sweep(session.find({.root = "mem://lake"}), {.intent = {.apply = true, .trash = true}});
    CHECK((hudi.bases() == "12 13" && hudi.paths_with("_dredge_trash").empty()));
    CHECK(outcome.freed_bytes() == outcome.receipts.at(0).bytes());
}

TEST_CASE("a minimum retention keeps the slices that were current within it, under each of Hudi's policies") {
    for (const JsonValue& policy :
         {JsonValue{{"keep_versions", 1}}, {{"keep_commits", 1}}, {{"keep_for", "30 days"}}}) {
        const HudiLake hudi;
        JsonValue options = policy;
        const Duration since_nine = hudi.clock.now() - parse_time("2025-01-01T00:00:09.500");
        options.update({{"no_writers", true}, {"min_retention", format_duration(since_nine)}});
        (void)hudi.session().run(lake::AnyJob(lake::CleanHudi{}).with_options(options), "mem://lake/trips",
                                 {.intent = {.apply = true}});
        CHECK(hudi.bases().ends_with("9 10 11 12 13"));
        CHECK((policy.contains("keep_for") || !hudi.bases().starts_with("1 ")));
        CHECK_NOTHROW((void)hudi::open_table(hudi.fs, "mem://lake/trips", {.as_of = "2025-01-01T00:00:09.500"}));
    }
}

TEST_CASE("a budget of deletes takes Hudi's file groups whole, so that each run gets on") {
    HudiLake hudi;
    hudi.trips.group("other")
        .base(15, {})
        .commit(15)
        .log(16, avro_block(16, {{"b", 1}}))
        .commit(16)
        .base(17, {})
        .commit(17);
    const lake::Policy policy{.jobs = lake::sweep_jobs(),
                              .rules = {{.values = {{"keep_versions", {1}}, {"no_writers", {true}}}}},
                              .budget = {.max_deleted_files = 12},
                              .only_jobs = {{"clean"}}};
    const lake::SweepRequest request{.intent = {.apply = true},
                                     .options = {.policy = std::make_shared<lake::Policy>(policy)}};
    std::vector<std::size_t> deleted(3);
    for (std::size_t& count : deleted) {
        count = hudi.session().sweep(hudi.session().find({.root = "mem://lake"}), request).receipts.at(0).file_count();
    }
    CHECK(hudi.bases() == "13 17");
    CHECK((deleted[0] + deleted[1] == 14 && std::ranges::max(deleted) == 12 && deleted[2] == 0));
}

TEST_CASE("doctor counts what a Hudi clean would free and what a compaction would merge") {
    const HudiLake hudi;
    const auto examine = [&] {
        return lake::examine(hudi.clock, hudi.session().find({.root = "mem://lake"}).tables).at(0);
    };
    const lake::Health health = examine();
    CHECK(health.cleanable_bytes ==
          hudi::plan_clean(hudi.fs, hudi.clock, "mem://lake/trips", {.keep_commits = 10}).bytes());
    CHECK(health.cleanable_bytes > 0);
    CHECK(health.unmerged_bytes == read_file(hudi.fs, hudi.trips.last_file()).size());
    CHECK(health.advice.at(0).command == "dredge hudi clean mem://lake/trips --keep-commits 10");
    CHECK(health.advice.at(1).command == "dredge hudi compact mem://lake/trips");
    (void)hudi.session().run(HudiLake::both_jobs().back(), "mem://lake/trips", {.intent = {.apply = true}});
    CHECK(examine().readable_since() == parse_time("2025-01-01T00:00:12"));
}

}  // namespace
}  // namespace dredge::test
