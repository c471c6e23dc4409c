#include "fixture.hpp"

namespace iceberg_tests {

namespace {

std::string current_name(const Lake& lake) {
    return std::string(dredge::detail::base_name(lake.table().metadata_file()));
}

/// Without its last block.
std::string cut_at_block(const std::string& avro) {
    const std::string sync = avro.substr(avro.size() - 16);
    return avro.substr(0, avro.rfind(sync, avro.size() - 17) + 16);
}

}  // namespace

TEST_CASE("the newest version is found whatever the hint says") {
    const Lake lake;
    lake.overwrite_daily(10);
    lake.put("metadata/v11.1.metadata.json");
    for (const char* hint : {"11", "2", " 2\r\n", "", "v3", "v3.metadata.json", "1749025517", "-1", "\xff\xfe"}) {
        lake.put("metadata/version-hint.text", hint);
        CHECK(current_name(lake) == "v11.metadata.json");
        CHECK(lake.table().notices().empty());
    }
    lake.erase("metadata/version-hint.text");
    lake.put("metadata/v12.metadata.json.gz",
             iceberg::detail::gzip(read_file(lake.fs, "/w/t/metadata/v11.metadata.json")));
    CHECK(current_name(lake) == "v12.metadata.json.gz");

    const Table named = open_table(lake.fs, "/w/t/metadata/v3.metadata.json");
    CHECK((named.is_guess() && !named.is_moved() && named.metadata().snapshots.size() == 2));
    CHECK(error_of([&] { return open_table(lake.fs, "/w"); }).kind() == ErrorKind::not_found);
}

TEST_CASE("a catalog's folder is read by serial number, as a guess") {
    const Lake lake;
    lake.overwrite_daily(3);
    for (const auto& [version, name] : {std::pair{1, "99999-c"}, {2, "100000-b"}, {4, "100000-a"}}) {
        write_file(lake.fs, std::string("/w/copy/metadata/") + name + ".metadata.json",
                   read_file(lake.fs, "/w/t/metadata/v" + std::to_string(version) + ".metadata.json"));
    }
    const Table table = open_table(lake.fs, "/w/copy/");
    CHECK(table.metadata_file() == "/w/copy/metadata/100000-a.metadata.json");
    CHECK((table.is_guess() && table.is_moved() && table.notices().size() == 2));
    CHECK(table.resolve("file:/w/t/data/f") == "/w/copy/data/f");
    CHECK(table.resolve("/elsewhere/data/f") == "/elsewhere/data/f");
}

TEST_CASE("bad metadata is an error that names the file") {
    const Lake lake;
    lake.overwrite_daily(1);
    const std::string good = read_file(lake.fs, "/w/t/metadata/v2.metadata.json");
    const auto error_for = [&](const std::string& content) {
        lake.put("metadata/v2.metadata.json", content);
        Error error = error_of([&] { return lake.table(); });
        CHECK(error.path() == "/w/t/metadata/v2.metadata.json");
        return error;
    };
    const auto with = [&](const char* pointer, const Json& value) {
        Json document = Json::parse(good);
        document[Json::json_pointer(pointer)] = value;
        return document.dump();
    };
    CHECK(mentions(error_for(good.substr(0, 200)), "cut short"));
    CHECK(mentions(error_for(iceberg::detail::gzip(good).substr(0, 200)), "gzip"));
    CHECK(error_for(with("/format-version", 4)).kind() == ErrorKind::unsupported);
    CHECK(mentions(error_for(with("/format-version", 4)), "version 4"));
    CHECK(error_for(std::string(5000, '[')).kind() == ErrorKind::limit_exceeded);
    CHECK(mentions(error_for(with("/snapshots/0/snapshot-id", 1.5)), "snapshot-id"));
    CHECK(mentions(error_for(with("/snapshots/0/manifest-list", nullptr)), "manifest-list"));
    CHECK(mentions(error_for(with("/current-snapshot-id", 7)), "current-snapshot-id"));
    CHECK(mentions(error_for(with("/snapshots", "none")), "not a list"));
}

TEST_CASE("a snapshot is chosen by id, ref or time, with the right schema") {
    const Lake lake;
    CHECK(choose_snapshot(lake.table().metadata()).snapshot == nullptr);
    CHECK(lake.kept_by("id = 1").empty());
    lake.overwrite_daily(3);
    lake.writer.set_ref("tag", "tag", 1);
    lake.writer.set_ref("branch", "branch", 2);
    lake.writer.edit([](Json& document) {
        document["schemas"].push_back({{"schema-id", 1}, {"fields", {{{"id", 1}, {"name", "key"}, {"type", "long"}}}}});
        document["current-schema-id"] = 1;
    });
    const auto files = [&](const SnapshotChoice& choice, const char* name) {
        return base_names(tasks_of(lake.fs, lake.table(), {.filter = column(name) > 0, .snapshot = choice}));
    };
    CHECK(files({}, "key") == Names{"f3"});
    CHECK(files({.id = 2}, "id") == Names{"f2"});
    CHECK(files({.ref = "tag"}, "id") == Names{"f1"});
    CHECK(files({.ref = "branch"}, "key") == Names{"f2"});
    CHECK(files({.as_of = parse_time("2025-06-02")}, "id") == Names{"f2"});
    CHECK(files({.as_of = parse_time("2025-06-02") - 1ms}, "id") == Names{"f1"});
    CHECK(mentions(error_of([&] { files({.as_of = parse_time("2025-01-01")}, "id"); }), "starts at 2025-06-01"));
    CHECK(mentions(error_of([&] { files({.ref = "tga"}, "id"); }), "'tag'"));
    CHECK(error_of([&] { files({.id = 9}, "id"); }).kind() == ErrorKind::not_found);
    CHECK(error_of([&] { files({.id = 1, .ref = "tag"}, "id"); }).kind() == ErrorKind::invalid_argument);
}

TEST_CASE("a manifest or list that is cut anywhere is an error, never a shorter plan") {
    const Lake lake({.avro = {.codec = "deflate", .block_records = 1}});
    lake.writer.append({"data/a", "data/b"});
    lake.writer.append({"data/c", "data/d"});
    const Table table = lake.table();
    const Snapshot& snapshot = table.metadata().snapshots[1];
    for (const std::string& path : {snapshot.manifest_list, read_manifests(lake.fs, table, snapshot)[1].path}) {
        const std::string whole = read_file(lake.fs, path);
        for (std::size_t size = 0; size < whole.size(); size += size + 400 < whole.size() ? 97 : 1) {
            write_file(lake.fs, path, whole.substr(0, size));
            const Error error = error_of([&] { tasks_of(lake.fs, table, {}); });
            CHECK((error.kind() == ErrorKind::corrupt && error.path() == path));
        }
        write_file(lake.fs, path, whole);
    }
    write_file(lake.fs, snapshot.manifest_list, cut_at_block(read_file(lake.fs, snapshot.manifest_list)));
    CHECK(tasks_of(lake.fs, table, {.read = {.check_totals = false}}).size() == 2);
}

TEST_CASE("metadata cannot send Dredge to another store") {
    const Lake lake;
    lake.overwrite_daily(1);
    lake.writer.edit([](Json& document) { document["snapshots"][0]["manifest-list"] = "s3://other/list.avro"; });
    CHECK(error_of([&] { return lake.kept_by("true"); }).kind() == ErrorKind::refused);
}

TEST_CASE("row ids are inherited before pruning") {
    const Lake lake;
    lake.writer.commit(
        {.add = {{.path = "data/a", .records = 10, .columns = {{.column_id = 1, .values = 10, .nulls = 10}}},
                 {.path = "data/b", .records = 5}}});
    const Table table = lake.table();
    auto manifests = read_manifests(lake.fs, table, table.metadata().snapshots[0]);
    manifests[0].first_row_id = 100;
    write_file(lake.fs, table.metadata().snapshots[0].manifest_list,
               iceberg::detail::writing::manifest_list(manifests, {}));
    const ContentFile file = tasks_of(lake.fs, table, {.filter = column("id") == 1}).at(0).file;
    CHECK((file.first_row_id == 110 && file.sequence_number == 1 && file.snapshot_id == 1));
}

TEST_CASE("every corpus table gives its counts, and keeps every file that holds a match") {
    const test::ScratchFolder scratch;
    const auto expectations = test::corpus_file("iceberg.json");
    if (!expectations || !test::unpack_corpus("iceberg", scratch)) {
        return;
    }
    const AnyFs fs{PosixFs{}};
    const Json tables = Json::parse(read_file(fs, *expectations))["tables"];
    REQUIRE(tables.size() >= 24);
    for (const Json& expected : tables) {
        INFO(expected["table_dir"].get<std::string>());
        const Table table = open_table(fs, scratch / expected["table_dir"].get<std::string>());
        const Metadata& metadata = table.metadata();
        CHECK(table.metadata_file() == scratch / expected["metadata_file"].get<std::string>());
        CHECK((expected["format_version"] == metadata.format_version &&
               expected["snapshots"] == metadata.snapshots.size()));
        CHECK(expected["current_snapshot_id"] == *metadata.current_snapshot_id);
        CHECK(expected["manifests"] == read_manifests(fs, table, *choose_snapshot(metadata).snapshot).size());
        for (const Json& counts : expected["per_snapshot"]) {
            Json found{{"snapshot_id", counts["snapshot_id"]}, {"data_files", 0}, {"delete_files", 0}, {"records", 0}};
            const auto add = [&](const char* key, std::int64_t amount) {
                found[key] = found[key].get<std::int64_t>() + amount;
            };
            for_each_file(fs, table, read_manifests(fs, table, *metadata.snapshot(counts["snapshot_id"])),
                          [&](ContentFile&& file) {
                              add(file.content == Content::data ? "data_files" : "delete_files", 1);
                              add("records", file.content == Content::data ? file.records : 0);
                              add("data_files", fs.stat(file.path) ? 0 : 1000);
                          });
            CHECK(found == counts);
        }
        for (const Json& filter : expected["filters"]) {
            INFO(filter["sql"].get<std::string>());
            const Names kept =
                base_names(tasks_of(fs, table, {.filter = parse_filter(filter["sql"].get<std::string>())}));
            CHECK(std::ranges::includes(kept, sorted(filter["must_keep"])));
            // PyIceberg is no oracle, but where it is right Dredge should skip as much. It makes no
            // allowance for the writers that stored times before 1970 one partition too high.
            const bool is_comparable = !filter["pyiceberg_keeps"].is_null() &&
                                       !filter.contains("pyiceberg_drops_matching_file") &&
                                       !mentions(filter["sql"].get<std::string>(), "< '1970");
            CHECK((!is_comparable || kept.size() <= filter["pyiceberg_keeps"].size()));
        }
    }
}

TEST_CASE("corpus tables, put back where they were written, have the expected orphans and survive expiry") {
    const test::ScratchFolder scratch;
    const auto expectations = test::corpus_file("iceberg.json");
    if (!expectations || !test::unpack_corpus("iceberg", scratch)) {
        return;
    }
    const Json tables = Json::parse(read_file(PosixFs{}, *expectations))["tables"];
    for (const Json& expected : tables) {
        if (expected["paths_outside_location"]) {
            continue;
        }
        const std::string root = expected["location"];
        INFO(root);
        const MemoryFs memory;
        const AnyFs fs(memory);
        const std::string folder = scratch / expected["table_dir"].get<std::string>();
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
            if (entry.is_regular_file()) {
                memory.put(root + entry.path().string().substr(folder.size()),
                           read_file(PosixFs{}, entry.path().string()), Time{});
            }
        }
        const ManualClock clock(parse_time("2040-01-01"));
        const Plan orphans = plan_orphan_removal(fs, clock, Mock(fs), root, {.unknown_files = true});
        CHECK(paths_of(orphans) == sorted(expected["unreferenced_files"]));
        // Two tables have a misspelt version hint, which no writer makes.
        Names known = paths_of(orphans);
        std::erase(known, "metadata/version-hint.txt");
        CHECK(paths_of(plan_orphan_removal(fs, clock, Mock(fs), root)) == known);
        if (!open_table(fs, root).is_guess()) {
            CHECK(expire_snapshots(fs, clock, Mock(fs), root).ok());
            CHECK(open_table(fs, root).metadata().snapshots.size() == 1);
            CHECK(paths_of(plan_orphan_removal(fs, clock, Mock(fs), root)) == known);
        }
    }
}

}  // namespace iceberg_tests
