#include <dredge/testing/faulty_fs.hpp>

#include "fixture.hpp"

namespace iceberg_tests {

using testing::CommitFault;
using testing::Fault;
using testing::Operation;

constexpr std::int64_t day_ms = 86'400'000;

TEST_CASE("the path catalog and the mock obey the catalog laws, and a catalog that ignores commits does not") {
    const auto violations = [](auto make_catalog) {
        const Lake lake;
        lake.overwrite_daily(3);
        lake.writer.set_ref("first", "tag", 1);
        return testing::check_catalog_laws(make_catalog(lake.fs), Lake::root);
    };
    CHECK(violations([](const AnyFs& fs) { return PathCatalog(fs); }) == Names{});
    CHECK(violations([](const AnyFs& fs) { return Mock(fs); }) == Names{});
    CHECK(violations([](const AnyFs& fs) {
              return Mock(fs, [](int) { return CommitFault::accepted_and_ignored; });
          }).size() == 4);
}

TEST_CASE("an expiry deletes what its plan showed, and the plan changes nothing") {
    const Lake lake;
    lake.overwrite_daily(4);
    const Names before = lake.memory.paths();
    const Plan plan = lake.expiry_plan({.keep_last = 2});
    CHECK(lake.memory.paths() == before);
    CHECK(plan.versions_lost == Ids{1, 2});
    CHECK(plan.settings[0].value == "/w/t/metadata/v5.metadata.json");
    CHECK(files_held(plan, "branch main: its last 2 snapshots (given for this run)") == 4);
    CHECK(error_of([&] { return dredge::apply(lake.fs, plan); }).kind() == ErrorKind::refused);

    const Receipt receipt = lake.expire({.keep_last = 2});
    CHECK(receipt.ok());
    CHECK(receipt.versions_lost == plan.versions_lost);
    CHECK(receipt.bytes() == plan.bytes());
    CHECK(lake.data_files() == Names{"f3", "f4"});
    CHECK(lake.is_whole());
    CHECK(lake.table().metadata().history.size() == 2);
    CHECK(read_file(lake.fs, "/w/t/metadata/version-hint.text") == "6");
    CHECK(lake.orphan_plan().file_count() == 0);

    const Names after = lake.memory.paths();
    CHECK(lake.expire({.keep_last = 2}).removed.empty());
    CHECK(lake.memory.paths() == after);
}

TEST_CASE("a ref's setting beats the option, which beats the property, which beats the default") {
    const Lake lake;
    lake.overwrite_daily(6);  // 16 to 11 days old.
    CHECK(lake.expiry_plan().versions_lost == Ids{1, 2, 3, 4, 5});
    lake.set_property("history.expire.max-snapshot-age-ms", std::to_string(13 * day_ms));
    CHECK(lake.expiry_plan().versions_lost == Ids{1, 2, 3});
    CHECK(lake.expiry_plan({.older_than = days{14}}).versions_lost == Ids{1, 2});
    lake.set_property("history.expire.min-snapshots-to-keep", "5");
    CHECK(lake.expiry_plan().versions_lost == Ids{1});
    CHECK(lake.expiry_plan({.older_than = 0s, .keep_last = 1}).versions_lost == Ids{1, 2, 3, 4, 5});
    lake.writer.set_ref("main", "branch", 6, {{"min-snapshots-to-keep", 3}});
    CHECK(lake.expiry_plan({.older_than = 0s, .keep_last = 1}).versions_lost == Ids{1, 2, 3});
    CHECK(error_of([&] { return lake.expiry_plan({.keep_last = 0}); }).kind() == ErrorKind::invalid_argument);
}

TEST_CASE("tags keep one snapshot, branches a history, and young staged snapshots stay") {
    const Lake lake;
    lake.overwrite_daily(6);
    lake.writer.set_ref("audit", "tag", 2);
    lake.writer.set_ref("old", "branch", 4, {{"min-snapshots-to-keep", 2}});
    lake.writer.set_ref("dangling", "tag", 99);
    lake.writer.append({"data/staged"}, {}, "");
    const Receipt receipt = lake.expire();
    CHECK(lake.snapshot_ids() == Ids{2, 3, 4, 6, 7});
    CHECK(lake.table().metadata().refs.size() == 3);
    CHECK(files_held(receipt, "tag audit") == 4);
    CHECK(files_held(receipt, "on no branch") == 3);
    CHECK(lake.is_whole());
    CHECK(lake.table().metadata().history.size() == 1);
}

TEST_CASE("a property that cannot be obeyed is refused") {
    for (const auto& [key, value] : {std::pair{"gc.enabled", "FALSE"},
                                     {"gc.enabled", "no"},
                                     {"history.expire.max-snapshot-age-ms", "30 days"},
                                     {"history.expire.min-snapshots-to-keep", "-1"}}) {
        const Lake lake;
        lake.overwrite_daily(2);
        lake.set_property(key, value);
        const Error error = error_of([&] { lake.expire(); });
        CHECK(error.kind() == ErrorKind::refused);
        CHECK(mentions(error, key));
        CHECK(lake.snapshot_ids().size() == 2);
    }
}

TEST_CASE("ageing out a tag in the same run loses no live data") {
    const Lake lake;
    lake.writer.set_ref("brief", "tag", lake.writer.append({"data/a"}), {{"max-ref-age-ms", 1000}});
    lake.writer.append({"data/b", "data/c"});
    lake.writer.append({}, {"data/c"});
    lake.writer.append({"data/d"});
    lake.clock.advance(days{6});
    lake.expire();
    CHECK(lake.data_files() == Names{"a", "b", "d"});
    CHECK(!lake.table().metadata().refs.contains("brief"));
}

TEST_CASE("expiring a middle snapshot by id leaves an older one readable") {
    const Lake lake;
    lake.writer.append({"data/a"});
    lake.writer.append({}, {"data/a"});
    lake.writer.append({"data/b"});
    CHECK(lake.expire({.snapshot_ids = {2}}).versions_lost == Ids{2});
    CHECK(lake.data_files() == Names{"a", "b"});
    CHECK(lake.is_whole());
    CHECK(error_of([&] { lake.expire({.snapshot_ids = {3}}); }).kind() == ErrorKind::refused);
}

TEST_CASE("a file that was removed and added again stays, however it is spelt") {
    for (const char* spelling :
         {"/w/t/data/p1", "file:/w//t/data/p1", "hdfs://nameservice1/w/t/data/p1", "/link/t/data/p1"}) {
        const Lake lake;
        lake.writer.append({"data/p1", "data/p2"});
        lake.writer.commit({.add = {{.recorded_path = spelling, .records = 1}}, .remove = {"data/p1", "data/p2"}});
        lake.writer.append({"data/p3"});
        lake.clock.advance(days{6});
        CHECK(lake.expire().versions_lost == Ids{1, 2});
        CHECK(lake.data_files() == Names{"p1", "p3"});
    }
}

TEST_CASE("nothing goes outside the table, in a nested table, or where Delta shares the folder") {
    const Lake lake;
    const Names outside{"/w/t_data/a", "/w/b"};
    lake.put("inner/_delta_log/0.json");
    lake.writer.commit({.add = {{.recorded_path = outside[0]}, {.recorded_path = "/w/t/../b"}, {.path = "inner/c"}}});
    lake.writer.append({"data/d"}, {outside[0], outside[1], "inner/c"});
    lake.clock.advance(days{6});
    const Plan plan = lake.expiry_plan();
    CHECK(files_held(plan, "outside the table's folder") == 2);
    CHECK(files_held(plan, "inside another table") == 1);
    CHECK(plan.file_count() == 2);
    lake.put("_delta_log/0.json");
    CHECK(error_of([&] { lake.expire(); }).kind() == ErrorKind::refused);
    CHECK(lake.snapshot_ids().size() == 2);
}

TEST_CASE("delete files, shared Puffin files, statistics and old metadata go by reachability") {
    const Lake lake({.properties = {{"write.metadata.delete-after-commit.enabled", "true"},
                                    {"write.metadata.previous-versions-max", "4"}}});
    const auto vector_for = [](const char* data) {
        return ContentFile{
            .content = Content::deletion_vector, .path = "data/vectors", .records = 1, .referenced_file = data};
    };
    lake.writer.commit(
        {.add = {{.path = "data/a"}, {.content = Content::equality_deletes, .path = "data/eq"}, vector_for("a")}});
    lake.writer.commit({.add = {vector_for("b")}, .remove = {"data/eq", "data/vectors"}});
    for (const char* name : {"s1", "s2", "p1"}) {
        lake.put(std::string("metadata/") + name);
    }
    lake.writer.edit([](Json& document) {
        document["statistics"] = {{{"snapshot-id", 1}, {"statistics-path", "/w/t/metadata/s1"}},
                                  {{"snapshot-id", 2}, {"statistics-path", "/w/t/metadata/s2"}}};
        document["partition-statistics"] = {{{"snapshot-id", 1}, {"statistics-path", "/w/t/metadata/p1"}}};
    });
    lake.set_property("owner", "me");
    lake.clock.advance(days{6});
    lake.expire();
    CHECK(lake.data_files() == Names{"a", "vectors"});
    CHECK((!lake.has("metadata/s1") && !lake.has("metadata/p1") && lake.has("metadata/s2")));
    CHECK((!lake.has("metadata/v1.metadata.json") && lake.has("metadata/v2.metadata.json")));
    CHECK(lake.table().metadata().previous_files.size() == 4);
    CHECK(lake.table().metadata().partition_statistics.empty());
}

TEST_CASE("unknown keys, 64-bit numbers and gzip survive a commit") {
    const Lake lake({.properties = {{"write.metadata.compression-codec", "gzip"}}});
    lake.overwrite_daily(2);
    const Json extra{{"big", 9'223'372'036'854'775'807}, {"list", {1.5, nullptr, "é"}}};
    lake.writer.edit([&](Json& document) {
        document["vendor"] = document["snapshots"][1]["vendor"] = document["refs"]["main"]["vendor"] = extra;
    });
    lake.expire();
    const Json document = iceberg::detail::read_metadata_json(lake.fs, "/w/t/metadata/v5.gz.metadata.json");
    CHECK((document["vendor"] == extra && document["snapshots"][0]["vendor"] == extra &&
           document["refs"]["main"]["vendor"] == extra));
}

TEST_CASE("an unreadable manifest of a kept snapshot means that nothing happens") {
    const Lake lake;
    lake.overwrite_daily(3);
    const Table table = lake.table();
    const std::string manifest = read_manifests(lake.fs, table, table.metadata().snapshots[2])[0].path;
    lake.erase(manifest.substr(5));
    const Names before = lake.memory.paths();
    CHECK(error_of([&] { lake.expire(); }).path() == manifest);
    CHECK(lake.memory.paths() == before);
}

TEST_CASE("a guess is planned and marked, but never applied") {
    const Lake lake;
    lake.overwrite_daily(3);
    lake.put("metadata/00001-9d6a621e-8a72-4190-a880-f6ca02e32b86.metadata.json",
             read_file(lake.fs, "/w/t/metadata/v1.metadata.json"));
    const Names before = lake.memory.paths();
    CHECK(lake.expiry_plan().is_guess);
    CHECK(lake.expiry_plan().versions_lost == Ids{1, 2});
    CHECK(mentions(lake.orphan_plan().notices.at(0), "guess"));
    for (const Error& error : {error_of([&] { lake.expire(); }), error_of([&] {
                                   return remove_orphans(lake.fs, lake.clock, lake.catalog, Lake::root);
                               })}) {
        CHECK(error.kind() == ErrorKind::refused);
        CHECK(mentions(error, "option `catalog`"));
    }
    CHECK(lake.memory.paths() == before);
}

TEST_CASE("only what an approved plan lost is expired") {
    const Lake lake;
    lake.overwrite_daily(4);
    const Plan approved = lake.expiry_plan({.keep_last = 3});
    lake.writer.set_ref("brief", "tag", 3, {{"max-ref-age-ms", 1}});
    const Receipt receipt = lake.expire({}, {.approved = &approved});
    CHECK(receipt.versions_lost == Ids{1});
    CHECK(lake.data_files() == Names{"f2", "f3", "f4"});
    CHECK(lake.table().metadata().refs.contains("brief"));
    CHECK(files_held(receipt, "not in the approved plan") > 0);
}

TEST_CASE("files go only once a reload shows the commit") {
    for (const CommitFault fault : {CommitFault::conflict, CommitFault::conflict_after, CommitFault::lost_reply,
                                    CommitFault::lost_request, CommitFault::accepted_and_ignored}) {
        Lake lake;
        lake.overwrite_daily(3);
        lake.catalog = Mock(lake.fs, [&](int number) { return number == 0 ? fault : CommitFault::none; });
        const Names before = lake.memory.paths();
        if (fault == CommitFault::lost_request || fault == CommitFault::accepted_and_ignored) {
            CHECK(error_of([&] { lake.expire(); }).kind() == ErrorKind::unknown_outcome);
            CHECK(lake.memory.paths() == before);
        } else {
            CHECK(lake.expire().versions_lost == Ids{1, 2});
            CHECK(lake.data_files() == Names{"f3"});
        }
        CHECK(lake.catalog.commits() == (fault == CommitFault::conflict ? 2 : 1));
    }
}

TEST_CASE("a conflict is planned again, and retries are bounded") {
    Lake lake;
    lake.overwrite_daily(3);
    lake.catalog = Mock(lake.fs, [](int) { return CommitFault::conflict; });
    CHECK(error_of([&] { lake.expire(); }).kind() == ErrorKind::conflict);
    CHECK(lake.catalog.commits() == 5);

    // The third attempt reuses the second's plan, though the writer has since revived one of its files.
    lake.catalog = Mock(lake.fs, [&](int number) {
        if (number == 0) {
            lake.writer.set_ref("late", "tag", 1);
        } else if (number == 1) {
            lake.writer.append({"data/f2"});
        }
        return CommitFault::none;
    });
    CHECK(lake.expire().versions_lost == Ids{2});
    CHECK(lake.data_files() == Names{"f1", "f2", "f3"});
    CHECK(lake.is_whole());
}

TEST_CASE("a writer that commits during an expiry loses nothing") {
    bool raced = true;
    for (int moment = 0; raced; ++moment) {
        const Lake lake;
        lake.overwrite_daily(3);
        const testing::FaultScript script;
        int seen = 0;
        raced = false;
        // Up to the first delete, the writer revives an expiring file. Nothing can guard that later.
        bool may_revive = true;
        script.on_each([&](Operation operation, std::string_view) {
            may_revive = may_revive && operation != Operation::remove;
            if (seen++ == moment) {
                const bool is_after_last_look =
                    lake.table().metadata().snapshots.size() == 1 && operation == Operation::read;
                lake.writer.append({may_revive && !is_after_last_look ? "data/f1" : "data/new"});
                raced = true;
            }
            return Fault::none;
        });
        const AnyFs racing(testing::FaultyFs(lake.fs, script));
        CHECK(expire_snapshots(racing, lake.clock, Mock(racing), Lake::root, {.read = {.threads = 1}}, {.threads = 1})
                  .ok());
        CHECK(lake.table().metadata().current_snapshot_id == (raced ? 4 : 3));
        CHECK(lake.is_whole());
    }
}

TEST_CASE("after a crash at any operation every kept snapshot is whole, and a second run finishes") {
    for (const Fault fault : {Fault::crash, Fault::crash_after, Fault::fail}) {
        bool was_hit = true;
        for (std::uint64_t number = 0; was_hit; ++number) {
            const Lake lake;
            lake.overwrite_daily(3);
            const testing::FaultScript script;
            script.inject(number, fault);
            const AnyFs faulty(testing::FaultyFs(lake.fs, script));
            try {
                std::ignore = expire_snapshots(faulty, lake.clock, Mock(faulty), Lake::root, {.read = {.threads = 1}},
                                               {.threads = 1});
            } catch (const Error& error) {
                CHECK(lake.data_files().size() == 3);
            }
            was_hit = script.operations() > number;
            CHECK(lake.is_whole());
            CHECK(lake.expire().ok());
            CHECK(lake.data_files() == Names{"f3"});
            CHECK(lake.orphan_plan().file_count() == 0);
        }
    }
}

TEST_CASE("planning reads each manifest once, however many snapshots share it") {
    const Lake lake;
    for (int i = 0; i < 12; ++i) {
        lake.writer.append({"data/f" + std::to_string(i)}, {i == 6 ? "data/f0" : ""});
    }
    lake.clock.advance(days{6});
    std::multiset<std::string> reads;
    const testing::FaultScript script;
    script.on_each([&](Operation operation, std::string_view path) {
        if (operation == Operation::read && path.ends_with(".avro")) {
            reads.emplace(path);
        }
        return Fault::none;
    });
    const AnyFs watched(testing::FaultyFs(lake.fs, script));
    CHECK(plan_expiry(watched, lake.clock, lake.catalog, Lake::root, {.keep_last = 3, .read = {.threads = 1}})
              .versions_lost.size() == 9);
    CHECK(reads.size() == 12 + 12);  // The manifest that only records the removal of f0 is not read.
    CHECK(std::set(reads.begin(), reads.end()).size() == reads.size());
}

}  // namespace iceberg_tests
