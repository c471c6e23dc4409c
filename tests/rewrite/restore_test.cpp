#include <dredge/testing/faulty_fs.hpp>

#include "rewrite/helpers.hpp"

namespace dredge::test {

TEST_CASE("a restore brings back rows that a vector deleted, by one remove and one add") {
    RowTable table;
    table.append_rows(ids_from(0, 10));
    table.delete_rows({3, 4});
    const delta::RestoreReport report = delta::restore(table.open(), AnyClock(table.clock), 1);
    CHECK((report.version == 3 && report.files_restored == 1 && report.files_removed == 1 && !report.changes_metadata));
    CHECK(table.rows().size() == 10);
    CHECK(table.actions_of(3).back()["add"] == table.actions_of(1).back()["add"]);
    CHECK_FALSE(delta::restore(table.open(), AnyClock(table.clock), 1).is_needed);
}

TEST_CASE("a restore is refused if a file or a vector is gone") {
    RowTable table;
    table.append_rows({1, 2, 3});
    table.delete_rows({1});
    table.delete_rows({2});
    const std::string vector = table.stored_data().front();
    table.erase(vector);
    const Error error = error_of([&] { return delta::plan_restore(table.open(), 2); });
    CHECK((error.kind() == ErrorKind::refused && mentions(error, vector)));
}

TEST_CASE("a restore is refused if a file that would stay is gone") {
    RowTable table;
    const std::string first = table.append_rows({1});
    table.append_rows({2});
    table.erase(first);
    CHECK(mentions(error_of([&] { return delta::plan_restore(table.open(), 1); }), first));
}

TEST_CASE("a restore is refused if its version uses what has since been dropped") {
    const auto check_refused = [](const RowTable::Json& protocol, const RowTable::Json& before,
                                  const RowTable::Json& after, const char* name) {
        RowTable table;
        const RowTable::Json usual = RowTable::protocol({"rowTracking", "domainMetadata"});
        table.commit(
            {protocol.is_null() ? usual : RowTable::Json{{"protocol", protocol}}, RowTable::metadata(before, {"p"})});
        table.commit({usual, RowTable::metadata(after, {"p"})});
        const Error error = error_of([&] { return delta::plan_restore(table.open(), 1); });
        CHECK((error.kind() == ErrorKind::refused && mentions(error, name)));
    };
    const RowTable::Json legacy{{"minReaderVersion", 2}, {"minWriterVersion", 5}};
    check_refused(legacy, {{"delta.columnMapping.mode", "name"}}, RowTable::Json::object(), "columnMapping");
    check_refused(legacy, {{"delta.constraints.positive", "id > 0"}}, RowTable::Json::object(), "checkConstraints");
    check_refused({}, {{"delta.enableRowTracking", "true"}}, {{"delta.rowTrackingSuspended", "true"}}, "row tracking");
}

TEST_CASE("a restore keeps the boundary that protects checkpoints") {
    const char* boundary = "delta.requireCheckpointProtectionBeforeVersion";
    RowTable table({{"note", "old"}}, {"checkpointProtection"});
    table.commit({RowTable::metadata({{boundary, "1"}}, {"p"})});
    delta::restore(table.open(), AnyClock(table.clock), 0);
    CHECK(table.actions_of(2).at(1)["metaData"]["configuration"] == RowTable::Json{{boundary, "1"}, {"note", "old"}});
}

TEST_CASE("any commit during a restore is a conflict, and a file lost during it is reported") {
    RowTable table;
    const std::string path = table.append_rows({1});
    table.commit_next({table.remove(path)});
    const delta::Table stale = table.open();
    table.append_rows({2});
    CHECK(error_of([&] { return delta::restore(stale, AnyClock(table.clock), 1); }).kind() == ErrorKind::conflict);

    const testing::FaultyFs raced(table.memory);
    raced.script().on_each([&](testing::Operation operation, std::string_view /*path*/) {
        if (operation == testing::Operation::commit) {
            table.erase(path);
        }
        return testing::Fault::none;
    });
    CHECK(delta::restore(table.open(AnyFs(raced)), AnyClock(table.clock), 1).lost == std::vector{path});
}

TEST_CASE("a restore never hands out an identity value or a column id twice") {
    const auto metadata_with = [](int mark, const char* highest_id, const char* note) {
        RowTable::Json action =
            RowTable::metadata({{"delta.columnMapping.maxColumnId", highest_id}, {"note", note}}, {"p"});
        auto schema = RowTable::Json::parse(action["metaData"]["schemaString"].get<std::string>());
        schema["fields"][0]["metadata"] = {{"delta.identity.start", 1}, {"delta.identity.highWaterMark", mark}};
        action["metaData"]["schemaString"] = schema.dump();
        return action;
    };
    RowTable table;
    table.commit({metadata_with(5, "2", "old")});
    table.commit({metadata_with(50, "9", "new")});
    CHECK(delta::restore(table.open(), AnyClock(table.clock), 1).changes_metadata);
    const RowTable::Json restored = table.actions_of(3).at(1)["metaData"];
    const RowTable::Json expected = metadata_with(50, "9", "old")["metaData"];
    CHECK(restored["configuration"] == expected["configuration"]);
    CHECK(restored["schemaString"] == expected["schemaString"]);
}

}  // namespace dredge::test
