#include <dredge/delta/json.hpp>

#include "delta/helpers.hpp"

namespace dredge::test {
namespace {

/// A table of the columns `c` and `p`, both of one type, and partitioned by `p`.
DeltaTable table_of_type(const std::string& type, const Paths& features = {}) {
    DeltaTable table({}, features);
    DeltaTable::Json metadata = DeltaTable::metadata({{"delta.columnMapping.mode", "name"}}, {"p"});
    DeltaTable::Json fields;
    for (const std::string name : {"c", "p"}) {
        fields.push_back(
            {{"name", name}, {"type", type}, {"metadata", {{"delta.columnMapping.physicalName", "stored-" + name}}}});
    }
    metadata["metaData"]["schemaString"] = DeltaTable::Json{{"type", "struct"}, {"fields", fields}}.dump();
    table.commit({metadata});
    return table;
}

bool scan_keeps(const DeltaTable& table, const std::string& filter) {
    return !delta::Scan({table.fs, table.root}, {.filter = sql::parse_filter(filter)}).files().empty();
}

/// Whether a file is kept whose least and greatest `c` are logged as `bound`.
bool bound_keeps(const std::string& type, const std::string& bound, const std::string& filter) {
    DeltaTable table = table_of_type(type, {"typeWidening"});
    const std::string column = R"({"stored-c":)" + bound + "}";
    const std::string stats =
        R"({"numRecords":2,"minValues":)" + column + R"(,"maxValues":)" + column + R"(,"nullCount":{"stored-c":0}})";
    table.commit({DeltaTable::add("f", {{"stats", stats}})});
    return scan_keeps(table, filter);
}

}  // namespace

TEST_CASE("a scan gives the same details from a commit and from a checkpoint") {
    DeltaTable table = table_of_type("decimal(4,2)", {"rowTracking"});
    DeltaTable::Json fields = DeltaTable::vector("i", "inline");
    fields.update(
        {{"partitionValues", {{"stored-p", "1.5"}}},
         {"stats", R"({"numRecords":7,"tightBounds":false,"minValues":{"stored-c":-0.25},"nullCount":{"stored-c":1}})"},
         {"tags", {{"a", "b"}, {"none", nullptr}}},
         {"baseRowId", 10},
         {"defaultRowCommitVersion", 2}});
    table.commit({table.remove("gone"), DeltaTable::add("bare"), DeltaTable::add("a%20b/f", fields)});
    const JsonValue expected = JsonValue::parse(R"({"path": "a b/f", "bytes": 4, "partition": {"p": "1.50"},
        "stats": {"rows": 7, "tight_bounds": false, "columns": {"c": {"min": "-0.25", "max": null, "nulls": 1}}},
        "deleted_rows": 2, "tags": {"a": "b", "none": null}, "base_row_id": 10, "default_row_commit_version": 2})");
    for (int round = 0; round < 2; ++round) {
        const delta::Scan scan({table.fs, table.root});
        CHECK(as_json(scan)["files"][1] == expected);
        CHECK(as_json(scan)["files"][0]["stats"].is_null());
        CHECK(scan.describe(1).details.vector_bytes == 30);
        table.checkpoint();
    }
}

TEST_CASE("partition values prune by their type") {
    DeltaTable table = table_of_type("timestamp");
    table.commit({DeltaTable::add("f", {{"partitionValues", {{"stored-p", "2024-01-01 10:00:00.5"}}}})});
    CHECK(scan_keeps(table, "p = '2024-01-01T12:00:00.500+02:00'"));
    CHECK_FALSE(scan_keeps(table, "p > '2024-01-01 10:00:01' or p is null"));
    table.commit({DeltaTable::add("g", {{"partitionValues", {{"stored-p", "soon"}}}})});
    CHECK(scan_keeps(table, "p > '2025-01-01'"));
    CHECK(mentions(error_of([&] { return as_json(delta::Scan({table.fs, table.root})); }), "'soon'"));
}

TEST_CASE("statistics prune only as far as every writer's rounding allows") {
    CHECK_FALSE(bound_keeps("long", "5", "c > 5 or c < 5 or c is null"));
    CHECK(bound_keeps("long", "{", "c > 5"));
    CHECK(bound_keeps("timestamp", R"("2024-01-01T00:00:00.001Z")", "c > '2024-01-01 00:00:00.001998'"));
    CHECK_FALSE(bound_keeps("timestamp", R"("2024-01-01T00:00:00.001Z")", "c >= '2024-01-01 00:00:00.002'"));
    CHECK(bound_keeps("double", "1.0", "c > 5"));
    CHECK_FALSE(bound_keeps("double", "1.0", "c = 5 or c < 1"));
    CHECK(bound_keeps("double", "1.1", "c = 1.100000023841858"));
    CHECK(bound_keeps("decimal(38,0)", "1.2345678901234568e29", "c = 123456789012345678901234567890"));
    CHECK_FALSE(bound_keeps("decimal(10,2)", "1.25", "c = 1.26"));
    CHECK(bound_keeps("string", '"' + std::string(32, 'a') + '"', "c = '" + std::string(32, 'a') + "z'"));
}

}  // namespace dredge::test
