#include "nightly/night.hpp"

#include <set>
#include <sstream>

namespace dredge::test {
namespace {

/// The lake's storage, on which each such operation fails whose path has `part`.
AnyFs failing_at(const TestLake& lake, testing::Operation failing, const std::string& part) {
    const testing::FaultyFs faulty(lake.delta.memory);
    faulty.script().on_each([=](testing::Operation operation, std::string_view path) {
        return operation == failing && mentions(path, part) ? testing::Fault::fail : testing::Fault::none;
    });
    return AnyFs(faulty);
}

TEST_CASE("where nothing can be written, the jobs that only delete still free space") {
    const TestLake lake;
    const lake::SweepOutcome outcome = Night{failing_at(lake, testing::Operation::create, ""), lake.clock}.sweep("");
    CHECK(setback_of(outcome.receipts[0], "expire").outcome == lake::Outcome::failed);
    CHECK(setback_of(outcome.receipts[1], "checkpoint").outcome == lake::Outcome::failed);
    CHECK_FALSE((lake.fs.stat("/lake/ice/data/orphan.parquet") || lake.delta.has(DeltaTable::log_path(0))));
    CHECK(lake.fs.stat("/lake/ice/data/old.parquet"));
    CHECK((outcome.outcome() == lake::Outcome::failed && mentions(outcome.notices.at(0), "history was not updated")));
}

TEST_CASE("the log keeps its records of removed files until a vacuum has succeeded") {
    const TestLake lake;
    const lake::TableReceipt table =
        Night{failing_at(lake, testing::Operation::remove, "f1.parquet"), lake.clock}.sweep("").receipts.at(1);
    CHECK((table.outcome() == lake::Outcome::failed && setback_of(table, "cleanup").reason.code == "earlier_failure"));
    CHECK(lake.delta.has(DeltaTable::log_path(0)));
}

TEST_CASE("each outcome has its own count and metric, and a strict sweep fails for a skip") {
    const TestLake lake;
    lake.iceberg.edit([](auto& metadata) { metadata["properties"]["gc.enabled"] = "false"; });
    for (const char* copy : {"/lake/broken", "/lake/short", "/lake/young"}) {
        lake.copy_delta_to(copy);
    }
    write_file(lake.fs, "/lake/broken/" + DeltaTable::log_path(3), "{");
    const Night night{lake.fs, lake.clock};
    const lake::SweepOutcome outcome = night.sweep(
        "[[tables]]\nmatch = 'short'\nretention = '1h'\n[[tables]]\nmatch = 'young'\njobs = ['vacuum']\nretention = "
        "'99d'");
    const std::string metrics = lake::sweep_metrics(outcome);
    for (const std::string name : {"done", "nothing_to_do", "skipped", "refused", "failed"}) {
        CHECK(lake::as_json(outcome)["outcomes"][name] == 1);
        CHECK(mentions(metrics, "dredge_sweep_tables{outcome=\"" + name + "\"} 1\n"));
    }
    CHECK(outcome.receipts.at(1).skip_code == "gc_disabled");
    CHECK(mentions(metrics, R"(dredge_sweep_table_outcome{table="/lake/ice",format="iceberg",outcome="skipped"} 1)"));

    const lake::Lake some = lake::find_tables(lake.fs, "/lake", {.include = {"ice"}});
    CHECK(night.session().sweep(some).outcome() == lake::Outcome::skipped);
    const lake::SweepOutcome strict = night.session().sweep(some, {.is_strict = true});
    CHECK((strict.outcome() == lake::Outcome::failed && strict.strict_failures.size() == 2));
}

TEST_CASE("old trash is emptied and counts as freed, while the same run fills new trash") {
    const TestLake lake;
    const Night night{lake.fs, lake.clock};
    const lake::SweepRequest trashing{.intent = {.apply = true, .trash = true}};
    const std::string policy = "[defaults]\ntrash_retention = '7d'";
    const lake::SweepOutcome first = night.sweep(policy, trashing);
    lake.delta.put("later.parquet");
    lake.clock.advance(days{6});
    CHECK((first.freed_bytes() == 0 && night.sweep(policy, trashing).freed_bytes() == 0));
    lake.clock.advance(days{2});
    const lake::SweepOutcome last = night.sweep(policy, trashing);
    CHECK((last.freed_bytes() > total_bytes(first.receipts) && last.receipts[1].trashed_bytes(true) == 4));
    const std::vector<lake::TrashedRun> left = lake::list_trash(lake.fs, both_tables);
    CHECK((left.size() == 1 && left[0].run == last.run));
}

TEST_CASE("leftovers go whole, once all of them are old, and only on request") {
    TestLake lake;
    const Paths aged{"_temporary/0/a.parquet", "p=1/.spark-staging-1f/b", "c.parquet._COPYING_"};
    const Paths kept{".hive-staging_1/old", "__magic/used.parquet", "__magic/beside", "x/_temporary/_delta_log/0.json",
                     "_mine/notes"};
    for (const Paths& paths : {aged, kept}) {
        std::ranges::for_each(paths, [&](const std::string& path) { lake.delta.put(path); });
    }
    lake.delta.commit({DeltaTable::add("__magic/used.parquet")});
    write_file(lake.fs, "/lake/ice/data/_temporary/d", "d");
    lake.clock.advance(days{8});
    lake.delta.put(".hive-staging_1/new");
    const Night night{lake.fs, lake.clock};
    const auto has = [&](const std::string& path) { return lake.delta.has(path); };
    night.sweep("");
    CHECK(std::ranges::all_of(aged, has));
    CHECK(night.sweep("[defaults]\njobs = ['leftovers']\nleftover_age = '1h'").outcome() != lake::Outcome::done);
    night.sweep("[defaults]\njobs = ['leftovers']");
    CHECK((std::ranges::none_of(aged, has) && std::ranges::all_of(kept, has) &&
           !lake.fs.stat("/lake/ice/data/_temporary/d")));
}

TEST_CASE("receipts are kept for 90 days, a refused run's too, and nothing else in their folder is touched") {
    const TestLake lake;
    const Night night{lake.fs, lake.clock};
    const auto history = [&] { return night.session().history({}, "mem://history"); };
    CHECK(error_of([&] { night.sweep("", {.intent = {.apply = true}, .options = {.max_files = 1}}); }).kind() ==
          ErrorKind::refused);
    lake.clock.advance(days{8});
    night.sweep("", {});
    const lake::SweepOutcome done = night.sweep("");
    const lake::RunHistory both = history();
    REQUIRE(both.runs.size() == 2);
    CHECK((both.runs[0].outcome == lake::Outcome::refused && mentions(both.runs[0].problems.at(0), "more than")));
    CHECK((both.runs[1].run == done.run && both.runs[1].freed_bytes == done.freed_bytes()));
    CHECK((both.weeks.size() == 2 && both.weeks[0].troubled_runs == 1 &&
           both.weeks[1].freed_bytes == done.freed_bytes()));
    CHECK(lake::read_receipt(lake.fs, "mem://history", done.run)["format_version"] == 1);

    const std::string of_own_job = "20200101T000000Z-000000";
    write_file(lake.fs, "mem://other/" + of_own_job + ".json",
               R"({"format": "dredge-sweep-receipt", "format_version": 1, "tables": [{"ratio": 0.5}]})");
    CHECK(lake::read_receipt(lake.fs, "mem://other", of_own_job)["tables"][0]["ratio"] == 0.5);

    const std::string newer = "mem://history/20200101T000000Z-abcdef.json";
    write_file(lake.fs, newer, R"({"format": "dredge-sweep-receipt", "format_version": 2})");
    write_file(lake.fs, "mem://history/notes.json", "{}");
    lake.clock.advance(days{89});
    night.sweep("");
    CHECK((history().runs.size() == 2 && history().runs[0].run == done.run));
    lake.clock.advance(days{2});
    night.sweep("");
    CHECK((lake.fs.stat(newer) && lake.fs.stat("mem://history/notes.json") && history().runs[0].run != done.run));
    CHECK(history().unreadable.at(0).kind() == ErrorKind::unsupported);
}

TEST_CASE("names that are not UTF-8 survive a saved plan, and keep their own series") {
    const TestLake lake;
    lake.delta.put("orphan-\xFF.parquet");
    lake.clock.advance(days{8});
    const Paths names{"/lake/caf\xE8", "/lake/caf\xE9", std::string("/lake/caf\xEF\xBF\xBD")};
    std::ranges::for_each(names, [&](const std::string& name) { lake.copy_delta_to(name); });
    const lake::SweepOutcome planned = Night{lake.fs, lake.clock}.sweep("", {});
    const lake::SavedPlan saved = lake::parse_saved_plan(lake::format_saved_plan({.tables = planned.plans}));
    CHECK(std::ranges::all_of(lake::apply_sweep(lake.clock, lake.tables(), saved.tables), &lake::TableReceipt::ok));
    CHECK(std::ranges::none_of(
        names, [&](const std::string& name) { return lake.fs.stat(name + "/orphan-\xFF.parquet").has_value(); }));
    std::set<std::string> series;
    std::istringstream metrics(lake::sweep_metrics(planned));
    for (std::string line; std::getline(metrics, line);) {
        CHECK(series.insert(line.substr(0, line.rfind(' '))).second);
    }
}

TEST_CASE("doctor's parts add up to a listing, with every kind of file and table about") {
    const TestLake lake;
    Night{lake.fs, lake.clock}.sweep(
        "[[tables]]\nmatch = 't'\njobs = ['cleanup']\n[[tables]]\nmatch = 'ice'\njobs = ['orphans']",
        {.intent = {.apply = true, .trash = true}});
    lake.iceberg.edit([](auto& metadata) { metadata["refs"]["audit"] = {{"type", "tag"}, {"snapshot-id", 1}}; });
    for (const char* copy : {"/lake/t/nested", "/lake/broken", "/lake/shared", "/lake/unwanted"}) {
        lake.copy_delta_to(copy);
    }
    write_file(lake.fs, "/lake/broken/" + DeltaTable::log_path(3), "{");
    write_file(lake.fs, "/lake/shared/.hoodie/hoodie.properties", "x");
    write_file(lake.fs, "/lake/exports/all.csv", std::string(700, 'x'));
    lake.delta.put("_temporary/0/part.parquet", std::string(5000, 'x'));
    lake.delta.put("young.parquet", std::string(33, 'x'));

    const lake::Lake found = lake::find_tables(lake.fs, "/lake", {.exclude = {"unwanted"}});
    const lake::Checkup checkup = lake::examine_lake(AnyClock(lake.clock), found, {.price = 2, .is_strict = true});
    const auto bytes_under = [&](std::string_view folder) {
        std::uint64_t bytes = 0;
        for (const auto& [path, file] : lake.contents()) {
            bytes += path.starts_with(folder) ? file.first.size() : 0;
        }
        return bytes;
    };
    using enum lake::BytePart;
    const lake::ByteAccount& account = checkup.account;
    CHECK(account.total() == bytes_under("/lake/"));
    CHECK((account.of(outside) == 700 && account.of(leftovers) == 5000 &&
           account.of(left_out) == bytes_under("/lake/unwanted/")));
    CHECK((account.of(trash) != 0 && account.of(reclaimable) == lake::as_json(checkup)["reclaimable_bytes"]));
    std::map<std::string_view, std::uint64_t> held_by;
    std::uint64_t all_held = 0;
    for (const Held& group : account.held) {
        held_by[group.code.name()] += group.bytes;
        all_held += group.bytes;
    }
    CHECK((all_held == account.of(held) && held_by["kept_by_ref"] == 100 && held_by["too_young"] == 33 &&
           held_by["unreadable_table"] != 0));
    CHECK((checkup.monthly_cost(std::uint64_t{3} << 30U) == 6 && !checkup.strict_failures.empty()));
}

TEST_CASE("time travel is dated from the snapshot log, and not from a tag before a hole in it") {
    const TestLake lake;
    lake.iceberg.append({"data/third.parquet"});
    lake.iceberg.edit([](auto& metadata) { metadata["refs"]["quarter"] = {{"type", "tag"}, {"snapshot-id", 1}}; });
    Night{lake.fs, lake.clock}.sweep("");
    const auto report = lake::examine(lake.clock, lake::find_tables(lake.fs, "/lake/ice").tables);
    CHECK(report.at(0).history.size() == 2);
    CHECK(
        iceberg::choose_snapshot(lake.iceberg.table().metadata(), {.as_of = report[0].readable_since()}).snapshot->id ==
        3);
}

}  // namespace
}  // namespace dredge::test
