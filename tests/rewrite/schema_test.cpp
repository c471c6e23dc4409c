#include "rewrite/helpers.hpp"

#include <arrow/util/key_value_metadata.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

namespace dredge::test {
namespace {

using sql::Shape;
using ArrowType = std::shared_ptr<arrow::DataType>;

Rewriting rewriting_as(sql::Field field, const ArrowType& type, const std::string& json) {
    Rewriting rewriting;
    rewriting.files.fields = {std::move(field)};
    rewriting.add(column_from_json(type, json));
    return rewriting;
}

/// Rewriting and reading must agree.
void check_becomes(const Rewriting& rewriting, const ArrowType& type, const std::string& json) {
    const auto expected = column_from_json(type, json)->column(0);
    const auto options = arrow::EqualOptions().nans_equal(true);
    CHECK(rows_in(rewriting.output())->column(0)->Equals(*expected, options));
    CHECK(
        rewrite::read_rows(rewriting.files, rewriting.group.inputs).to_table()->column(0)->Equals(*expected, options));
}

struct StoredLeaf {
    std::vector<std::int16_t> definitions;
    std::vector<std::int16_t> repetitions;
    Ids values;
};

/// A file in a form that Arrow does not write. Every leaf holds 64-bit integers.
std::string file_of(const parquet::schema::NodePtr& field, const std::vector<StoredLeaf>& leaves,
                    const std::shared_ptr<const arrow::KeyValueMetadata>& footer = nullptr) {
    const auto output = arrow::io::BufferOutputStream::Create().ValueOrDie();
    const auto root = parquet::schema::GroupNode::Make("old", parquet::Repetition::REQUIRED, {field});
    const auto file =
        parquet::ParquetFileWriter::Open(output, std::static_pointer_cast<parquet::schema::GroupNode>(root),
                                         parquet::default_writer_properties(), footer);
    parquet::RowGroupWriter* group = file->AppendRowGroup();
    for (const StoredLeaf& leaf : leaves) {
        static_cast<parquet::Int64Writer*>(group->NextColumn())
            ->WriteBatch(std::ssize(leaf.definitions), leaf.definitions.data(), leaf.repetitions.data(),
                         leaf.values.data());
    }
    file->Close();
    return output->Finish().ValueOrDie()->ToString();
}

std::string instant_in(std::int64_t microseconds, const std::unordered_map<std::string, std::string>& footer) {
    const auto type = parquet::LogicalType::Timestamp(true, parquet::LogicalType::TimeUnit::MICROS);
    return file_of(parquet::schema::PrimitiveNode::Make("c", parquet::Repetition::OPTIONAL, type, parquet::Type::INT64),
                   {{{1}, {0}, {microseconds}}}, arrow::key_value_metadata(footer));
}

}  // namespace

TEST_CASE("narrower types are widened") {
    const auto widened = [](const ArrowType& from, const std::string& given, const sql::Field& field,
                            const ArrowType& to, const std::string& expected) {
        check_becomes(rewriting_as(field, from, given), to, expected);
    };
    widened(arrow::int8(), "[-128, null]", typed_field("c", "long"), arrow::int64(), "[-128, null]");
    widened(arrow::uint32(), "[4294967295]", typed_field("c", "long"), arrow::int64(), "[4294967295]");
    widened(arrow::int32(), "[-7]", typed_field("c", "double"), arrow::float64(), "[-7]");
    widened(arrow::float32(), "[0.5, NaN]", typed_field("c", "double"), arrow::float64(), "[0.5, NaN]");
    widened(arrow::int64(), "[-9223372036854775808]", typed_field("c", "decimal(22,2)", 22), arrow::decimal128(22, 2),
            R"(["-9223372036854775808.00"])");
    widened(arrow::decimal128(5, 1), R"(["-1234.5"])", typed_field("c", "decimal(12,4)", 12), arrow::decimal128(12, 4),
            R"(["-1234.5000"])");
    widened(arrow::date32(), "[-1]", typed_field("c", "timestamp"), arrow::timestamp(arrow::TimeUnit::MICRO),
            "[-86400000000]");
    widened(arrow::timestamp(arrow::TimeUnit::MILLI), "[-1]", typed_field("c", "timestamp"),
            arrow::timestamp(arrow::TimeUnit::MICRO), "[-1000]");
    widened(arrow::null(), "[null]", typed_field("c", "string"), arrow::utf8(), "[null]");
}

TEST_CASE("a value that the table's type would change is refused") {
    const auto kind_for = [](const ArrowType& from, const std::string& given, const sql::Field& field) {
        return rewriting_as(field, from, given).failure().kind();
    };
    CHECK(kind_for(arrow::int64(), "[2147483648]", typed_field("c", "int", 32)) == ErrorKind::refused);
    CHECK(kind_for(arrow::decimal128(5, 2), R"(["1.25"])", typed_field("c", "decimal(5,1)", 5)) == ErrorKind::refused);
    CHECK(kind_for(arrow::int64(), "[1]", typed_field("c", "double")) == ErrorKind::unsupported);
    CHECK(kind_for(arrow::float64(), "[1]", typed_field("c", "float")) == ErrorKind::unsupported);
    CHECK(kind_for(arrow::utf8(), R"(["1"])", typed_field("c", "long")) == ErrorKind::unsupported);
    CHECK(kind_for(arrow::list(arrow::int64()), "[[1]]", typed_field("c", "long")) == ErrorKind::unsupported);
    CHECK(kind_for(arrow::int64(), "[1]", typed_field("c", "geometry")) == ErrorKind::unsupported);
}

TEST_CASE("a field that a file lacks is null wherever its parent is there") {
    const auto old_type = arrow::list(arrow::struct_({arrow::field("gone", arrow::list(arrow::int32()))}));
    const sql::Field item =
        nested_field("element", Shape::record, {nested_field("new", Shape::list, {typed_field("element", "long")})});
    const Rewriting rewriting = rewriting_as(nested_field("c", Shape::list, {item}), old_type,
                                             R"([null, [], [null, {"gone": [1, 2]}], [{"gone": []}]])");
    check_becomes(rewriting, arrow::list(arrow::struct_({arrow::field("new", arrow::list(arrow::int64()))})),
                  "[null, [], [null, {}], [{}]]");
    CHECK(rewrite::has_dropped_column(rewriting.files, rewriting.group.inputs[0], {}));
}

TEST_CASE("a column whose name may differ only in the case of a letter beyond ASCII is not erased") {
    Rewriting rewriting;
    rewriting.files.fields = {typed_field("état", "long", 64)};
    rewriting.add(table_of_ids({1})->RenameColumns({"État"}).ValueOrDie());
    CHECK(mentions(rewriting.failure(), "État"));
}

TEST_CASE("lists in older forms are read as lists") {
    using parquet::Repetition;
    const auto numbers = [](const char* name) { return parquet::schema::Int64(name, Repetition::REPEATED); };
    Rewriting rewriting;
    rewriting.files.fields = {nested_field("c", Shape::list, {typed_field("element", "long")})};
    rewriting.add_bytes(file_of(numbers("c"), {{{0, 1, 1}, {0, 0, 1}, {1, 2}}}));
    const auto two_levels =
        parquet::schema::GroupNode::Make("C", Repetition::OPTIONAL, {numbers("array")}, parquet::LogicalType::List());
    rewriting.add_bytes(file_of(two_levels, {{{0, 1, 2}, {0, 0, 0}, {3}}}));
    check_becomes(rewriting, arrow::list(arrow::int64()), "[[], [1, 2], null, [], [3]]");
}

TEST_CASE("a required column stays so, unless a file has a null in it") {
    Rewriting rewriting;
    rewriting.files.fields = {typed_field("c", "long")};
    rewriting.files.fields[0].required = true;
    rewriting.add(column_from_json(arrow::int64(), "[1]", false));
    rewriting.add(column_from_json(arrow::int64(), "[2]"));
    CHECK_FALSE(rows_in(rewriting.output())->field(0)->nullable());
    rewriting.add(column_from_json(arrow::int64(), "[null]"));
    CHECK(error_of([&] { return rewriting.write(); }).path() == "/t/old-2");
}

TEST_CASE("ids find a column whatever it is called, and a file without them is refused") {
    Rewriting rewriting;
    rewriting.files.matches_ids = true;
    rewriting.files.fields = {typed_field("c", "long")};
    rewriting.files.fields[0].id = 7;
    const auto with_id = [](const char* name, int id) {
        return parquet::schema::PrimitiveNode::Make(name, parquet::Repetition::OPTIONAL, nullptr, parquet::Type::INT64,
                                                    -1, id);
    };
    rewriting.add_bytes(file_of(with_id("renamed", 7), {{{1}, {0}, {1}}}));
    rewriting.add_bytes(file_of(with_id("c", 6), {{{1}, {0}, {2}}}));
    check_becomes(rewriting, arrow::int64(), "[1, null]");
    rewriting.add(column_from_json(arrow::int64(), "[3]"));
    CHECK(mentions(error_of([&] { return rewriting.write(); }), "no ids"));
}

TEST_CASE("files share a calendar unless old values depend on different ones") {
    constexpr std::int64_t ancient = -30'000'000'000'000'000;
    const std::pair<std::string, std::string> spark{"org.apache.spark.version", "3.5.0"};
    const std::pair<std::string, std::string> legacy{"org.apache.spark.legacyDateTime", ""};
    Rewriting rewriting;
    rewriting.files.fields = {typed_field("c", "timestamptz")};
    rewriting.recipe.record_of = [](const rewrite::WrittenFile& file) { return file.kind; };
    rewriting.add_bytes(instant_in(1, {}));
    rewriting.add_bytes(instant_in(ancient, {spark, legacy}));
    CHECK(mentions(rewriting.output(), legacy.first));
    CHECK(error_of([&] { return rewrite::read_rows(rewriting.files, rewriting.group.inputs).to_table(); }).path() ==
          "/t/old-1");

    rewriting.add_bytes(instant_in(ancient, {spark}));
    const std::vector<rewrite::Output> outputs = rewriting.write().outputs;
    REQUIRE(outputs.size() == 2);
    CHECK((outputs[0].rows == 2 && outputs[0].record != outputs[1].record));
    CHECK_FALSE(mentions(read_file(rewriting.memory, "/t/" + outputs[1].path), legacy.first));
}

TEST_CASE("variants are merged only with those that are shredded alike") {
    const auto variant = [](const ArrowType& typed) {
        arrow::FieldVector parts{arrow::field("metadata", arrow::binary(), false),
                                 arrow::field("value", arrow::binary())};
        if (typed) {
            parts.push_back(arrow::field("typed_value", typed));
        }
        return arrow::struct_(parts);
    };
    Rewriting rewriting = rewriting_as(nested_field("c", Shape::variant, {}), variant(nullptr),
                                       R"([{"metadata": "m", "value": "v"}, null])");
    CHECK(rows_in(rewriting.output())->num_rows() == 2);
    for (const ArrowType& typed : {arrow::int64(), arrow::uint16(), arrow::int64()}) {
        rewriting.add(column_from_json(variant(typed), R"([{"metadata": "m", "typed_value": 5}])"));
    }
    CHECK(error_of([&] { return rewriting.write(); }).kind() == ErrorKind::refused);
    rewriting.recipe.allows_shredded_variants = true;
    const std::vector<rewrite::Output> outputs = rewriting.write().outputs;
    REQUIRE(outputs.size() == 3);
    const std::string both = R"([{"metadata": "m", "typed_value": 5}, {"metadata": "m", "typed_value": 5}])";
    CHECK(rows_in(read_file(rewriting.memory, "/t/" + outputs[1].path))
              ->Equals(*column_from_json(variant(arrow::int64()), both)));
}

TEST_CASE("a filter keeps just the rows for which SQL finds it true") {
    const Rewriting numbers = rewriting_as(typed_field("c", "double"), arrow::float64(), "[1, 2.5, NaN, null]");
    const Rewriting lists = rewriting_as(nested_field("c", Shape::list, {typed_field("element", "long")}),
                                         arrow::list(arrow::int64()), "[[1, 2], [], null]");
    const auto count = [](const Rewriting& rewriting, const char* filter) {
        return rewrite::read_rows(rewriting.files, rewriting.group.inputs, {.filter = sql::parse_filter(filter)})
            .to_table()
            ->num_rows();
    };
    CHECK(count(numbers, "c > 2") == 2);
    CHECK(count(numbers, "not (c > 2)") == 1);
    CHECK(count(numbers, "c not in (1, 3)") == 2);
    CHECK(count(numbers, "c is null or c is nan") == 2);
    CHECK(count(lists, "c is not null") == 2);
    CHECK(error_of([&] { return count(numbers, "c + 1 > 2"); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace dredge::test
