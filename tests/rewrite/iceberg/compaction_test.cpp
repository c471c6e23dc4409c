#include "rewrite/iceberg/helpers.hpp"

namespace iceberg_rewrite_tests {

TEST_CASE("an Iceberg input is replaced whole, however many row groups it has") {
    IcebergRows table;
    const ContentFile large = table.data_file(ids_from(0, 1000), "a", 100);
    table.writer.commit({{large, table.data_file({1000})}});
    table.delete_rows({5});
    const CompactionReport report = require_kept_by_compaction(table, {.target_size = large.bytes - 1, .purge = true});
    CHECK((report.rows_purged == 1 && report.delete_files_removed == 1 && table.ids().size() == 1000));
}

TEST_CASE("a compaction is a replace whose outputs have the number of the snapshot that was read") {
    IcebergRows table;
    table.append({1, 2});
    table.append({3});
    table.writer.edit([](Json& document) {
        document["snapshots"].back()["summary"].update({{"offset", "7"},
                                                        {"flink.max-committed-checkpoint-id", "9"},
                                                        {"wap.id", "audit"},
                                                        {"added-records", "1"},
                                                        {"total-records", "3"}});
    });
    require_kept_by_compaction(table);
    const ContentFile output = table.files().at(0);
    CHECK((output.sequence_number == 2 && output.file_sequence_number == 3 && output.snapshot_id == table.head()));
    const Properties expected{{"operation", "replace"},    {"offset", "7"},
                              {"added-records", "3"},      {"flink.max-committed-checkpoint-id", "9"},
                              {"deleted-data-files", "2"}, {"total-records", "3"},
                              {"total-data-files", "1"}};
    CHECK(std::ranges::includes(summary_of(table), expected));
    CHECK(!summary_of(table).contains("wap.id"));
}

TEST_CASE("Iceberg columns are found by their ids after a rename") {
    IcebergRows table;
    table.append({1});
    change_schema(table, [](Json& fields) { std::swap(fields[0]["name"], fields[1]["name"]); });
    table.append({20});
    compacted(table);
    CHECK(table.files().size() == 1);
    CHECK(ids_read(table, {}, "serial") == Ids{1, 20});
}

TEST_CASE("a delete file stays while any file that it names does") {
    for (const int version : {2, 3}) {
        IcebergRows table(version);
        table.append({1, 2});
        table.append(ids_from(100, 2000));
        table.delete_rows({1, 100});
        CHECK(require_kept_by_compaction(table, {.target_size = 8000}).files_in == 1);
        CHECK(table.files().size() == 3);
        CHECK(table.files_of(Content::deletion_vector).size() == (version == 3 ? 1 : 0));
    }
}

TEST_CASE("an equality delete of every partition stays until no older file is left") {
    IcebergRows table;
    table.append({1, 2}, "a");
    table.append({1, 3}, "b");
    table.delete_keys({1}, "");
    CHECK(require_kept_by_compaction(table, {.where = "p = 'a'"}).delete_files_removed == 0);
    CHECK(require_kept_by_compaction(table).delete_files_removed == 1);
    CHECK(table.ids() == Ids{2, 3});
}

TEST_CASE("upserts leave one row for each key, when the keys do not fit in memory") {
    IcebergRows table;
    for (int round = 0; round < 3; ++round) {
        table.upsert(ids_from(0, 30'000));
    }
    const IcebergRows::Rows before = table.rows();
    CHECK(ids_read(table, {.memory_bytes = 1 << 20}).size() == 30'000);
    CHECK(compact(table.open(), {}, {}, {.write = {.memory_bytes = 1 << 20}}).rows_purged == 60'000);
    CHECK((table.rows() == before && table.files().size() == 1));
}

TEST_CASE("rows from before an upgrade keep their ids and the numbers of their data") {
    IcebergRows table;
    table.append({1});
    table.append({2});
    compacted(table);
    table.upgrade();
    table.append({3});
    require_kept_by_compaction(table);
    CHECK(ids_read(table, {.columns = {"_last_updated_sequence_number"}}, "_last_updated_sequence_number") ==
          Ids{2, 2, 4});
    CHECK(ids_read(table, {.columns = {"_row_id"}}, "_row_id") == Ids{1, 2, 0});
    CHECK(table.metadata().next_row_id >= 3);
}

TEST_CASE("the manifest of a file that stays keeps its spec") {
    IcebergRows table;
    table.writer.commit({{table.data_file({1}), table.data_file({2}), table.data_file({3}, "b")}});
    table.writer.edit([](Json& document) { document["default-spec-id"] = 1; });
    require_kept_by_compaction(table);
    CHECK(std::ranges::count(table.files(), 0, &ContentFile::spec_id) == 2);
    CHECK(ids_read(table, {.filter = parse_filter("p = 'b'")}) == Ids{3});
}

TEST_CASE("an Iceberg file with no row left is removed, and nothing is added") {
    IcebergRows table;
    table.append({1, 2});
    table.delete_rows({1, 2});
    CHECK(require_kept_by_compaction(table).files_out == 0);
    CHECK(table.files().empty());
}

TEST_CASE("small position deletes are merged once, and from version 3 become vectors") {
    IcebergRows table;
    table.append(ids_from(0, 2000));
    table.append(ids_from(2000, 2000));
    for (const std::int64_t id : {1, 2, 3}) {
        table.delete_rows({id, id + 2000});
    }
    const CompactOptions options{.target_size = 8000};
    const CompactionReport merged = require_kept_by_compaction(table, options);
    CHECK((merged.files_in == 0 && merged.delete_files_removed == 3 && merged.delete_files_added == 1));
    table.upgrade();
    table.append({9000}, "b");
    require_kept_by_compaction(table, options);
    CHECK((table.files_of(Content::deletion_vector).size() == 2 && table.files().size() == 5));
}

TEST_CASE("a dangling delete goes although no data is rewritten") {
    IcebergRows table;
    table.delete_keys({1});
    table.append({1});
    const CompactionReport report = require_kept_by_compaction(table);
    CHECK((report.files_in == 0 && report.delete_files_removed == 1 && table.ids() == Ids{1}));
}

TEST_CASE("Iceberg outputs keep the order of arrival, or follow the table's sort order") {
    IcebergRows table;
    table.append({5, 1});
    table.append({3});
    SUBCASE("unsorted") {
        compacted(table);
        CHECK((ids_read(table) == Ids{5, 1, 3} && table.files().at(0).sort_order_id == 0));
    }
    SUBCASE("sorted") {
        table.writer.edit([](Json& document) {
            document["default-sort-order-id"] = 4;
            document["sort-orders"] = Json::parse(R"([{"order-id": 4, "fields": [
                {"source-id": 1, "transform": "identity", "direction": "desc", "null-order": "nulls-last"}]}])");
        });
        compacted(table);
        CHECK((ids_read(table) == Ids{5, 3, 1} && table.files().at(0).sort_order_id == 4));
    }
    SUBCASE("by option") {
        require_kept_by_compaction(table, {.sort_by = {"id"}});
        CHECK(ids_read(table) == Ids{1, 3, 5});
    }
}

TEST_CASE("a damaged or encrypted part holds only its own group") {
    IcebergRows table;
    for (const char* partition : {"a", "a", "b", "b"}) {
        table.append({1, 2}, partition);
    }
    table.delete_keys({1}, "b");
    const std::string damaged = table.files_of(Content::equality_deletes).at(0).path;
    write_file(table.memory, damaged, "PAR1 cut short");
    const CompactionReport report = compacted(table);
    CHECK((report.files_in == 2 && report.errors.at(0).path() == damaged && table.files().size() == 4));

    table.writer.edit([](Json& document) { document["properties"]["encryption.key-id"] = "k"; });
    CHECK(error_of([&] { return compacted(table); }).kind() == ErrorKind::refused);
}

TEST_CASE("the three Iceberg steps pass through text, and a second commit changes nothing") {
    IcebergRows table(3);
    table.append({1, 2});
    table.upsert({2, 3});
    table.delete_rows({1});
    const IcebergRows::Rows before = table.rows();
    const std::string text = format_compaction_plan(plan_compaction(table.open()));
    const CompactionPlan plan = parse_compaction_plan(text);
    const std::array results{
        rewrite::parse_group_result(rewrite::format_group_result(write_group(AnyFs(table.memory), plan, 0)))};
    const auto commit = [&] { return commit_compaction(table.open(), AnyClock(table.clock), plan, results).version; };
    const auto version = commit();
    CHECK((commit() == version && table.head() == version && table.rows() == before && table.files().size() == 1));

    CompactionPlan damaged = plan;
    std::string& record = damaged.packing.groups.at(0).inputs.at(0).record;
    record = dredge::detail::replaced(record, R"("spec_id":0)", R"("spec_id":0.5)");
    CHECK(error_of([&] { return write_group(AnyFs(table.memory), damaged, 0); }).kind() == ErrorKind::corrupt);

    Json newer = Json::parse(text);
    newer["format_version"] = 2;
    CHECK(error_of([&] { return parse_compaction_plan(newer.dump()); }).kind() == ErrorKind::unsupported);
}

}  // namespace iceberg_rewrite_tests
