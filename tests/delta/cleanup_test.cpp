#include "delta/helpers.hpp"

namespace dredge::test {
namespace {

/// Versions 0 to 4, with checkpoints at 1 and 3, all 40 days old.
DeltaTable aged_table(const Json& properties = Json::object(), const Paths& features = {}) {
    DeltaTable table(properties, features);
    table.append();
    table.checkpoint();
    table.append(2);
    table.checkpoint();
    table.append();
    table.clock.advance(days{40});
    return table;
}

}  // namespace

TEST_CASE("a cleanup plan names its files, its setting and the versions lost") {
    const DeltaTable table = aged_table();
    const Plan plan = table.cleanup();
    CHECK(planned_paths(plan) == Paths{log_file(0), log_file(1, "checkpoint.parquet"), log_file(1), log_file(2)});
    CHECK(plan.versions_lost == Numbers{0, 1, 2});
    CHECK(mentions(plan.settings.at(0).origin, "default"));

    CHECK(dredge::apply(table.fs, plan).bytes() == plan.bytes());
    CHECK(readable_versions(table.fs, table.root) == Numbers{3, 4});
    CHECK(table.cleanup().file_count() == 0);
}

TEST_CASE("the log retention is obeyed in every spelling that Spark accepts") {
    for (const char* text :
         {"100 days", "INTERVAL 100 DAYS", "interval 1 week 93 day", "2400 hours", " +101 days - 1 day ",
          "8640000.000 seconds", "0 months 100 days", "8640000000000 microseconds", "100\tdays"}) {
        CAPTURE(text);
        const Plan plan = aged_table({{"delta.logRetentionDuration", text}}).cleanup();
        CHECK(plan.settings.at(0).value == "100 days");
        CHECK(plan.file_count() == 0);
        CHECK(holds_for(plan, "within the retention"));
    }
    CHECK(aged_table({{"delta.logretentionduration", "100 days"}}).cleanup().file_count() == 0);
    CHECK(aged_table({{"delta.logRetentionDuration", "100 days"}}).cleanup({.retention = days{1}}).file_count() == 4);
}

TEST_CASE("a retention that cannot be read is refused, never defaulted") {
    for (const char* text :
         {"", "30", "30d", "1 month", "interval 1 year", "-1 day", "1.5 days", "forever", "interval"}) {
        CAPTURE(text);
        const Error error = error_of([&] { return aged_table({{"delta.logRetentionDuration", text}}).cleanup(); });
        CHECK(error.kind() == ErrorKind::refused);
        CHECK(mentions(error, "delta.logRetentionDuration"));
    }
}

TEST_CASE("cleanup obeys delta.enableExpiredLogCleanup") {
    const Plan plan = aged_table({{"delta.enableExpiredLogCleanup", "FALSE"}}).cleanup({.retention = days{0}});
    CHECK(plan.file_count() == 0);
    CHECK(holds_for(plan, "delta.enableExpiredLogCleanup"));
    CHECK(error_of([] { return aged_table({{"delta.enableExpiredLogCleanup", "no"}}).cleanup(); }).kind() ==
          ErrorKind::refused);
}

TEST_CASE("cleanup keeps the newest checkpoint and its commit, even with no retention") {
    DeltaTable table;
    table.append(2);
    CHECK(holds_for(table.cleanup({.retention = days{0}}), "no later checkpoint"));
    table.checkpoint();
    CHECK(planned_paths(table.cleanup({.retention = days{0}, .force = true})) == Paths{log_file(0), log_file(1)});
}

TEST_CASE("cleanup deletes nothing when the only checkpoint is past the cutoff") {
    DeltaTable table;
    table.append(4);
    table.clock.advance(days{40});
    table.append(5);
    table.checkpoint();
    const Plan plan = table.cleanup();
    CHECK(plan.file_count() == 0);
    CHECK(holds_for(plan, "needed until checkpoint 9"));
}

TEST_CASE("a commit has expired only when its file time and its in-commit timestamp agree") {
    DeltaTable table({{"delta.enableInCommitTimestamps", "true"}}, {"inCommitTimestamp"});
    const std::int64_t now = table.milliseconds() + Duration(days{40}).count();
    for (const std::int64_t stamp : {table.milliseconds(), now - 1000}) {
        table.commit({{{"commitInfo", {{"inCommitTimestamp", stamp}}}}});
        table.checkpoint();
    }
    table.clock.advance(days{40});
    const Plan plan = table.cleanup();
    CHECK(planned_paths(plan) == Paths{log_file(0)});
    CHECK(holds_for(plan, "in-commit timestamp"));
}

TEST_CASE("protected history goes all at once or not at all") {
    const auto plan_with = [](const char* version) {
        return aged_table({{"delta.requireCheckpointProtectionBeforeVersion", version}}, {"checkpointProtection"})
            .cleanup();
    };
    CHECK(plan_with("3").file_count() == 4);
    CHECK(plan_with("4").file_count() == 0);
    CHECK(holds_for(plan_with("4"), "requireCheckpointProtection"));
}

TEST_CASE("nothing changes a catalog-managed table, or one with an unknown feature") {
    for (const char* feature : {"catalogManaged", "catalogOwned-preview", "coordinatedCommits-preview",
                                "redirectWriterOnly-preview", "adaptiveMetadata-preview", "fromTheFuture"}) {
        CAPTURE(feature);
        DeltaTable table = aged_table();
        table.commit({DeltaTable::protocol({feature})});
        for (const Error& error : {error_of([&] { return table.cleanup(); }), error_of([&] { return table.vacuum(); }),
                                   error_of([&] { table.checkpoint(); })}) {
            CHECK((error.kind() == ErrorKind::refused || error.kind() == ErrorKind::unsupported));
            CHECK((mentions(error, feature) || mentions(error, "catalog-managed")));
        }
        CHECK(table.live().size() == 4);
    }
}

TEST_CASE("cleanup never relies on a damaged checkpoint") {
    DeltaTable table(v2_policy, {"v2Checkpoint"});
    table.append();
    table.checkpoint();
    table.commit({DeltaTable::add("a.parquet", {{"stats", R"({"numRecords":987654321})"}})});
    const Paths written = table.checkpoint();

    SUBCASE("a missing sidecar") { table.erase(written.at(0)); }
    SUBCASE("a truncated sidecar") { table.put(written.at(0), table.content(written.at(0)).substr(0, 500)); }
    SUBCASE("a spoilt page that replay does not read") { spoil(table, written.at(0), "987654321"); }
    SUBCASE("an empty top file") { table.put(written.at(1), ""); }
    SUBCASE("a damaged twin") { table.put(log_file(2, "checkpoint.parquet"), "PAR1 not really PAR1"); }
    SUBCASE("a top file without its checkpointMetadata") {
        const std::string lines = table.content(written.at(1));
        table.erase("_delta_log/_last_checkpoint");
        table.put(written.at(1), lines.substr(lines.find('\n') + 1));
    }
    SUBCASE("a top file without its sidecar line") {
        const auto lines = table.content(written.at(1));
        table.erase("_delta_log/_last_checkpoint");
        table.put(written.at(1), lines.substr(0, lines.find('\n')) + lines.substr(lines.find("\n{\"protocol")));
    }
    SUBCASE("fewer files than the version checksum says") { table.put(log_file(2, "crc"), R"({"numFiles":3})"); }
    SUBCASE("a top file shorter than the hint says") {
        Json hint = Json::parse(table.content("_delta_log/_last_checkpoint"));
        hint["v2Checkpoint"]["sizeInBytes"] = 100'000;
        table.put("_delta_log/_last_checkpoint", hint.dump());
    }
    table.clock.advance(days{40});
    const Plan plan = table.cleanup();
    CHECK(planned_paths(plan) == Paths{log_file(0)});
    CHECK(holds_for(plan, "checkpoint 2 is damaged"));
}

TEST_CASE("cleanup needs an unbroken run of commits after its checkpoint") {
    DeltaTable table = aged_table();
    table.append();
    table.checkpoint();
    SUBCASE("missing") { table.erase(log_file(4)); }
    SUBCASE("empty") { table.put(log_file(4), ""); }
    CHECK(table.cleanup().file_count() == 0);
    CHECK(holds_for(table.cleanup(), "commit 4 is"));
}

TEST_CASE("checksums, companions, compacted logs, staged commits and temporary files expire too") {
    const DeltaTable table = aged_table();
    const auto compacted = [](int from, int to) {
        return log_file(from, detail::zero_padded(to, 20) + ".compacted.json");
    };
    const auto staged = [](int version) {
        return "_delta_log/_staged_commits/" + detail::zero_padded(version, 20) + ".3a0d65cd.json";
    };
    const auto companion = [](const std::string& path) { return "_delta_log/." + path.substr(11) + ".crc"; };
    const Paths going{log_file(2, "crc"),
                      companion(log_file(2, "crc")),
                      companion(log_file(2)),
                      companion(log_file(0, "checkpoint.parquet")),
                      compacted(0, 2),
                      compacted(3, 4),
                      staged(3),
                      "_delta_log/_commit_1.json.tmp",
                      log_file(4, "json#1")};
    const Paths staying{log_file(3, "crc"),
                        companion(log_file(3)),
                        compacted(4, 5),
                        staged(4),
                        "_delta_log/.s3-optimization-0",
                        "_delta_log/.tmp/" + log_file(1).substr(11),
                        "_delta_log/_last_vacuum_info",
                        "_delta_log/._last_checkpoint.crc"};
    for (const Paths& paths : {going, staying}) {
        for (const std::string& path : paths) {
            table.memory.put(table.at(path), "x", table.clock.now() - days{39});
        }
    }
    table.put("_delta_log/_commit_2.json.tmp");

    CHECK(dredge::apply(table.fs, table.cleanup({.retention = days{0}})).removed.size() == going.size() + 4);
    CHECK(std::ranges::none_of(going, [&](const std::string& path) { return table.has(path); }));
    CHECK(std::ranges::all_of(staying, [&](const std::string& path) { return table.has(path); }));
    CHECK(table.has("_delta_log/_commit_2.json.tmp"));
}

TEST_CASE("a sidecar goes once no remaining checkpoint needs it and it is a day old") {
    DeltaTable table(v2_policy, {"v2Checkpoint"});
    table.append();
    const std::string first_sidecar = table.checkpoint().at(0);
    table.append();
    const Paths second = table.checkpoint();
    CHECK(std::ranges::count(planned_paths(table.cleanup({.retention = days{0}})), first_sidecar) == 0);

    table.clock.advance(days{40});
    bool goes = false;
    SUBCASE("unreferenced") { goes = true; }
    SUBCASE("shared with a later checkpoint") {
        table.append();
        const std::string later = table.checkpoint().at(1);
        table.put(later,
                  table.content(later) + Json{{"sidecar", {{"path", "file:" + table.at(first_sidecar)}}}}.dump());
    }
    SUBCASE("a later checkpoint cannot be read") {
        table.append();
        table.put(table.checkpoint().at(1), "{");
    }
    CHECK(dredge::apply(table.fs, table.cleanup()).ok());
    CHECK(table.has(first_sidecar) != goes);
    CHECK(table.has(second.at(0)));
}

TEST_CASE("force takes a young sidecar with its checkpoint, but not one that a writer may still publish") {
    DeltaTable table(v2_policy, {"v2Checkpoint"});
    table.append();
    const std::string published = table.checkpoint().at(0);
    table.append();
    table.checkpoint();
    table.put("_delta_log/_sidecars/unpublished.parquet");
    table.clock.advance(std::chrono::minutes{1});

    const Paths planned = planned_paths(table.cleanup({.retention = days{0}, .force = true}));
    CHECK(std::ranges::count(planned, published) == 1);
    CHECK(std::ranges::count(planned, "_delta_log/_sidecars/unpublished.parquet") == 0);
}

}  // namespace dredge::test
