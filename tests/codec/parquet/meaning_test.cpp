#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/merge/columnar.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <parquet/api/writer.h>

namespace dredge::test {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using parquet::schema::PrimitiveNode;
using Physical = parquet::Type;
using Entries = detail::Footer;

NodePtr leaf(const std::string& name, const std::shared_ptr<const LogicalType>& logical, Physical::type physical,
             int length = -1, int id = -1) {
    return PrimitiveNode::Make(name, Repetition::OPTIONAL, logical, physical, length, id);
}

/// Parquet files as other writers make them: with the given nodes and footer, and no Arrow schema.
struct ForeignFiles {
    AnyFs fs{MemoryFs{}};

    /// The file has the column "id", and then `value`.
    void put(const std::string& path, const NodePtr& value, const std::shared_ptr<arrow::DataType>& type,
             const std::string& rows, const Entries& footer = {}) const {
        const auto root =
            GroupNode::Make("schema", Repetition::REQUIRED, {leaf("id", LogicalType::None(), Physical::INT64), value});
        const auto table = table_of({arrow::field("id", arrow::int64()), arrow::field(value->name(), type)}, rows);
        const auto sink = *arrow::io::BufferOutputStream::Create();
        auto file = parquet::ParquetFileWriter::Open(sink, std::static_pointer_cast<GroupNode>(root),
                                                     parquet::default_writer_properties(), detail::metadata_of(footer));
        std::unique_ptr<parquet::arrow::FileWriter> writer;
        detail::check(parquet::arrow::FileWriter::Make(arrow::default_memory_pool(), std::move(file), table->schema(),
                                                       parquet::default_arrow_writer_properties(), &writer),
                      path);
        detail::check(writer->WriteTable(*table), path);
        detail::check(writer->Close(), path);
        write_file(fs, path, (*sink->Finish())->ToString());
    }

    void merge(const BatchStream& changes) const {
        write_parquet(fs, "out",
                      merge_batches(Merger<CommitTime>{}, read_parquet(fs, "base"), {changes}, {.key = {"id"}}));
    }
    void merge() const { merge(read_parquet(fs, "new")); }
    [[nodiscard]] std::string refusal() const {
        return error_of([&] { merge(); }).what();
    }

    [[nodiscard]] detail::ParquetFile output() const { return {fs, "out", fs.stat("out")->bytes}; }
    [[nodiscard]] NodePtr output_node() const { return output().metadata().schema()->group_node()->field(1); }
    [[nodiscard]] Lines output_rows() const { return rows_of(read_parquet(fs, "out")); }

    [[nodiscard]] Entries output_footer() const {
        Entries entries = detail::footer_of(output().metadata().key_value_metadata());
        entries.erase("ARROW:schema");
        return entries;
    }
};

const auto micros_utc = arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
const NodePtr int96_node = leaf("v", LogicalType::None(), Physical::INT96);
const NodePtr instant_node = leaf("v", LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS), Physical::INT64);
const NodePtr date_node = leaf("v", LogicalType::Date(), Physical::INT32);
const NodePtr bytes_node = leaf("v", LogicalType::None(), Physical::BYTE_ARRAY);

NodePtr list_node(const NodePtr& element, int id) {
    return GroupNode::Make("v", Repetition::OPTIONAL, {GroupNode::Make("list", Repetition::REPEATED, {element})},
                           LogicalType::List(), id);
}

struct TypedColumn {
    NodePtr node;
    std::shared_ptr<arrow::DataType> type;
    std::string value;
};

std::vector<TypedColumn> every_logical_type() {
    const auto required = [](const std::string& name, int id) {
        return PrimitiveNode::Make(name, Repetition::REQUIRED, LogicalType::None(), Physical::BYTE_ARRAY, -1, id);
    };
    const auto variant = arrow::struct_(
        {arrow::field("metadata", arrow::binary(), false), arrow::field("value", arrow::binary(), false)});
    const auto pairs =
        GroupNode::Make("key_value", Repetition::REPEATED,
                        {required("key", 8), leaf("value", LogicalType::None(), Physical::INT96, -1, 9)});
    return {
        {leaf("v", LogicalType::UUID(), Physical::FIXED_LEN_BYTE_ARRAY, 16, 7), arrow::fixed_size_binary(16),
         R"("0123456789abcdef")"},
        {leaf("v", LogicalType::Interval(), Physical::FIXED_LEN_BYTE_ARRAY, 12), arrow::fixed_size_binary(12),
         R"("0123456789ab")"},
        {leaf("v", LogicalType::JSON(), Physical::BYTE_ARRAY), arrow::utf8(), R"("{}")"},
        {leaf("v", LogicalType::BSON(), Physical::BYTE_ARRAY), arrow::binary(), R"("b")"},
        {leaf("v", LogicalType::Enum(), Physical::BYTE_ARRAY), arrow::binary(), R"("RED")"},
        {leaf("v", LogicalType::Geometry("srid:27700"), Physical::BYTE_ARRAY), arrow::binary(), R"("g")"},
        {leaf("v", LogicalType::Geography("", LogicalType::EdgeInterpolationAlgorithm::KARNEY), Physical::BYTE_ARRAY),
         arrow::binary(), R"("g")"},
        {leaf("v", LogicalType::Time(true, LogicalType::TimeUnit::MICROS), Physical::INT64),
         arrow::time64(arrow::TimeUnit::MICRO), "5"},
        {leaf("v", LogicalType::Time(false, LogicalType::TimeUnit::MILLIS), Physical::INT32),
         arrow::time32(arrow::TimeUnit::MILLI), "5"},
        {leaf("v", LogicalType::Decimal(9, 2), Physical::INT32), arrow::decimal128(9, 2), R"("-1.50")"},
        {leaf("v", LogicalType::Decimal(9, 2), Physical::INT64), arrow::decimal128(9, 2), R"("-1.50")"},
        {leaf("v", LogicalType::Int(16, false), Physical::INT32), arrow::uint16(), "65535"},
        {int96_node, micros_utc, "253402214400000000"},
        {int96_node, arrow::timestamp(arrow::TimeUnit::NANO, "UTC"), "1700000000000000001"},
        {GroupNode::Make("v", Repetition::OPTIONAL, {required("metadata", -1), required("value", -1)},
                         LogicalType::Variant(), 3),
         variant, R"(["m", "v"])"},
        {list_node(leaf("element", LogicalType::JSON(), Physical::BYTE_ARRAY, -1, 5), 4), arrow::list(arrow::utf8()),
         R"(["1", null])"},
        {GroupNode::Make("v", Repetition::OPTIONAL, {pairs}, LogicalType::Map(), 6),
         arrow::map(arrow::binary(), micros_utc), R"([["k", 1]])"},
    };
}

TEST_CASE("every Parquet type and field id survives a merge, and a merge of that") {
    for (const auto& [node, type, value] : every_logical_type()) {
        CAPTURE(node->logical_type()->ToString());
        CAPTURE(type->ToString());
        const ForeignFiles files;
        files.put("base", node, type, "[[1, " + value + "], [2, null]]");
        files.put("new", node, type, "[[2, " + value + "], [3, null]]");
        files.put("expected", node, type, "[[1, " + value + "], [2, " + value + "], [3, null]]");
        for (int round = 0; round < 2; ++round) {
            files.merge();
            CHECK(files.output_node()->Equals(node.get()));
            CHECK(files.output_rows() == rows_of(read_parquet(files.fs, "expected")));
            CHECK(files.output_footer().empty());
            write_file(files.fs, "base", read_file(files.fs, "out"));
        }
    }
}

TEST_CASE("INT96 is an instant, keeps its nanoseconds, and merges with INT64") {
    const ForeignFiles files;
    files.put("base", int96_node, arrow::timestamp(arrow::TimeUnit::NANO), "[[1, 1]]");
    files.put("new", instant_node, micros_utc, "[[2, 1]]");
    files.merge();
    CHECK(files.output_node()->Equals(int96_node.get()));
    CHECK(files.output_rows() ==
          Lines{R"([1,"1970-01-01T00:00:00.000000001Z"])", R"([2,"1970-01-01T00:00:00.000001000Z"])"});

    files.put("base", instant_node, micros_utc, "[[1, 1]]");
    files.put("new", int96_node, micros_utc, "[[2, 253402214400000000]]");
    files.merge();
    CHECK(files.output_node()->Equals(instant_node.get()));
    CHECK(files.output_rows().back() == R"([2,"9999-12-31T00:00:00.000000Z"])");

    files.put("base", leaf("v", LogicalType::Timestamp(false, LogicalType::TimeUnit::MICROS), Physical::INT64),
              arrow::timestamp(arrow::TimeUnit::MICRO), "[]");
    CHECK(mentions(files.refusal(), "new: the column 'v' is an instant here, but a time without a zone"));
}

TEST_CASE("equal types merge however they are spelt") {
    const auto merges_with = [](const TypedColumn& stored, const std::shared_ptr<arrow::DataType>& spelling) {
        CAPTURE(spelling->ToString());
        const ForeignFiles files;
        files.put("base", stored.node, stored.type, "[[1, " + stored.value + "]]");
        const auto table =
            table_of({arrow::field("id", arrow::int64()), arrow::field("v", detail::storage_type(spelling))},
                     "[[2, " + stored.value + "]]");
        const auto batch = detail::relabelled(**table->CombineChunksToBatch(),
                                              arrow::schema({{"ID", arrow::int64()}, {"V", spelling}}));
        files.merge({"new", *arrow::Table::FromRecordBatches({batch})});
        const Lines rows = files.output_rows();
        CHECK(files.output_node()->Equals(stored.node.get()));
        CHECK(rows.at(0).substr(2) == rows.at(1).substr(2));
    };
    const std::vector<TypedColumn> types = every_logical_type();
    merges_with(types[0], arrow::extension::uuid());
    merges_with(types[0], arrow::fixed_size_binary(16));
    merges_with(types[2], arrow::extension::json(arrow::large_utf8()));
    merges_with(types[4], arrow::dictionary(arrow::int8(), arrow::utf8()));
    merges_with(types[9], arrow::decimal32(9, 2));
    merges_with({instant_node, micros_utc, "7"}, arrow::timestamp(arrow::TimeUnit::MICRO, "Europe/Paris"));
    merges_with(types[15], arrow::large_list(arrow::field("array", arrow::utf8_view())));
    merges_with(types[16], arrow::map(arrow::large_binary(), arrow::timestamp(arrow::TimeUnit::MICRO, "+00:00")));
}

TEST_CASE("two meanings do not merge") {
    const auto refusal = [](const NodePtr& stored, const NodePtr& given,
                            const std::shared_ptr<arrow::DataType>& type = arrow::binary()) {
        const ForeignFiles files;
        files.put("base", stored, arrow::binary(), "[]");
        files.put("new", given, type, "[]");
        return files.refusal();
    };
    const auto geometry = [](const std::string& crs) {
        return leaf("v", LogicalType::Geometry(crs), Physical::BYTE_ARRAY);
    };
    CHECK(mentions(refusal(geometry(""), geometry("srid:27700")), "srid:27700"));
    CHECK(mentions(refusal(geometry(""), leaf("v", LogicalType::BSON(), Physical::BYTE_ARRAY)), "'BSON' here"));
    CHECK(mentions(refusal(leaf("v", LogicalType::String(), Physical::BYTE_ARRAY), bytes_node),
                   "binary here, but string"));
    CHECK(mentions(refusal(leaf("v", LogicalType::None(), Physical::BYTE_ARRAY, -1, 2),
                           leaf("w", LogicalType::None(), Physical::BYTE_ARRAY, -1, 2)),
                   "'v' and 'w' have the same field id"));
}

TEST_CASE("a variant merges only with one that is shredded alike") {
    const auto put = [](const ForeignFiles& files, const std::string& path, Physical::type physical,
                        const std::shared_ptr<arrow::DataType>& type) {
        const parquet::schema::NodeVector parts{leaf("metadata", LogicalType::None(), Physical::BYTE_ARRAY),
                                                leaf("typed_value", LogicalType::None(), physical)};
        files.put(path, GroupNode::Make("v", Repetition::OPTIONAL, parts, LogicalType::Variant()),
                  arrow::struct_({{"metadata", arrow::binary()}, {"typed_value", type}}), "[]");
    };
    const ForeignFiles files;
    put(files, "base", Physical::INT32, arrow::int32());
    put(files, "new", Physical::INT64, arrow::int64());
    CHECK(mentions(files.refusal(), "shredded as int64"));
}

TEST_CASE("a legacy calendar's mark is kept, and old days of another calendar are refused") {
    const Entries legacy{{"org.apache.spark.version", "3.5.6"},
                         {"org.apache.spark.legacyDateTime", ""},
                         {"org.apache.spark.timeZone", "UTC"}};
    const Entries spark_2{{"org.apache.spark.version", "2.4.8"}};
    const ForeignFiles files;
    files.put("base", date_node, arrow::date32(), "[[1, -719164]]", legacy);
    files.put("new", date_node, arrow::date32(), "[[2, -719164]]", spark_2);
    files.merge();
    CHECK(files.output_footer() == legacy);
    CHECK(error_of([&] { write_json_lines(files.fs, "text", read_parquet(files.fs, "out")); }).kind() ==
          ErrorKind::refused);

    files.put("new", date_node, arrow::date32(), "[[2, -141427]]");
    files.merge();
    CHECK(files.output_footer() == legacy);
    files.put("new", date_node, arrow::date32(), "[[2, -141428]]");
    CHECK(mentions(files.refusal(), "new: the column 'v' has a date before 1582"));

    // INT96 has a mark of its own, and an instant's calendar has a zone.
    const auto list_of_int96 = list_node(leaf("element", LogicalType::None(), Physical::INT96), -1);
    const std::string in_1899 = "[[1, [-2208988800000001]]]";
    files.put("base", list_of_int96, arrow::list(micros_utc), in_1899, legacy);
    files.put("new", list_of_int96, arrow::list(micros_utc), in_1899);
    files.merge();
    files.put("new", list_of_int96, arrow::list(micros_utc), in_1899, {{"org.apache.spark.version", "3.0.3"}});
    CHECK(mentions(files.refusal(), "legacy hybrid calendar"));
    files.put("base", instant_node, micros_utc, "[]", legacy);
    files.put("new", instant_node, micros_utc, "[[1, -2208988800000001]]", spark_2);
    CHECK(mentions(files.refusal(), "calendar of UTC"));
}

TEST_CASE("only the footer's entries that are still true are kept") {
    const std::string spark_schema = "org.apache.spark.sql.parquet.row.metadata";
    const ForeignFiles files;
    files.put("base", date_node, arrow::date32(), "[]",
              {{"owner", "sales"}, {"day", "1"}, {"hoodie_max_record_key", "9"}, {spark_schema, "two columns"}});
    files.put("new", date_node, arrow::date32(), "[]", {{"day", "2"}, {"job", "nightly"}});
    files.merge();
    CHECK(files.output_footer() == Entries{{"owner", "sales"}, {spark_schema, "two columns"}});

    files.put("new", leaf("added", LogicalType::Date(), Physical::INT32), arrow::date32(), "[]");
    files.merge();
    CHECK(files.output_footer() == Entries{{"owner", "sales"}, {"day", "1"}});

    write_parquet(files.fs, "out", {"fewer", *read_parquet(files.fs, "base").to_table()->RemoveColumn(1)});
    CHECK_FALSE(files.output_footer().contains(spark_schema));
}

TEST_CASE("Spark's schema allows the nulls that a merge may add, and pandas' loses its range of labels") {
    const std::string spark_schema = "org.apache.spark.sql.parquet.row.metadata";
    const ForeignFiles files;
    files.put("base", date_node, arrow::date32(), "[]",
              {{"pandas", R"({"columns": [], "index_columns": [{"kind": "range", "start": 5}]})"}});
    files.put("new", leaf("added", LogicalType::Date(), Physical::INT32), arrow::date32(), "[]");
    files.merge();
    CHECK(files.output_footer() == Entries{{"pandas", R"({"columns":[],"index_columns":[]})"}});

    const auto required =
        table_of({arrow::field("id", arrow::int64()), arrow::field("v", arrow::date32(), false)}, "[]");
    const auto footer = detail::metadata_of({{spark_schema, R"({"name":"v","nullable":false})"}});
    write_parquet(files.fs, "base", {"base", required->ReplaceSchemaMetadata(footer)});
    files.put("new", date_node, arrow::date32(), "[[1, null]]");
    files.merge();
    CHECK(files.output_footer() == Entries{{spark_schema, R"({"name":"v","nullable":true})"}});
}

TEST_CASE("GeoParquet's entry loses its bounds, gains the new types, and must agree on coordinates") {
    const auto geo = [](const std::string& column) {
        return Entries{{"geo", R"({"columns":{"v":{)" + column + R"(}},"primary_column":"v","version":"1.1.0"})"}};
    };
    const ForeignFiles files;
    files.put(
        "base", bytes_node, arrow::binary(), "[]",
        geo(R"("bbox": [0, 0, 1, 1], "encoding": "WKB", "geometry_types": ["Point"], "orientation": "counterclockwise")"));
    files.put(
        "new", bytes_node, arrow::binary(), "[]",
        geo(R"("crs": {"name": "a \"}\" b", "id": {"authority": "EPSG", "code": 4326}}, "encoding": "WKB", "geometry_types": ["Polygon"])"));
    files.merge();
    CHECK(files.output_footer() == geo(R"("encoding":"WKB","geometry_types":["Point","Polygon"])"));

    files.put("new", bytes_node, arrow::binary(), "[]");
    files.merge();
    CHECK(files.output_footer() == geo(R"("encoding":"WKB","geometry_types":[])"));

    files.put("new", bytes_node, arrow::binary(), "[]",
              geo(R"("crs": {"id": {"authority": "EPSG", "code": 27700}}, "encoding": "WKB")"));
    CHECK(mentions(files.refusal(), "'EPSG:27700' here, but 'OGC:CRS84'"));
}

TEST_CASE("names match whatever their case, at any depth, unless that leaves a doubt") {
    const auto id = arrow::field("id", arrow::int64());
    const auto named = [](const std::string& name) { return arrow::field(name, arrow::int64()); };
    const auto merged = [](const BatchStream& base, const BatchStream& changes) {
        return merge_batches(Merger<CommitTime>{}, base, {changes}, {.key = {"id"}});
    };
    const auto result =
        merged(stream_of("base", {id, arrow::field("café", arrow::struct_({named("n")}))}, "[[1, [1]]]"),
               stream_of("new", {arrow::field("CAFÉ", arrow::struct_({named("N")})), named("Id")}, "[[[2], 1]]"));
    CHECK(result.schema()->field_names() == Lines{"id", "café"});
    CHECK(rows_of(result) == Lines{R"([1,{"n":2}])"});

    const auto twins = [&] { return stream_of("twins", {id, named("ab"), named("AB")}, "[[1, 2, 3]]"); };
    CHECK(rows_of(merged(twins(), twins())) == Lines{"[1,2,3]"});
    CHECK(mentions(error_of([&] { merged(twins(), stream_of("new", {id, named("Ab")}, "[]")); }),
                   "new: the column 'Ab' differs only in case"));
    CHECK(mentions(error_of([&] { merged(stream_of("base", {id, named("ab")}, "[]"), twins()); }),
                   "twins: the column 'AB' differs only in case"));
}

}  // namespace
}  // namespace dredge::test
