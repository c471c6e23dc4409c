#pragma once

#include <dredge/iceberg/scan/rows.hpp>
#include <dredge/testing/iceberg_catalog.hpp>

#include "rewrite/helpers.hpp"
#include "rewrite/iceberg/row_table.hpp"

namespace iceberg_rewrite_tests {

using namespace dredge;
using namespace dredge::iceberg;
using test::error_of;
using test::IcebergRows;
using test::Ids;
using test::ids_from;
using test::mentions;
using testing::CommitFault;
using Json = nlohmann::json;

inline CompactionReport compacted(const IcebergRows& table, const CompactOptions& options = {}) {
    return compact(table.open(), options, {}, {.clock = AnyClock(table.clock)});
}

/// `act` runs just before the first try at a commit, and says what befalls it.
inline TableHandle racing(const IcebergRows& table, std::function<CommitFault()> act) {
    const AnyFs fs(table.memory);
    const auto rule = [first = std::move(act)](int number) { return number == 0 ? first() : CommitFault::none; };
    return load_table(fs, testing::MockCatalog(fs, rule), table.root);
}

inline CompactionReport compacted_against(const IcebergRows& table, const std::function<void()>& writer,
                                          const CompactOptions& options = {}) {
    const auto act = [&] {
        writer();
        return CommitFault::none;
    };
    return compact(racing(table, act), options, {}, {.clock = AnyClock(table.clock)});
}

/// The rows, with their lineage, are the same afterwards, and a second run finds nothing to do.
inline CompactionReport require_kept_by_compaction(const IcebergRows& table, const CompactOptions& options = {}) {
    const IcebergRows::Rows before = table.rows();
    CompactionReport report = compacted(table, options);
    REQUIRE(report.ok());
    CHECK(table.rows() == before);
    const std::int64_t head = table.head();
    CHECK(plan_compaction(table.open(), options).empty());
    CHECK((compacted(table, options).version == head && table.head() == head));
    return report;
}

inline Properties summary_of(const IcebergRows& table) { return table.metadata().snapshot(table.head())->summary; }

inline std::shared_ptr<arrow::Table> read_all(const IcebergRows& table, const iceberg::RowOptions& options = {}) {
    return read_rows(AnyFs(table.memory), table.writer.table(), options).to_table();
}

inline Ids ids_read(const IcebergRows& table, const iceberg::RowOptions& options = {},
                    const std::string& column = "id") {
    return test::ids_in(*read_all(table, options)->GetColumnByName(column));
}

/// Makes a new current schema from the fields of the last.
inline void change_schema(const IcebergRows& table, const std::function<void(Json&)>& change) {
    table.writer.edit([&](Json& document) {
        Json schema = document["schemas"].back();
        change(schema["fields"]);
        document["current-schema-id"] = schema["schema-id"] = document["schemas"].size();
        document["schemas"].push_back(schema);
    });
}

inline void set_property(const IcebergRows& table, const std::string& key, const std::string& value) {
    table.writer.edit([&](Json& document) { document["properties"][key] = value; });
}

}  // namespace iceberg_rewrite_tests
