#include "rewrite/iceberg/helpers.hpp"

namespace iceberg_rewrite_tests {

TEST_CASE("a read applies all three kinds of delete, at any snapshot") {
    IcebergRows table;
    table.append({1, 2, 3, 4});
    table.delete_rows({1});
    table.upsert({2});
    table.upgrade();
    table.delete_rows({3});
    CHECK(ids_read(table) == Ids{4, 2});
    CHECK(ids_read(table, {.snapshot = {.id = 2}}) == Ids{2, 3, 4});
    CHECK(ids_read(table, {.filter = parse_filter("serial > 4 and p = 'a'"), .columns = {"id"}}) == Ids{2});
}

TEST_CASE("a column that a file lacks has its initial default, before and after a compaction") {
    IcebergRows table(3);
    table.append({1});
    table.append({2});
    change_schema(table, [](Json& fields) {
        fields.push_back({{"id", 4},
                          {"name", "n"},
                          {"type", "long"},
                          {"required", true},
                          {"initial-default", 7},
                          {"write-default", 8}});
    });
    CHECK(ids_read(table, {}, "n") == Ids{7, 7});
    CHECK(compacted(table).files_out == 1);
    CHECK(ids_read(table, {}, "n") == Ids{7, 7});
}

TEST_CASE("a file without ids is read by the name mapping, and never by a guess") {
    IcebergRows table;
    table.writer.commit({{table.store(Content::data, test::parquet_bytes(*test::table_of_ids({8})), 1, "a")}});
    CHECK(mentions(error_of([&] { return read_all(table); }).path(), "f1.parquet"));
    set_property(table, "schema.name-mapping.default", R"([{"field-id": 2, "names": ["old", "id"]}])");
    CHECK(ids_read(table, {}, "serial") == Ids{8});
    CHECK(read_all(table)->GetColumnByName("id")->null_count() == 1);
}

TEST_CASE("an equality delete holds for a key that has been promoted, or dropped") {
    IcebergRows table;
    table.append({1, 2, 3});
    ContentFile narrow =
        table.store(Content::equality_deletes,
                    test::parquet_with_ids({{"id", 1, test::array_of<arrow::Int32Builder>(std::vector{2})}}), 1, "a");
    narrow.equality_ids = {1};
    table.writer.commit({{narrow}});
    change_schema(table, [](Json& fields) { fields.erase(0); });
    CHECK(ids_read(table, {}, "serial") == Ids{1, 3});
    CHECK(compacted(table).rows_purged == 1);
    CHECK(ids_read(table, {}, "serial") == Ids{1, 3});
}

TEST_CASE("a null key deletes the rows whose key is null") {
    IcebergRows table;
    const auto keys = [](const char* json) {
        return test::column_from_json(arrow::int64(), json)->column(0)->chunk(0);
    };
    table.writer.commit({{table.store(Content::data, test::parquet_with_ids({{"id", 1, keys("[0, null]")}}), 2, "a")}});
    ContentFile deletes =
        table.store(Content::equality_deletes, test::parquet_with_ids({{"id", 1, keys("[null]")}}), 1, "a");
    deletes.equality_ids = {1};
    table.writer.commit({{deletes}});
    CHECK((ids_read(table) == Ids{0} && read_all(table)->column(0)->null_count() == 0));
}

TEST_CASE("as keys, all NaNs are equal, and a null struct is not a struct of nulls") {
    IcebergRows table;
    change_schema(table, [](Json& fields) {
        fields.push_back(Json::parse(R"({"id": 4, "name": "s", "required": false, "type": {"type": "struct", "fields": [
            {"id": 5, "name": "x", "required": false, "type": "double"}]}})"));
    });
    const auto file_of = [&](Content content, const std::string& json) {
        const auto type = arrow::struct_({arrow::field("x", arrow::float64(), test::id_note(5))});
        const auto values = test::column_from_json(type, json)->column(0)->chunk(0);
        if (content == Content::data) {
            values->data()->child_data[0]->GetMutableValues<double>(1)[0] = -std::nan("");
        }
        const auto ids = test::array_of<arrow::Int64Builder>(ids_from(0, values->length()));
        ContentFile file =
            table.store(content, test::parquet_with_ids({{"id", 1, ids}, {"s", 4, values}}), values->length(), "a");
        file.equality_ids = {5};
        table.writer.commit({{file}});
    };
    file_of(Content::data, R"([{"x": 0}, {"x": null}, null, {"x": 1}])");
    file_of(Content::equality_deletes, R"([{"x": NaN}, {"x": null}])");
    CHECK(ids_read(table) == Ids{2, 3});
}

TEST_CASE("a vector with a flipped bit is an error that names its file") {
    IcebergRows table(3);
    table.append({1, 2});
    table.delete_rows({1});
    const std::string path = table.files_of(Content::deletion_vector).at(0).path;
    std::string bytes = read_file(table.memory, path);
    bytes[bytes.size() - 6] ^= 1;
    write_file(table.memory, path, bytes);
    const Error error = error_of([&] { return read_all(table); });
    CHECK((error.kind() == ErrorKind::corrupt && error.path() == path));
}

}  // namespace iceberg_rewrite_tests
