#include "hudi/services/fixture.hpp"

namespace dredge::test {
namespace {

TEST_CASE("each policy of a clean keeps the slices that Hudi's does") {
    for (const int version : hudi_versions) {
        const auto left_by = [&](const hudi::CleanOptions& options) {
            ServicedHudi hudi(version);
            hudi.write_slices(4);
            const auto stored = hudi.memory.paths();
            const Plan plan = hudi::plan_clean(hudi.fs, "t", hudi.clock.now() + std::chrono::seconds{1}, options);
            CHECK(hudi.memory.paths() == stored);
            const Receipt receipt = hudi.clean(options);
            CHECK((receipt.ok() && receipt.bytes() == plan.bytes() && receipt.versions_lost == plan.versions_lost));
            CHECK(hudi.names() == "a=8");
            CHECK(hudi.services() == (receipt.removed.empty() ? Lines{} : Lines{"clean completed"}));
            CHECK(hudi.paths_with(".log.").size() == hudi.paths_with(".parquet").size());
            CHECK(hudi.plan(options).file_count() == 0);
            return hudi.bases();
        };
        CHECK(left_by({.keep_commits = 8}) == "1 3 5 7");
        CHECK(left_by({.keep_commits = 4}) == "3 5 7");
        CHECK(left_by({.keep_commits = 2}) == "5 7");
        CHECK(left_by({.keep_commits = 1}) == "7");
        CHECK(left_by({.keep_versions = 3}) == "3 5 7");
        CHECK(left_by({.keep_versions = 1}) == "7");
        CHECK(left_by({.keep_for = std::chrono::hours{3}}) == "1 3 5 7");
        CHECK(left_by({.keep_for = std::chrono::hours{2} - std::chrono::seconds{6}}) == "5 7");
        CHECK(left_by({.keep_for = std::chrono::hours{1}}) == "1 3 5 7");  // No commit is that new.
    }
}

TEST_CASE("a clean names exactly the instants that stop reading") {
    for (const hudi::CleanOptions& options : {hudi::CleanOptions{.keep_commits = 3}, {.keep_versions = 2}}) {
        ServicedHudi hudi;
        hudi.write_slices(4);
        const std::vector<std::int64_t> lost = hudi.clean(options).versions_lost;
        CHECK(lost.size() == (options.keep_commits ? 5 : 4));
        for (int time = 1; time <= 8; ++time) {
            if (std::ranges::count(lost, std::stoll(hudi_time(time))) != 0) {
                CHECK(hudi.failure(time).kind() == ErrorKind::not_found);
            } else {
                CHECK(hudi.names(time) == "a=" + std::to_string(time));
            }
        }
        CHECK(hudi.plan({.keep_versions = 1}).versions_lost.back() == std::stoll(hudi_time(6)));
        CHECK(hudi.plan({.keep_versions = 1}).versions_lost.size() == 6 - lost.size());
    }
}

TEST_CASE("a clean needs exactly one sound policy, and cannot be applied without its timeline") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    CHECK(error_of([&] { hudi.clean({}); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { hudi.clean({.keep_commits = 1, .keep_versions = 1}); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { hudi.clean({.keep_versions = 0}); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { (void)dredge::apply(hudi.fs, hudi.plan({.keep_versions = 1})); }).kind() ==
          ErrorKind::refused);
    CHECK(hudi.bases() == "1 3");
}

TEST_CASE("a savepoint keeps its slice, in a replaced group too, and is listed in the plan") {
    ServicedHudi hudi(6);
    hudi.write_slices(3);
    hudi.table.instant(hudi_time(2) + ".savepoint", "{}");
    const std::string named = "group-0_0-1-1_" + hudi_time(3) + ".parquet";
    hudi.table.instant(hudi_time(0) + ".savepoint",
                       R"({"partitionMetadata":{"":{"savepointDataFile":[")" + named + R"("]}}})");
    hudi.table.replace().group("new").base(7, {{"b", 1, "new"}}).commit(7, "replacecommit");
    CHECK(codes_of(hudi.clean({.keep_versions = 1}).held) == std::set<std::string_view>{"savepoint"});
    CHECK(hudi.bases() == "1 3 7");
    CHECK(hudi.names(2) == "a=2");
    CHECK(hudi.record(".clean")["extraMetadata"]["savepointed_timestamps"] == hudi_time(0) + "," + hudi_time(2));
}

TEST_CASE("a replaced group goes whole, once its replacement is older than the retained commits") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    hudi.table.replace().group("new").base(5, {{"b", 1, "new"}}).commit(5, "replacecommit");
    CHECK(hudi.plan({.keep_commits = 1}).file_count() == 0);
    hudi.table.log(6, avro_block(6, {{"b", 2, "newer"}})).commit(6);
    CHECK(hudi.clean({.keep_commits = 1}).removed.at(0).code == "replaced_group"_code);
    CHECK(hudi.bases() == "5");
}

TEST_CASE("a clean never tells Hudi that it has passed a replaced group that it holds") {
    for (hudi::CleanOptions options : {hudi::CleanOptions{.keep_commits = 1}, {.keep_versions = 1}}) {
        ServicedHudi hudi;
        hudi.write_slices(2);
        hudi.table.group("held").base(5, {}).commit(5).replace().commit(6, "replacecommit");
        hudi.table.group("group-0").base(7, {}).commit(7).commit(8);
        options.surroundings.reason_to_keep = [](std::string_view path) {
            return mentions(path, "held") ? "a clone" : "";
        };
        CHECK(hudi.clean(options).ok());
        CHECK(hudi.record(".clean")["earliestCommitToRetain"] == hudi_time(6));
        CHECK(hudi.bases() == (options.keep_commits ? "3 7 5" : "7 5"));
    }
}

TEST_CASE("a log that is named earlier than its base survives for the pending compaction (hudi#19290)") {
    ServicedHudi hudi;
    hudi.table.base(1, {{"a", 1, "one"}}).commit(1).base(3, {{"a", 1, "one"}}).commit(3, "commit");
    hudi.table.log(2, avro_block(2, {{"b", 1, "slow"}})).commit(2, "deltacommit", 4).request_compaction(5);
    CHECK(hudi.clean({.keep_versions = 1}).removed.size() == 1);
    CHECK(hudi.compact().ok());
    CHECK(hudi.names(0, true) == "a=one b=slow");
}

TEST_CASE("a pending compaction keeps its inputs even once their group is replaced") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    hudi.table.request_compaction(5).replace().commit(6, "replacecommit");
    CHECK(codes_of(hudi.clean({.keep_versions = 1}).held) == std::set<std::string_view>{"pending_service"});
    CHECK(hudi.bases() == "3");
}

TEST_CASE("a pending write keeps what it may be reading, and its own files") {
    for (const hudi::CleanOptions& options : {hudi::CleanOptions{.keep_commits = 1},
                                              {.keep_versions = 1},
                                              {.keep_for = std::chrono::hours{2} - std::chrono::seconds{6}}}) {
        ServicedHudi hudi;
        hudi.write_slices(2);
        hudi.table.base(5, {{"a", 5, "unfinished"}}).fail(5);
        hudi.table.base(6, {{"a", 6, "6"}}).commit(6).base(7, {{"a", 7, "7"}}).commit(7);
        CHECK(codes_of(hudi.clean(options).held) == std::set<std::string_view>{"pending_write"});
        CHECK(hudi.bases() == "3 5 6 7");
    }
}

TEST_CASE("an old slice stays while it may be the only sound copy, or its logs cannot be placed") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    const std::string newest = hudi.paths_with(".parquet").back();
    std::string_view code = "unproven_successor";
    SUBCASE("the newer base is cut short") { write_file(hudi.fs, newest, "PAR1"); }
    SUBCASE("a newer log is gone") { hudi.remove(hudi.table.last_file()); }
    SUBCASE("no commit names the newer base") { hudi.table.base(5, {{"a", 5}}).forget().commit(5); }
    SUBCASE("the replacement is archived") {
        hudi.table.replace().commit(5, "replacecommit").commit(6);
        archive_before(hudi, 6);
    }
    SUBCASE("a completion time is lost") {
        hudi.remove(hudi.paths_with(hudi_time(1) + "_").at(0));
        hudi.remove(hudi.paths_with(hudi_time(2) + "_").at(0));
        code = "unknown_completion";
    }
    const Receipt receipt = hudi.clean({.keep_versions = 1});
    CHECK(receipt.removed.empty());
    CHECK(codes_of(receipt.held) == std::set{code});
}

TEST_CASE("change logs and checksums go with their slice, but only the first are in Hudi's plan") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    const std::string changes = ".group-0_" + hudi_time(1) + ".log.1_0-1-1.cdc";
    write_file(hudi.fs, "t/" + changes, "changes");
    write_file(hudi.fs, "t/." + changes + ".crc", "sum");
    CHECK(hudi.clean({.keep_versions = 1}).removed.size() == 4);
    CHECK(hudi.record(".clean")["totalFilesDeleted"] == 3);
    CHECK(hudi.paths_with(".cdc").empty());
}

TEST_CASE("one file that is not approved, or that another table needs, keeps its whole slice out of the plan") {
    ServicedHudi hudi;
    hudi.write_slices(4);
    Plan approved = hudi.plan({.keep_versions = 1});
    approved.stages.back().pop_back();
    const auto needs_first_log = [](std::string_view path) {
        return std::string(mentions(path, hudi_time(2)) ? "a clone" : "");
    };
    hudi.clean({.keep_versions = 1, .surroundings = {.reason_to_keep = needs_first_log}}, {.approved = &approved});
    CHECK(hudi.bases() == "1 5 7");
    CHECK(hudi.record(".clean.requested")["filePathsToBeDeletedPerPartition"][""].size() == 2);
    CHECK(hudi.services() == Lines{"clean completed"});
}

TEST_CASE("with the metadata table on, a clean stays inflight, and no other is planned") {
    ServicedHudi hudi(8, metadata_table_on);
    hudi.write_slices(4);
    const Receipt first = hudi.clean({.keep_commits = 4});
    CHECK((first.ok() && mentions(first.notices.at(0), "stays inflight")));
    CHECK(hudi.record(".clean.inflight") == hudi.record(".clean.requested"));
    CHECK(mentions(hudi.failure(4), "earliest time"));
    const Receipt second = hudi.clean({.keep_commits = 1});
    CHECK((second.ok() && second.removed.empty() && mentions(second.notices.at(0), "stays inflight")));
    CHECK(hudi.services() == Lines{"clean inflight"});
    CHECK(hudi.bases() == "3 5 7");
}

TEST_CASE("a pending clean is not trusted") {
    ServicedHudi hudi(6);
    hudi.write_slices(2);
    const auto pend = [&](const std::string& path) {
        hudi.table.instant(hudi_time(9) + ".clean.requested",
                           R"({"filePathsToBeDeletedPerPartition":{"":[{"filePath":")" + path + R"("}]}})");
    };
    pend("file:/original/group-0_0-1-1_" + hudi_time(1) + ".parquet");
    CHECK(mentions(error_of([&] { hudi.clean({.keep_versions = 1}); }), "outside the table"));
    pend(hudi.paths_with(".parquet").back());
    const Receipt receipt = hudi.clean({.keep_versions = 1});
    CHECK((!receipt.ok() && codes_of(receipt.held) == std::set<std::string_view>{"needed_by_table"}));
    CHECK(hudi.bases() == "1 3");
    CHECK(hudi.services() == Lines{"clean inflight"});
}

TEST_CASE("a savepoint that begins during a clean ends it") {
    ServicedHudi hudi;
    hudi.write_slices(2);
    const AnyFs fs =
        hudi.racing_at(".clean.inflight", [&] { hudi.table.instant(hudi_time(2) + ".savepoint.inflight"); });
    CHECK_FALSE(hudi::clean(fs, hudi.clock, "t", {.keep_versions = 1, .writers = no_writers}).ok());
    CHECK(hudi.bases() == "1 3");
}

TEST_CASE("a plan spells the table as an earlier one did, or as it is told") {
    const auto spelling_at = [](const std::string& table, const std::optional<std::string>& given) {
        const ServicedHudi hudi;
        HudiBuilder builder(hudi.fs, table, 8, "hoodie.table.timeline.timezone=UTC\n");
        builder.base(1, {}).commit(1).base(2, {}).commit(2).base(3, {}).commit(3);
        CHECK(hudi::clean(hudi.fs, hudi.clock, table,
                          {.keep_versions = 2, .writers = {.are_stopped = true, .table_url = given}})
                  .ok());
        CHECK(hudi::clean(hudi.fs, hudi.clock, table, {.keep_versions = 1, .writers = no_writers}).ok());
        const auto path =
            hudi.record(".clean.requested")["filePathsToBeDeletedPerPartition"][""][0]["filePath"].get<std::string>();
        CHECK(mentions(path, hudi_time(2)));
        return std::string(detail::parent_path(path));
    };
    CHECK(spelling_at("/lake/t", std::nullopt) == "file:/lake/t");
    CHECK(spelling_at("s3://lake/t", "s3a://lake/t/") == "s3a://lake/t");
    CHECK(error_of([&] { spelling_at("s3://lake/t", "s3a://lake/other"); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace
}  // namespace dredge::test
