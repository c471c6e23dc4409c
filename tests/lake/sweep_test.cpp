#include "lake/test_lake.hpp"

namespace dredge::test {

TEST_CASE("a sweep frees what doctor predicts, under each table's own retention") {
    for (const char* retention : {"30 days", "0 seconds", "100 days"}) {
        CAPTURE(retention);
        const TestLake lake(nlohmann::json{{"delta.logRetentionDuration", retention}});
        const Contents before = lake.contents();
        const auto report = lake::examine(lake.clock, lake.tables());
        CHECK((lake.contents() == before));

        const auto receipts = lake.sweep();
        CHECK(std::ranges::all_of(receipts, &lake::TableReceipt::ok));
        std::uint64_t gone = 0;
        for (const auto& [path, file] : before) {
            gone += lake.fs.stat(path) ? 0 : file.first.size();
        }
        CHECK(total_bytes(receipts) == gone);
        CHECK(report[0].plan.bytes() + report[1].plan.bytes() == gone);
        CHECK(report[0].plan.bytes() >= report[1].plan.bytes());

        CHECK(lake.delta.has(DeltaTable::log_path(3, "checkpoint.parquet")));
        CHECK(lake.delta.has(DeltaTable::log_path(0)) == mentions(retention, "100"));
        CHECK(lake.delta.has(DeltaTable::log_path(2)) != (retention[0] == '0'));
        CHECK(readable_versions(lake.fs, "/lake/t").back() == 3);
        CHECK_FALSE((lake.fs.stat("/lake/ice/data/old.parquet") || lake.fs.stat("/lake/ice/data/orphan.parquet")));
        CHECK(total_bytes(lake.sweep()) == 0);
    }
}

TEST_CASE("bad, shared and guessed tables are left as they are, and the rest are swept") {
    const TestLake lake;
    for (const char* copy : {"/lake/broken", "/lake/shared", "/lake/ice/data/nested"}) {
        lake.copy_delta_to(copy);
    }
    write_file(lake.fs, "/lake/broken/" + DeltaTable::log_path(3), "{");
    write_file(lake.fs, "/lake/shared/.hoodie/hoodie.properties", "");
    write_file(lake.fs, "/lake/guess/metadata/00001-6c3f5a2e-0000-4000-8000-000000000000.metadata.json",
               read_file(lake.fs, lake.iceberg.table().metadata_file()));

    std::map<std::string, lake::TableReceipt> by_path;
    for (const lake::TableReceipt& receipt : lake.sweep()) {
        by_path.emplace(receipt.path, receipt);
    }
    CHECK(by_path["/lake/broken"].error->kind() == ErrorKind::corrupt);
    CHECK(mentions(by_path["/lake/shared"].skip_reason, "shared"));
    CHECK(mentions(by_path["/lake/guess"].skip_reason, "option `catalog`"));
    CHECK(mentions(by_path["/lake/ice"].notices.at(0), "Orphans are left alone"));
    CHECK(by_path["/lake/ice/data/nested"].bytes() == by_path["/lake/t"].bytes());
    for (const char* kept :
         {"broken/orphan.parquet", "shared/orphan.parquet", "ice/data/orphan.parquet", "ice/data/nested/f3.parquet"}) {
        CHECK(lake.fs.stat(join_path("/lake", kept)));
    }
}

TEST_CASE("a plan past a limit changes nothing") {
    const TestLake lake;
    const Contents before = lake.contents();
    const std::uint64_t bytes = total_bytes(lake::plan_sweep(lake.clock, lake.tables()));
    CHECK(error_of([&] { return lake.sweep({.max_files = 3}); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { return lake.sweep({.max_bytes = bytes - 1}); }).kind() == ErrorKind::refused);
    CHECK((lake.contents() == before));
    CHECK(total_bytes(lake.sweep({.max_bytes = bytes})) == bytes);
}

TEST_CASE("a stopped sweep has a true receipt") {
    const TestLake lake;
    const auto tables = lake.tables();
    std::stop_source stop;
    const lake::SweepOptions options{
        .threads = 1, .stop = stop.get_token(), .progress = [&](std::size_t, std::size_t) { stop.request_stop(); }};
    const auto receipts = lake::apply_sweep(lake.clock, tables, lake::plan_sweep(lake.clock, tables), options);
    CHECK(receipts[0].ok());
    CHECK(receipts[1].error->kind() == ErrorKind::cancelled);
    CHECK(receipts[1].bytes() == 0);
    CHECK(lake.delta.has("orphan.parquet"));
}

TEST_CASE("a saved plan deletes only what is still in a new one") {
    TestLake lake;
    const std::string text =
        lake::format_saved_plan({lake.clock.now(), true, lake::plan_sweep(lake.clock, lake.tables())});
    lake.delta.commit({DeltaTable::add("f1.parquet")});
    lake.delta.put("unreviewed.parquet");
    lake.iceberg.append({"data/newer.parquet"}, {"data/new.parquet"});
    lake.clock.advance(days{40});

    const lake::SavedPlan saved = lake::parse_saved_plan("\xEF\xBB\xBF" + text);
    CHECK(lake::format_saved_plan(saved) == text);
    CHECK(std::ranges::all_of(lake::apply_sweep(lake.clock, lake.tables(), saved.tables), &lake::TableReceipt::ok));
    CHECK(lake.delta.has("f1.parquet"));
    CHECK(lake.delta.has("unreviewed.parquet"));
    CHECK_FALSE(lake.delta.has("orphan.parquet"));
    CHECK(lake.iceberg.table().metadata().snapshots.size() == 2);
    CHECK(error_of([&] { return dredge::apply(lake.fs, saved.tables[1].jobs[0].plan); }).kind() == ErrorKind::refused);
}

TEST_CASE("version 1 of the plan format reads, and a newer or damaged plan is refused") {
    const std::string text =
        R"({"format": "dredge-plan", "format_version": 1, "created": "2025-03-31T18:00:00.000Z", "trash": false,
        "tables": [{"path": "/lake/ice", "format": "iceberg", "catalog_name": "db.ice", "jobs": [{"job": "expire", "retention": "7 days",
        "keep_last": 2, "snapshot_ids": [], "force": false, "log_only": false, "versions_lost": ["9007199254740993"],
        "files": [{"path": "data/a.parquet", "bytes": 5}]}]}]})";
    const lake::JobPlan job = lake::parse_saved_plan(text).tables.at(0).jobs.at(0);
    CHECK(job.settings.retention == days{7});
    CHECK(job.plan.versions_lost.at(0) == 9007199254740993);
    CHECK(job.plan.bytes() == 5);

    const auto kind_with = [&](const std::string& from, const std::string& to) {
        return error_of(
                   [&] { return lake::parse_saved_plan(std::string(text).replace(text.find(from), from.size(), to)); })
            .kind();
    };
    CHECK(kind_with(R"("format_version": 1)", R"("format_version": 2)") == ErrorKind::unsupported);
    for (const std::string number : {"1.5", "-5.0", "1e39", "18446744073709551616"}) {
        CHECK(kind_with(R"("format_version": 1)", R"("format_version": )" + number) == ErrorKind::corrupt);
        CHECK(kind_with(R"("bytes": 5)", R"("bytes": )" + number) == ErrorKind::corrupt);
    }
    CHECK(kind_with(R"("format_version": 1)", R"("format_version": 2, "ratio": 0.5)") == ErrorKind::unsupported);
    CHECK(kind_with("expire", "vacuum") == ErrorKind::corrupt);
    CHECK(kind_with("7 days", "7") == ErrorKind::corrupt);
    CHECK(kind_with("]}]}]}", "") == ErrorKind::corrupt);
    CHECK(kind_with("false", std::string(100'000, '[')) == ErrorKind::limit_exceeded);
}

TEST_CASE("metrics escape their labels, and never call trashed bytes freed") {
    const std::vector<lake::TablePlan> plans{{{.path = "a\"b\\\nc"}}};
    const std::vector<lake::TableReceipt> receipts{{{.path = "t"}, {{lake::Job::vacuum, {{}, {{"f", 7}}}}}}};
    const std::string text = lake::sweep_metrics(plans, receipts, true, Time{std::chrono::seconds{5}});
    CHECK(mentions(text, R"(dredge_sweep_planned_bytes{table="a\"b\\\nc",format="delta"} 0)"));
    CHECK(mentions(text, R"(dredge_sweep_freed_bytes{table="t",format="delta"} 0)"));
    CHECK(mentions(text, R"(dredge_sweep_trashed_bytes{table="t",format="delta"} 7)"));
    CHECK(text.ends_with("dredge_sweep_finished_timestamp_seconds 5\n"));
}

}  // namespace dredge::test
