#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/testing/faulty_fs.hpp>

#include "delta/helpers.hpp"

#include <arrow/scalar.h>
#include <arrow/table.h>

#include <set>

namespace dredge::test {
namespace {

/// A Parquet checkpoint's actions of one kind, as Arrow's own reader prints them.
std::multiset<std::string> checkpoint_rows(const DeltaTable& table, const std::string& path,
                                           const std::string& action) {
    const detail::ParquetFile file(table.fs, table.at(path), table.fs.stat(table.at(path))->bytes);
    const auto reader = file.open_arrow();
    const auto column =
        detail::unwrap(detail::unwrap(reader->GetRecordBatchReader(), path)->ToTable(), path)->GetColumnByName(action);
    std::multiset<std::string> rows;
    for (std::int64_t row = 0; row < column->length(); ++row) {
        if (const auto value = detail::unwrap(column->GetScalar(row), path); value->is_valid) {
            rows.insert(value->ToString());
        }
    }
    return rows;
}

Json transaction(const std::string& application, int version, const Json& updated = nullptr) {
    return {{"txn", {{"appId", application}, {"version", version}, {"lastUpdated", updated}}}};
}

Json domain(const std::string& name, bool removed) {
    return {{"domainMetadata", {{"domain", name}, {"configuration", "{}"}, {"removed", removed}}}};
}

}  // namespace

TEST_CASE("a checkpoint carries every field, from commits and from the checkpoint before it") {
    DeltaTable table(Json{{"delta.setTransactionRetentionDuration", "1 day"}},
                     {"deletionVectors", "rowTracking", "domainMetadata"}, {"p", "q"});
    Json rich = DeltaTable::vector("i", "bits");
    rich.update({{"partitionValues", {{"p", "one"}, {"q", nullptr}}},
                 {"tags", {{"tag", "tagged"}}},
                 {"baseRowId", 70001},
                 {"defaultRowCommitVersion", 70002},
                 {"clusteringProvider", "liquid"},
                 {"stats", R"({"numRecords":70003})"}});
    table.commit({DeltaTable::add("rich", rich), DeltaTable::add("plain"), DeltaTable::add("old"),
                  transaction("stream", 9), transaction("idle", 1, 1), domain("kept", false),
                  domain("dropped", false)});
    table.commit({table.remove("old"), transaction("stream", 5), domain("dropped", true)});
    table.clock.advance(days{8});
    table.commit({table.remove("fresh", DeltaTable::vector("i", "removed bits"))});
    const std::string first = table.checkpoint().at(0);
    table.commit({{{"commitInfo", Json::object()}}});
    const std::string second = table.checkpoint().at(0);

    const std::map<std::string, std::size_t> expected{
        {"add", 2}, {"remove", 1}, {"txn", 1}, {"domainMetadata", 1}, {"protocol", 1}, {"metaData", 1}};
    for (const auto& [action, count] : expected) {
        CHECK(checkpoint_rows(table, first, action).size() == count);
        CHECK((checkpoint_rows(table, first, action) == checkpoint_rows(table, second, action)));
    }
    const std::string stored = *checkpoint_rows(table, second, "add").rbegin();
    for (const char* part : {"one", "tagged", "70001", "70002", "70003", "liquid", "bits"}) {
        CHECK(mentions(stored, part));
    }
    CHECK(mentions(*checkpoint_rows(table, second, "remove").begin(), "removed bits"));
    CHECK(mentions(*checkpoint_rows(table, second, "txn").begin(), "version:int64 = 5"));
    CHECK(Json::parse(table.content("_delta_log/_last_checkpoint"))["size"] == 7);
}

TEST_CASE("a checkpoint larger than a row group survives being copied") {
    DeltaTable table;
    constexpr int count = 70'000;
    std::string lines;
    for (int i = 0; i < count; ++i) {
        lines += R"({"add":{"path":"f)" + std::to_string(i) + R"(","partitionValues":{"a":"1","b":null},"size":)" +
                 std::to_string(i) + "}}\n";
    }
    table.put(log_file(++table.version), lines);
    table.checkpoint();
    table.commit({table.remove("f1"), table.remove("f65536"), table.remove("f69999")});
    table.checkpoint();
    const delta::Snapshot snapshot = delta::load_snapshot(table.fs, table.root);
    CHECK(snapshot.files.size() == count - 3);
    CHECK(std::ranges::all_of(
        snapshot.files, [](const delta::DataFile& file) { return file.path.substr(1) == std::to_string(file.bytes); }));
}

TEST_CASE("a version with a sound checkpoint is left alone, and a plan writes nothing") {
    DeltaTable table;
    table.append();
    const Paths before = table.memory.paths();
    CHECK(delta::plan_checkpoint(table.fs, table.clock, table.root).needed);
    CHECK(table.memory.paths() == before);
    CHECK(table.checkpoint() == Paths{log_file(1, "checkpoint.parquet")});
    CHECK(table.checkpoint().empty());
}

TEST_CASE("a damaged checkpoint is replaced, and stale Hadoop checksums go with it") {
    DeltaTable table(v2_policy, {"v2Checkpoint"});
    table.append();
    const Paths companions{"_delta_log/._last_checkpoint.crc",
                           "_delta_log/.00000000000000000001.checkpoint.parquet.crc"};
    for (const std::string& path : {log_file(1, "checkpoint.parquet"), companions[0], companions[1]}) {
        table.put(path);
    }
    CHECK(table.checkpoint().size() == 1);
    CHECK(delta::load_snapshot(table.fs, table.root).notices.empty());
    CHECK_FALSE((table.has(companions[0]) || table.has(companions[1])));
}

TEST_CASE("damage that only copying finds sends the writer back to older history") {
    DeltaTable table;
    table.commit({DeltaTable::add("a", {{"stats", R"({"numRecords":987654321})"}})});
    spoil(table, table.checkpoint().at(0), "987654321");
    table.append();
    CHECK(mentions(*checkpoint_rows(table, table.checkpoint().at(0), "add").begin(), "987654321"));
}

TEST_CASE("statistics survive a table that keeps them only as a struct") {
    DeltaTable table(Json{{"delta.checkpoint.writeStatsAsJson", "false"}}, {}, {"p"});
    const std::string stats =
        R"({"numRecords":3,"minValues":{"id":-5},"maxValues":{"id":9007199254740993},"nullCount":{"id":0}})";
    table.commit({DeltaTable::add("a", {{"stats", stats}, {"partitionValues", {{"p", "x"}}}}),
                  DeltaTable::add("b", {{"stats", "{broken"}})});
    const std::string stored = *checkpoint_rows(table, table.checkpoint().at(0), "add").begin();
    CHECK_FALSE(mentions(stored, stats));
    CHECK(mentions(stored, "id:int64 = 9007199254740993"));
    CHECK(mentions(stored, "p:string = x"));

    table.commit({DeltaTable::metadata(Json::object(), {"p"})});
    CHECK(mentions(*checkpoint_rows(table, table.checkpoint().at(0), "add").begin(), stats));
}

TEST_CASE("nothing is published if the checkpoint being copied is replaced by one in another order") {
    DeltaTable table;
    DeltaTable reordered;
    table.commit({DeltaTable::add("a"), DeltaTable::add("b")});
    reordered.commit({DeltaTable::add("b"), DeltaTable::add("a")});
    const std::string path = table.checkpoint().at(0);
    table.commit({table.remove("a")});
    const testing::FaultyFs racing(table.fs);
    racing.script().on_each([&](testing::Operation operation, std::string_view /*path*/) {
        if (operation == testing::Operation::create) {
            table.put(path, reordered.content(reordered.checkpoint().at(0)));
        }
        return testing::Fault::none;
    });
    CHECK(error_of([&] { delta::write_checkpoint(AnyFs(racing), table.clock, table.root); }).kind() ==
          ErrorKind::conflict);
    CHECK_FALSE(table.has(log_file(2, "checkpoint.parquet")));
}

TEST_CASE("a checkpoint that loses the race to another writer leaves theirs") {
    DeltaTable table;
    const testing::FaultyFs racing(table.fs);
    racing.script().on_each([&](testing::Operation operation, std::string_view /*path*/) {
        if (operation == testing::Operation::commit) {
            table.put(log_file(0, "checkpoint.parquet"), "theirs");
        }
        return testing::Fault::none;
    });
    CHECK(delta::write_checkpoint(AnyFs(racing), table.clock, table.root).written.empty());
    CHECK(table.content(log_file(0, "checkpoint.parquet")) == "theirs");
}

}  // namespace dredge::test
