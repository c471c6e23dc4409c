#include <dredge/testing/faulty_fs.hpp>

#include "delta/helpers.hpp"

namespace dredge::test {

TEST_CASE("every version reads the same from commits and from checkpoints") {
    DeltaTable table;
    table.append(2);
    table.checkpoint();
    table.overwrite();
    table.append();
    CHECK(table.live(1) == Paths{"f1.parquet"});
    CHECK(table.live(2) == Paths{"f1.parquet", "f2.parquet"});
    CHECK(table.live() == Paths{"f3.parquet", "f4.parquet"});
    CHECK(delta::load_snapshot(table.fs, table.root).bytes() == 8);
    CHECK(error_of([&] { return table.live(5); }).kind() == ErrorKind::not_found);
    CHECK(error_of([&] { return table.live(-1); }).kind() == ErrorKind::not_found);
}

TEST_CASE("a file is known by its path and its deletion vector, in any order within a commit") {
    DeltaTable table({{"a", "b"}}, {"deletionVectors"});
    table.commit({DeltaTable::add("f", DeltaTable::vector("i", "bits", nullptr))});
    table.commit({DeltaTable::add("f", DeltaTable::vector("i", "bits", 0)),
                  table.remove("f", DeltaTable::vector("i", "bits", nullptr))});
    for (int round = 0; round < 2; ++round) {
        const delta::Snapshot snapshot = delta::load_snapshot(table.fs, table.root);
        REQUIRE(snapshot.files.size() == 1);
        CHECK(snapshot.files[0].deletion_vector->offset == 0);
        CHECK(snapshot.files[0].deletion_vector->cardinality == 2);
        table.checkpoint();
    }
    CHECK(Json::parse(table.content("_delta_log/_last_checkpoint"))["size"] == 4);
}

TEST_CASE("a missing, empty or stale hint is harmless") {
    DeltaTable table;
    table.append();
    table.checkpoint();
    const std::string stale = table.content("_delta_log/_last_checkpoint");
    table.append();
    table.checkpoint();
    for (const std::string& hint :
         {stale, std::string(), std::string(R"({"version":99})"), R"({"version":)" + std::string(500'000, '[')}) {
        table.put("_delta_log/_last_checkpoint", hint);
        CHECK(table.live().size() == 2);
    }
}

TEST_CASE("a damaged checkpoint falls back to older history, if there is any") {
    DeltaTable table;
    table.append(3);
    const std::string path = table.checkpoint().at(0);
    table.put(path, table.content(path).substr(0, 1000));
    const delta::Snapshot snapshot = delta::load_snapshot(table.fs, table.root);
    CHECK(snapshot.files.size() == 3);
    CHECK(mentions(snapshot.notices.at(0), path));

    table.erase(log_file(0));
    const Error error = error_of([&] { return table.live(); });
    CHECK(error.kind() == ErrorKind::corrupt);
    CHECK(error.path() == table.at(path));
}

TEST_CASE("a damaged column name makes a checkpoint damaged, not smaller") {
    for (const char* column : {"\3add", "\4path", "\13storageType"}) {
        DeltaTable table;
        table.append(2);
        const std::string path = table.checkpoint().at(0);
        table.erase("_delta_log/_last_checkpoint");
        std::string bytes = table.content(path);
        bytes[bytes.find(column) + 1] ^= 1;
        table.put(path, bytes);
        const delta::Snapshot snapshot = delta::load_snapshot(table.fs, table.root);
        CHECK(snapshot.files.size() == 2);
        CHECK(snapshot.notices.size() == 1);
    }
}

TEST_CASE("a storage failure is not mistaken for a damaged checkpoint") {
    DeltaTable table;
    table.checkpoint();
    const testing::FaultyFs faulty(table.fs);
    faulty.script().on_each([](testing::Operation /*operation*/, std::string_view path) {
        return path.ends_with(".parquet") ? testing::Fault::fail : testing::Fault::none;
    });
    CHECK(error_of([&] { return table.live_on(AnyFs(faulty)); }).kind() == ErrorKind::io);
}

TEST_CASE("a missing or damaged commit is an error that names it") {
    DeltaTable table;
    table.append(3);
    SUBCASE("missing") { table.erase(log_file(2)); }
    SUBCASE("empty") { table.put(log_file(2), ""); }
    SUBCASE("cut short") { table.put(log_file(2), table.content(log_file(2)).substr(0, 30)); }
    SUBCASE("no path") { table.put(log_file(2), R"({"add":{"size":1}})"); }
    SUBCASE("wrong type") { table.put(log_file(2), R"({"add":{"path":7}})"); }
    SUBCASE("too deep") { table.put(log_file(2), std::string(100'000, '[') + std::string(100'000, ']')); }
    const Error error = error_of([&] { return table.live(); });
    CHECK(error.kind() == ErrorKind::corrupt);
    CHECK(error.path() == table.at(log_file(2)));
    CHECK(table.live(1).size() == 1);
}

TEST_CASE("a BOM, CRLF, blank lines and unknown actions do not change a commit") {
    const DeltaTable table;
    table.put(log_file(1), "\xEF\xBB\xBF" + DeltaTable::add("é", {{"novel", 1}}).dump() +
                               "\r\n\r\n{\"novel\":{},\"remove\":null}\r\n");
    CHECK(table.live() == Paths{"é"});
}

TEST_CASE("an unknown reader feature or version stops reading") {
    for (const Json& protocol :
         {Json{{"minReaderVersion", 4}, {"minWriterVersion", 7}},
          Json{{"minReaderVersion", 3}, {"minWriterVersion", 7}, {"readerFeatures", {"novel"}}}}) {
        DeltaTable table;
        table.commit({{{"protocol", protocol}}});
        CHECK(error_of([&] { return table.live(); }).kind() == ErrorKind::unsupported);
    }
}

TEST_CASE("time travel goes by file times made to rise, and then by in-commit timestamps") {
    DeltaTable table;
    const Time start = table.clock.now() - std::chrono::minutes{1};
    table.append(2);
    table.memory.set_modified(table.at(log_file(2)), start - days{1});
    const Time stamp = start + days{5};
    table.commit({{{"commitInfo", {{"inCommitTimestamp", stamp.time_since_epoch().count()}}}},
                  DeltaTable::protocol({"inCommitTimestamp"}),
                  DeltaTable::metadata({{"delta.enableInCommitTimestamps", "true"},
                                        {"delta.inCommitTimestampEnablementVersion", "3"}})});
    const auto version_at = [&](Time time) {
        return delta::load_snapshot(table.fs, table.root, {.as_of = time}).version;
    };
    CHECK(version_at(start) == 0);
    CHECK(version_at(start + std::chrono::minutes{1}) == 1);
    CHECK(version_at(stamp - Duration{1}) == 2);
    CHECK(version_at(stamp) == 3);
    CHECK(error_of([&] { return version_at(start - Duration{1}); }).kind() == ErrorKind::not_found);
    CHECK(delta::check_versions(table.fs, table.root).versions.back().timestamp == stamp);
}

}  // namespace dredge::test
