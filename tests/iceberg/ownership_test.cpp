#include "fixture.hpp"
#include "support/stores.hpp"

namespace iceberg_tests {
namespace {

void check_both_jobs_are_refused(const Lake& lake, std::string_view evidence, const std::string& root = Lake::root) {
    const Names before = lake.memory.paths();
    for (const Error& error : {error_of([&] { return plan_expiry(lake.fs, lake.clock, lake.catalog, root); }),
                               error_of([&] { return expire_snapshots(lake.fs, lake.clock, lake.catalog, root); }),
                               error_of([&] { return remove_orphans(lake.fs, lake.clock, lake.catalog, root); })}) {
        CHECK(error.kind() == ErrorKind::refused);
        CHECK(mentions(error, evidence));
    }
    CHECK(lake.memory.paths() == before);
    CHECK(open_table(lake.fs, root).metadata().snapshots.size() == 2);
}

/// Writes the file, and commits it in place of `replaced`.
void commit_outside(const Lake& lake, const std::string& path, const Names& replaced = {}) {
    write_file(lake.fs, path, "data");
    lake.writer.commit({.add = {{.recorded_path = path, .records = 1, .bytes = 4}}, .remove = replaced});
}

/// Of its files in `folder`, "old" has expired, "new" is live and "orphan" was never committed.
void fill_data_folder(const Lake& lake, const std::string& folder) {
    commit_outside(lake, folder + "/old.parquet");
    commit_outside(lake, folder + "/new.parquet", {folder + "/old.parquet"});
    write_file(lake.fs, folder + "/orphan.parquet", "data");
    lake.clock.advance(days{10});
}

bool has_notice(const Findings& findings, std::string_view words) {
    return std::ranges::any_of(findings.notices, [&](const std::string& notice) { return mentions(notice, words); });
}

}  // namespace

TEST_CASE("both jobs on an Iceberg view of another system's files are refused") {
    const Lake lake;
    lake.overwrite_daily(2);
    SUBCASE("a Paimon table") {
        lake.put("schema/schema-0");
        lake.put("snapshot/snapshot-1");
        check_both_jobs_are_refused(lake, "paimon");
    }
    SUBCASE("Paimon's metadata in a tree of its own") {
        write_file(lake.fs, "/w/db.db/t/schema/schema-0", "");
        write_file(lake.fs, "/w/db.db/t/snapshot/snapshot-1", "");
        lake.writer.edit([](Json& document) { document["location"] = "/w/db.db/t"; });
        check_both_jobs_are_refused(lake, "the Paimon table '/w/db.db/t'");
    }
    SUBCASE("a Lance table") {
        lake.put("_versions/1.manifest");
        check_both_jobs_are_refused(lake, "lance");
    }
    SUBCASE("a Delta log at the root") {
        lake.put("_delta_log/0.json");
        check_both_jobs_are_refused(lake, "_delta_log");
    }
    SUBCASE("UniForm's mark") {
        lake.set_property("delta-version", "7");
        check_both_jobs_are_refused(lake, "UniForm");
    }
    SUBCASE("UniForm's folder") {
        const Writer view(lake.fs, lake.clock, "/w/delta/_iceberg");
        view.append({"data/a"});
        view.append({"data/b"});
        write_file(lake.fs, "/w/delta/_delta_log/0.json", "");
        check_both_jobs_are_refused(lake, "the Delta table '/w/delta'", "/w/delta/_iceberg");
    }
    SUBCASE("XTable's mark, in a property or in the current snapshot") {
        lake.writer.edit([](Json& document) { document["snapshots"][1]["summary"]["XTABLE_METADATA"] = "{}"; });
        check_both_jobs_are_refused(lake, "XTABLE_METADATA");
        lake.set_property("ONETABLE_METADATA", "{}");
        check_both_jobs_are_refused(lake, "ONETABLE_METADATA");
    }
    SUBCASE("a version that is a clock reading, in any unit") {
        const std::string metadata = read_file(lake.fs, lake.table().metadata_file());
        for (const std::string reading : {"1749025517", "1749025517000", "1749025517000000000"}) {
            lake.put("metadata/v" + reading + ".metadata.json", metadata);
            lake.put("metadata/version-hint.text", reading);
            check_both_jobs_are_refused(lake, "clock reading");
        }
    }
    SUBCASE("an export's version 0") {
        write_file(lake.fs, "/w/export/metadata/v0.metadata.json", read_file(lake.fs, lake.table().metadata_file()));
        check_both_jobs_are_refused(lake, "exported", "/w/export");
    }
}

TEST_CASE("an orphan goes only if Iceberg's writers make its kind, in its folder") {
    const Lake lake({.properties = {{"write.data.path", "/w/t/custom"}}});
    const Names writers{"custom/a.orc",
                        "data/.gone.parquet.crc",
                        "data/20240101_120000_00002_abcde_21111111-2222-4333-8444-555555555555",
                        "data/p=1/.any name.parquet.crc",
                        "data/p=1/any name.parquet",
                        "data/vectors.puffin",
                        "metadata/.dredge-0123456789abcdef01234567.tmp",
                        "metadata/1-m0.avro",
                        "metadata/1.stats"};
    const Names others{"README.md", "bucket-0/data.parquet", "data/notes.csv", "metadata/export.parquet",
                       "top.parquet"};
    for (const Names& paths :
         {writers, others, Names{"data/.f1.crc", "data/_SUCCESS", "data/._SUCCESS.crc", "data/.notes.csv.crc"}}) {
        std::ranges::for_each(paths, [&](const std::string& path) { lake.put(path); });
    }
    lake.overwrite_daily(1);
    CHECK(paths_of(lake.orphan_plan()) == writers);
    CHECK(files_held(lake.orphan_plan(), "option `unknown_files`") == others.size());
    CHECK(lake.orphan_plan({.unknown_files = true}).file_count() == writers.size() + others.size() + 1);
}

TEST_CASE("expiry takes the checksum of each file that it deletes, and no other") {
    const Lake lake;
    lake.overwrite_daily(2);
    const std::string list(dredge::detail::base_name(lake.table().metadata().snapshots[0].manifest_list));
    for (const std::string& checksum : Names{"data/.f1.crc", "data/.f2.crc", "metadata/." + list + ".crc"}) {
        lake.put(checksum);
    }
    CHECK(lake.expire().ok());
    CHECK(lake.data_files() == Names{".f2.crc", "f2"});
    CHECK_FALSE(lake.has("metadata/." + list + ".crc"));
}

TEST_CASE("data under write.data.path is reached only in a place that was named") {
    const Lake lake({.properties = {{"write.data.path", "file:///d/t/"}}});
    fill_data_folder(lake, "/d/t/p=1");
    write_file(lake.fs, "/d/t2/theirs.parquet", "x");
    for (const Names& places : {Names{}, Names{"/w", "/d/t2", "/d/t/p=2"}}) {
        const Plan expiry = lake.expiry_plan({.surroundings = {.places = places}});
        CHECK(files_held(expiry, "outside the table's folder") == 1);
        CHECK(has_notice(expiry, "option `data_locations`"));
        CHECK(lake.orphan_plan({.surroundings = {.places = places}}).file_count() == 0);
    }
    for (const char* place : {"/", "/d", "file:/d/t", "/d/t/p=1/"}) {
        CAPTURE(place);
        CHECK(paths_of(lake.expiry_plan({.surroundings = {.places = {place}}})).at(0) == "/d/t/p=1/old.parquet");
        CHECK(paths_of(lake.orphan_plan({.surroundings = {.places = {place}}})) == Names{"/d/t/p=1/orphan.parquet"});
    }
    CHECK(lake.expire({.surroundings = {.places = {"/d"}}}).ok());
    CHECK(remove_orphans(lake.fs, lake.clock, lake.catalog, Lake::root, {.surroundings = {.places = {"/d"}}}).ok());
    CHECK(list_folder(lake.fs, "/d/t/p=1").size() == 1);
    CHECK(lake.is_whole());
    CHECK(error_of([&] { return lake.orphan_plan({.surroundings = {.places = {"d"}}}); }).kind() ==
          ErrorKind::invalid_argument);
}

TEST_CASE("a named place does not open the way into what is not the table's") {
    const Lake lake({.properties = {{"write.data.path", "/d/t"}}});
    fill_data_folder(lake, "/d/t");
    const Surroundings named{.places = {"/d"}};
    AnyFs fs = lake.fs;
    bool expiry_reaches = false;
    SUBCASE("a table above the folder") { write_file(lake.fs, "/d/_delta_log/0.json", ""); }
    SUBCASE("a table at the folder") { write_file(lake.fs, "/d/t/_delta_log/0.json", ""); }
    SUBCASE("denied access") { fs = test::scoped_to(lake.fs, Lake::root); }
    SUBCASE("a table below the folder") {
        write_file(lake.fs, "/d/t/inner/.hoodie/hoodie.properties", "");
        expiry_reaches = true;
    }
    SUBCASE("a live file that is missing") {
        const std::string_view live = "new.parquet";
        REQUIRE(lake.fs.remove("/d/t", {&live, 1}).size() == 1);
        expiry_reaches = true;
    }
    const Plan orphans = plan_orphan_removal(fs, lake.clock, lake.catalog, Lake::root, {.surroundings = named});
    CHECK(orphans.file_count() == 0);
    CHECK(has_notice(orphans, "'/d/t'"));
    const Plan expiry = plan_expiry(fs, lake.clock, lake.catalog, Lake::root, {.surroundings = named});
    CHECK(paths_of(expiry).at(0).starts_with("/d") == expiry_reaches);
}

TEST_CASE("an expired file outside the table's data folders stays, even in a named place") {
    const Lake lake;
    fill_data_folder(lake, "/w/imported");
    CHECK(lake.expire({.surroundings = {.places = {"/w"}}}).ok());
    CHECK(lake.fs.stat("/w/imported/old.parquet"));
}

TEST_CASE("in the object storage layout, only paths with the table's name are its orphans") {
    const Lake lake({.properties = {{"write.data.path", "/d"}, {"write.object-storage.enabled", "true"}}});
    write_file(lake.fs, "/d/0110/w/other/live.parquet", "x");
    fill_data_folder(lake, "/d/0101/w/t");
    CHECK(paths_of(lake.orphan_plan({.surroundings = {.places = {"/d"}}})) == Names{"/d/0101/w/t/orphan.parquet"});
}

TEST_CASE("a data folder is not reached through a symbolic link") {
    const test::ScratchFolder scratch;
    const AnyFs fs{PosixFs{}};
    const Writer writer(fs, SystemClock{}, scratch / "lake/t",
                        {.properties = {{"write.data.path", scratch / "lake/link/d"}}});
    writer.append({"data/a"});
    write_file(fs, scratch / "elsewhere/d/theirs.parquet", "x");
    std::filesystem::create_directory_symlink(scratch / "elsewhere", scratch / "lake/link");
    const Plan plan = plan_orphan_removal(fs, ManualClock(SystemClock::now() + days{30}), Mock(fs), scratch / "lake/t",
                                          {.surroundings = {.places = {scratch / "lake"}}});
    CHECK(plan.file_count() == 0);
    CHECK(has_notice(plan, "symbolic link"));
}

TEST_CASE("another table's approval is refused before the commit") {
    const Lake lake;
    lake.overwrite_daily(2);
    Plan approved = lake.expiry_plan();
    SUBCASE("by its root") { approved.root = "/w/other"; }
    SUBCASE("by its id") { approved.base.table_id = "dropped"; }
    CHECK(error_of([&] { return lake.expire({}, {.approved = &approved}); }).kind() == ErrorKind::refused);
    CHECK(lake.catalog.commits() == 0);
}

TEST_CASE("a commit that lands while its files are being deleted is reported by name") {
    const Lake lake;
    lake.put("data/slow.parquet");
    lake.overwrite_daily(1);
    const auto adopt = [&] { lake.writer.commit({.add = {{.recorded_path = "/w/t/data/slow.parquet"}}}); };
    const Receipt receipt =
        remove_orphans(test::racing_the_first_delete(lake.fs, adopt), lake.clock, lake.catalog, Lake::root);
    CHECK_FALSE(receipt.ok());
    CHECK(receipt.lost == Names{"data/slow.parquet"});
}

TEST_CASE("no flipped bit in the path of a live entry lets expiry take the real file") {
    const std::string path = "/w/t/data/p=1/part-7.parquet";
    for (std::size_t bit = 0; bit < 8 * path.size(); ++bit) {
        std::string damaged = path;
        damaged[bit / 8] = static_cast<char>(static_cast<unsigned char>(path[bit / 8]) ^ (1U << (bit % 8)));
        CAPTURE(damaged);
        const Lake lake;
        lake.writer.append({"data/p=1/part-7.parquet", "data/expired.parquet"});
        lake.writer.commit({.add = {{.recorded_path = damaged, .records = 1, .bytes = 100}},
                            .remove = {"data/p=1/part-7.parquet", "data/expired.parquet"}});
        lake.clock.advance(days{10});
        CHECK(lake.expire().ok());
        CHECK((lake.fs.stat(path) && !lake.has("data/expired.parquet")));
        try {
            CHECK(lake.orphan_plan().file_count() == 0);
        } catch (const Error& error) {
            CHECK(error.kind() == ErrorKind::refused);
        }
    }
}

TEST_CASE("a manifest with fewer live entries than its list records stops both jobs") {
    const Lake lake;
    lake.writer.append({"data/a", "data/b"});
    lake.writer.append({}, {"data/a"});
    lake.clock.advance(days{10});
    const Table table = lake.table();
    const Snapshot& current = table.metadata().snapshots.back();
    std::vector<Manifest> manifests = read_manifests(lake.fs, table, current);
    manifests.at(0).files = {.added = 0, .existing = 2, .deleted = 0};
    write_file(lake.fs, current.manifest_list, iceberg::detail::writing::manifest_list(manifests, {}));
    CHECK(mentions(error_of([&] { return lake.expiry_plan(); }), "1 of the 2 live files"));
    CHECK(error_of([&] { return lake.orphan_plan(); }).kind() == ErrorKind::corrupt);
    CHECK(lake.expiry_plan({.read = {.check_totals = false}}).versions_lost == Ids{1});
}

}  // namespace iceberg_tests
