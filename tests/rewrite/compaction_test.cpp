#include <dredge/delta/read.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "rewrite/helpers.hpp"

namespace dredge::test {
namespace {

using testing::Fault;
using testing::Operation;

struct Compaction {
    RowTable table;
    delta::CompactOptions options{};
    CommitOptions commit{};
    rewrite::RunOptions how{.write = {.threads = 1}, .clock = AnyClock(table.clock)};
    testing::FaultScript script{};

    /// Two files in each of two partitions.
    explicit Compaction(RowTable start = RowTable()) : table(std::move(start)) {
        table.append_rows({1, 2});
        table.append_rows({3});
        table.append_rows({4}, "b");
        table.append_rows({5}, "b");
    }

    [[nodiscard]] rewrite::Report run() const {
        return delta::compact(table.open(AnyFs(testing::FaultyFs(table.memory, script))), options, commit, how);
    }

    /// Calls `act` just before Dredge's first try at a commit.
    void at_commit(std::function<Fault()> act) const {
        script.on_each([pending = std::make_shared<std::function<Fault()>>(std::move(act))](Operation operation,
                                                                                            std::string_view path) {
            return operation == Operation::commit && path.ends_with(".json") && *pending
                       ? std::exchange(*pending, nullptr)()
                       : Fault::none;
        });
    }

    [[nodiscard]] std::size_t new_files() const {
        return static_cast<std::size_t>(
            std::ranges::count_if(table.stored_data(), [](const auto& path) { return mentions(path, "part-"); }));
    }
};

}  // namespace

TEST_CASE("a compaction's commit changes no data, and repeats each removed file") {
    Compaction compaction;
    compaction.table.delete_rows({2});
    const RowTable::Rows before = compaction.table.rows();
    const rewrite::Report report = compaction.run();
    CHECK((report.files_in == 4 && report.files_out == 2 && report.rows_purged == 1 && report.version == 6));
    CHECK(compaction.table.rows() == before);
    const auto actions = compaction.table.actions_of(6);
    CHECK(actions[0]["commitInfo"]["operation"] == "OPTIMIZE");
    CHECK(actions[1]["remove"]["deletionVector"] == compaction.table.actions_of(5)[2]["add"]["deletionVector"]);
    CHECK(actions[1]["remove"]["extendedFileMetadata"] == true);
    for (const auto& action : std::span(actions).subspan(1)) {
        CHECK(action.front()["dataChange"] == false);
    }
    CHECK(compaction.run().groups.empty());
    CHECK(compaction.table.open().version() == 6);
}

TEST_CASE("a group with no surviving row is removed, and nothing is added") {
    Compaction compaction;
    compaction.table.delete_rows({4, 5});
    CHECK(compaction.run().files_out == 1);
    CHECK(compaction.table.live().size() == 1);
    CHECK(compaction.run().groups.empty());
}

TEST_CASE("an append just before the commit is kept") {
    Compaction compaction;
    compaction.at_commit([&] { return compaction.table.append_rows({6}), Fault::none; });
    const rewrite::Report report = compaction.run();
    CHECK((report.conflicts.empty() && report.version == 6));
    CHECK((compaction.table.rows().size() == 6 && compaction.table.live().size() == 3));
}

TEST_CASE("a group whose input changes is dropped, and the others commit") {
    Compaction compaction;
    SUBCASE("by a new vector") {
        compaction.at_commit([&] { return compaction.table.delete_rows({2}), Fault::none; });
    }
    SUBCASE("by being added again") {
        compaction.at_commit([&] { return compaction.table.commit_next(compaction.table.actions_of(1)), Fault::none; });
    }
    const rewrite::Report report = compaction.run();
    REQUIRE(report.conflicts.size() == 1);
    CHECK((report.ok() && report.conflicts[0].path == "p=a/f1.parquet" && report.files_in == 2));
    CHECK(compaction.table.rows() == compaction.table.rows(5));
    CHECK(compaction.new_files() == 1);
}

TEST_CASE("a change of the table itself stops a compaction, and its files go") {
    Compaction compaction;
    SUBCASE("its metadata") {
        compaction.at_commit(
            [&] { return compaction.table.commit_next({RowTable::metadata({{"a", "b"}}, {"p"})}), Fault::none; });
    }
    SUBCASE("another in its place") {
        compaction.script.on_each([&](Operation operation, std::string_view /*path*/) {
            if (operation == Operation::create) {
                compaction.table.put(RowTable::log_path(4), RowTable::add("other").dump());
            }
            return Fault::none;
        });
    }
    CHECK(error_of([&] { return compaction.run(); }).kind() == ErrorKind::conflict);
    CHECK(compaction.new_files() == 0);
}

TEST_CASE("a commit whose reply is lost is recognised, and one of unknown outcome keeps its files") {
    Compaction compaction;
    SUBCASE("it landed") {
        compaction.at_commit([] { return Fault::fail_after; });
        CHECK(compaction.run().version == 5);
    }
    SUBCASE("it may still land") {
        compaction.at_commit([] { return Fault::fail; });
        CHECK(error_of([&] { return compaction.run(); }).kind() == ErrorKind::unknown_outcome);
    }
    CHECK((compaction.new_files() == 2 && compaction.table.rows().size() == 5));
}

TEST_CASE("a long job commits as it goes, and keeps what it has if a later commit fails") {
    Compaction compaction;
    compaction.how.commit_after = {};
    compaction.script.on_each([](Operation operation, std::string_view path) {
        return operation == Operation::commit && path.ends_with("6.json") ? Fault::fail : Fault::none;
    });
    const rewrite::Report report = compaction.run();
    CHECK((!report.ok() && report.version == 5 && report.files_in == 2 && report.held.at(0).files == 2));
    CHECK(compaction.table.rows().size() == 5);
}

TEST_CASE("the steps can be saved, run apart, and committed twice") {
    const Compaction compaction;
    const RowTable& table = compaction.table;
    const std::string saved = delta::format_compaction_plan(delta::plan_compaction(table.open()));
    const delta::CompactionPlan plan = delta::parse_compaction_plan(saved);
    std::vector<rewrite::GroupResult> results;
    for (const std::size_t group : {1U, 0U}) {
        results.push_back(
            delta::parse_group_result(delta::format_group_result(delta::write_group(table.fs, plan, group))));
    }
    const auto commit = [&] { return delta::commit_compaction(table.fs, compaction.how.clock, plan, results); };
    SUBCASE("the second time changes nothing") {
        CHECK(commit().version == 5);
        const rewrite::Landing again = commit();
        CHECK((again.version == 5 && again.conflicts.empty() && table.rows().size() == 5));
    }
    SUBCASE("a result under another group's number is refused") {
        std::swap(results[0].group, results[1].group);
        CHECK(error_of(commit).kind() == ErrorKind::invalid_argument);
    }
    SUBCASE("an output that a vacuum took is not committed") {
        table.erase(results[0].outputs[0].path);
        CHECK(commit().conflicts.size() == 1);
        CHECK(table.rows().size() == 5);
    }
    SUBCASE("a newer format is refused") {
        const std::string newer = detail::replaced(saved, R"("format_version": 1)", R"("format_version": 2)");
        CHECK(error_of([&] { return delta::parse_compaction_plan(newer); }).kind() == ErrorKind::unsupported);
    }
}

TEST_CASE("row ids and the in-commit timestamp are made afresh for each try") {
    RowTable table({{"delta.enableInCommitTimestamps", "true"}},
                   {"rowTracking", "domainMetadata", "inCommitTimestamp"});
    const auto stamped_mark = [&](std::int64_t time, int mark) {
        const std::string configuration = RowTable::Json{{"rowIdHighWaterMark", mark}}.dump();
        table.commit_next(
            {{{"commitInfo", {{"inCommitTimestamp", time}}}},
             {{"domainMetadata",
               {{"domain", "delta.rowTracking"}, {"configuration", configuration}, {"removed", false}}}}});
    };
    const Compaction compaction(table);
    stamped_mark(1, 9);
    const std::int64_t future = table.milliseconds() * 2;
    compaction.at_commit([&] { return stamped_mark(future, 99), Fault::none; });
    REQUIRE(compaction.run().version == 7);
    const auto actions = table.actions_of(7);
    CHECK(actions[0]["commitInfo"]["inCommitTimestamp"] == future + 1);
    CHECK(actions[1]["domainMetadata"]["configuration"] == R"({"rowIdHighWaterMark":104})");
    CHECK((actions.back()["add"]["baseRowId"] == 103 && actions.back()["add"]["defaultRowCommitVersion"] == 7));
}

TEST_CASE("row ids are not counted on from a mark that is no whole number") {
    RowTable table({}, {"rowTracking", "domainMetadata"});
    const Compaction compaction(table);
    const RowTable::Json domain{
        {"domain", "delta.rowTracking"}, {"configuration", R"({"rowIdHighWaterMark": 1e39})"}, {"removed", false}};
    table.commit_next({{{"commitInfo", RowTable::Json::object()}}, {{"domainMetadata", domain}}});
    CHECK(error_of([&] { return compaction.run(); }).kind() == ErrorKind::corrupt);
}

TEST_CASE("a clock that is behind the store's does not shorten the retention") {
    Compaction compaction;
    compaction.how.clock = AnyClock(ManualClock(compaction.table.clock.now() - days{30}));
    std::ignore = compaction.run();
    CHECK(compaction.table.vacuum().file_count() == 0);
}

TEST_CASE("tables that a rewrite could harm are refused by name") {
    for (const char* feature :
         {"collations", "geospatial", "redirectWriterOnly-preview", "adaptiveMetadata-preview", "novelty"}) {
        CHECK(mentions(error_of([&] { return Compaction(RowTable({}, {feature})).run(); }), feature));
    }
    for (const auto& [name, value] : {std::pair{"delta.universalFormat.enabledFormats", "iceberg"},
                                      {"delta.compatibility.symlinkFormatManifest.enabled", "true"},
                                      {"delta.enableIcebergCompatV2", "true"},
                                      {"delta.targetFileSize", "huge"}}) {
        CHECK(mentions(error_of([&] { return Compaction(RowTable({{name, value}})).run(); }), name));
    }
    CHECK(mentions(error_of([&] { return Compaction(RowTable({}, {"catalogManaged"})).run(); }), "catalog-managed"));
}

TEST_CASE("an empty partition value is not merged with null") {
    RowTable table;
    table.append_rows({1}, "");
    table.append_rows({2}, "", {{"partitionValues", {{"p", nullptr}}}});
    CHECK(delta::plan_compaction(table.open()).packing.groups.empty());
}

TEST_CASE("a mapping mode that the protocol does not support is refused") {
    const RowTable table(RowTable::Json{{"delta.columnMapping.mode", "name"}});
    const Error error = error_of([&] { return delta::plan_compaction(table.open()); });
    CHECK((error.kind() == ErrorKind::refused && mentions(error, "delta.columnMapping.mode")));
}

TEST_CASE("the table's properties choose the size, the codec, the statistics and the checkpoints") {
    const Compaction compaction(RowTable({{"delta.targetFileSize", "64mb"},
                                          {"delta.parquet.compression.codec", "ZSTD"},
                                          {"delta.dataSkippingNumIndexedCols", "0"},
                                          {"delta.checkpointInterval", "5"}},
                                         {"materializePartitionColumns"}));
    CHECK(delta::plan_compaction(compaction.table.open()).options.target_size == 64U << 20U);
    const std::string path = compaction.run().groups.at(0).outputs.at(0);
    CHECK(path.ends_with(".zstd.parquet"));
    CHECK(rows_in(compaction.table.content(path))->column(1)->GetScalar(2).ValueOrDie()->ToString() == "a");
    CHECK_FALSE(mentions(compaction.table.actions_of(5).back()["add"]["stats"].get<std::string>(), "id"));
    CHECK(compaction.table.open().is_checkpointed());
}

TEST_CASE("where a writer could overwrite a commit, it takes evidence or the operator's word") {
    const ManualClock clock(Time{days{20'000}});
    Compaction compaction(RowTable(clock, MemoryFs(clock), "s3://bucket/t", RowTable::Json::object()));
    const auto sign_commits = [&](const char* engine) {
        for (std::int64_t version = 0; version <= 5; ++version) {
            const std::string path = RowTable::log_path(version);
            compaction.table.put(
                path, compaction.table.content(path) + RowTable::Json{{"commitInfo", {{"engineInfo", engine}}}}.dump());
        }
    };
    const auto is_refused = [&] {
        return error_of([&] { return compaction.run(); }).kind() == ErrorKind::refused && compaction.new_files() == 0;
    };
    SUBCASE("Spark") {
        sign_commits("Apache-Spark/3.5.6 Delta-Lake/3.3.2");
        CHECK(is_refused());
        CHECK(mentions(
            delta::preview(compaction.table.open(), delta::plan_compaction(compaction.table.open())).notices.at(0),
            "Spark"));
        compaction.commit.conditional_writers = true;
    }
    SUBCASE("deltalake, until another writer turns up") {
        sign_commits("delta-rs:py-1.7.0");
        compaction.at_commit([&] { return compaction.table.append_rows({6}), Fault::none; });
        CHECK(is_refused());
        compaction.commit.no_writers = true;
    }
    SUBCASE("a log store that claims numbers elsewhere") {
        compaction.table.put("_delta_log/.tmp/00000000000000000003.json.a", "{}");
        compaction.commit.conditional_writers = true;
        CHECK(is_refused());
        compaction.commit.no_writers = true;
    }
    CHECK(compaction.run().files_out == 2);
}

TEST_CASE("a damaged vector holds its group") {
    Compaction compaction;
    compaction.table.delete_rows({1});
    const std::string path = compaction.table.stored_data().front();
    const std::string sound = compaction.table.content(path);
    const delta::Table table = compaction.table.open();
    const delta::Scan scan(table);
    CHECK(delta::read_deleted_rows(table, scan.describe(3)).contains(0));
    for (std::size_t place = 1; place < sound.size(); ++place) {
        std::string damaged = sound;
        damaged[place] ^= 1;
        compaction.table.put(path, damaged);
        CHECK(error_of([&] { return delta::read_deleted_rows(table, scan.describe(3)); }).kind() == ErrorKind::corrupt);
    }
    const rewrite::Report report = compaction.run();
    CHECK((report.errors.at(0).path() == compaction.table.at(path) && report.files_in == 2));
}

TEST_SUITE("concurrent") {
    TEST_CASE("groups and columns are written side by side") {
        Compaction compaction;
        compaction.how = {.write = {.threads = 4}, .commit_after = {}};
        CHECK(delta::compact(delta::Table(compaction.table.fs, compaction.table.root), {}, {}, compaction.how)
                  .files_out == 2);
        CHECK(delta::read_rows(delta::Table(compaction.table.fs, compaction.table.root, {4})).to_table()->num_rows() ==
              5);
    }
}

}  // namespace dredge::test
