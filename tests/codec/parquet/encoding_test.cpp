// Dredge reads and encodes flat columns itself, and assembles the file. Arrow's reader and writer are the judges.
#include <dredge/codec/detail/flat_reader.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>

#include "merge/columnar/tables.hpp"
#include "support/support.hpp"

#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <random>

namespace dredge::test {
namespace {

/// Runs of equal values of many lengths, few or many distinct ones, and any share of nulls.
std::shared_ptr<arrow::Array> random_numbers(std::mt19937& random, std::int64_t rows) {
    const std::uint32_t distinct = std::array<std::uint32_t, 6>{1, 2, 7, 300, 20'000, 1U << 24U}[random() % 6];
    const std::uint32_t longest_run = std::array<std::uint32_t, 3>{1, 20, 3000}[random() % 3];
    const std::uint32_t nulls_in_8 = std::array<std::uint32_t, 4>{0, 0, 3, 8}[random() % 4];
    arrow::Int64Builder numbers;
    while (numbers.length() < rows) {
        const auto value = static_cast<std::int64_t>(random() % distinct) - (distinct / 2);
        const bool is_null = random() % 8 < nulls_in_8;
        for (auto run = 1 + (random() % longest_run); run > 0; --run) {
            detail::check(is_null ? numbers.AppendNull() : numbers.Append(value * 100'003 % (1 << 24)), "");
        }
    }
    return (*numbers.Finish())->Slice(0, rows);
}

std::shared_ptr<arrow::Table> random_table(std::mt19937& random) {
    const std::int64_t rows = std::array{1, 9, 1000, 45'000}[random() % 4];
    arrow::FieldVector fields;
    arrow::ChunkedArrayVector columns;
    for (const auto& type :
         {arrow::int32(), arrow::int64(), arrow::float32(), arrow::float64(), arrow::utf8(), arrow::large_utf8(),
          arrow::timestamp(arrow::TimeUnit::NANO), arrow::decimal128(20, 1), arrow::boolean()}) {
        const auto values = *arrow::compute::Cast(*random_numbers(random, rows + 3), type);
        arrow::ArrayVector slices;
        for (std::int64_t first = 3; first < rows + 3; first += slices.back()->length()) {
            slices.push_back(
                values->Slice(first, 1 + static_cast<std::int64_t>(random() % (random() % 2 == 0 ? 50 : 40'000))));
        }
        columns.push_back(std::make_shared<arrow::ChunkedArray>(slices));
        fields.push_back(
            arrow::field("c" + std::to_string(fields.size()), type, values->null_count() > 0 || random() % 2 == 0));
    }
    return arrow::Table::Make(arrow::schema(fields), columns);
}

/// The bounds and the null count that Arrow's own writer records for `values`.
std::string statistics_by_arrow(const std::shared_ptr<arrow::ChunkedArray>& values) {
    const auto sink = *arrow::io::BufferOutputStream::Create();
    detail::check(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema({{"v", values->type()}}), {values}),
                                             arrow::default_memory_pool(), sink),
                  "");
    const detail::ParquetFile file(*sink->Finish(), "");
    const auto statistics = file.metadata().RowGroup(0)->ColumnChunk(0)->encoded_statistics();
    return statistics->min() + " to " + statistics->max() + ", " + std::to_string(statistics->null_count);
}

/// Each page must be where the index says, and hold what it says.
void check_page_index(const detail::ParquetFile& file, int column, const arrow::ChunkedArray& values) {
    const auto reader = file.open_columns();
    const auto chunk = file.metadata().RowGroup(0)->ColumnChunk(column);
    const auto bounds = reader->GetPageIndexReader()->RowGroup(0)->GetColumnIndex(column);
    const auto pages = reader->GetPageIndexReader()->RowGroup(0)->GetOffsetIndex(column)->page_locations();
    std::int64_t offset = chunk->data_page_offset();
    for (std::size_t page = 0; page < pages.size(); ++page) {
        const std::int64_t end = page + 1 < pages.size() ? pages[page + 1].first_row_index : values.length();
        CHECK(pages[page].offset == std::exchange(offset, offset + pages[page].compressed_page_size));
        CHECK(bounds->encoded_min_values()[page] + " to " + bounds->encoded_max_values()[page] + ", " +
                  std::to_string(bounds->null_counts()[page]) ==
              statistics_by_arrow(values.Slice(pages[page].first_row_index, end - pages[page].first_row_index)));
    }
    CHECK(offset == (chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset()) +
                        chunk->total_compressed_size());
}

const auto bit_for_bit = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);

void check_written(const std::shared_ptr<arrow::Table>& table, bool has_bounds = true) {
    const AnyFs fs(MemoryFs{});
    write_parquet(fs, "out", {"rows", table});
    CHECK(read_parquet(fs, "out").to_table()->Equals(*table, bit_for_bit));
    const detail::ParquetFile file(fs, "out", fs.stat("out")->bytes);
    const auto by_arrow = file.open_arrow();
    CHECK((*(*by_arrow->GetRecordBatchReader())->ToTable())->Equals(*table, bit_for_bit));
    for (int column = 0; column < table->num_columns(); ++column) {
        CAPTURE(column);
        const auto statistics = file.metadata().RowGroup(0)->ColumnChunk(column)->encoded_statistics();
        CHECK(statistics->min() + " to " + statistics->max() + ", " + std::to_string(statistics->null_count) ==
              statistics_by_arrow(table->column(column)));
        if (has_bounds) {
            check_page_index(file, column, *table->column(column));
        }
    }
}

TEST_CASE("random columns read back, with the statistics and page indexes that Arrow would give") {
    for (unsigned seed = 0; seed < 16; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        check_written(random_table(random));
    }
}

TEST_CASE("what Arrow writes is read as Arrow reads it, in every encoding") {
    for (unsigned seed = 0; seed < 12; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const auto table = random_table(random);
        parquet::WriterProperties::Builder properties;
        properties.data_pagesize(1 + static_cast<std::int64_t>(random() % 20'000))->dictionary_pagesize_limit(30'000);
        properties.data_page_version(seed % 2 == 0 ? parquet::ParquetDataPageVersion::V1
                                                   : parquet::ParquetDataPageVersion::V2);
        if (seed % 3 == 0) {
            properties.disable_dictionary()
                ->encoding("c1", parquet::Encoding::DELTA_BINARY_PACKED)
                ->encoding("c3", parquet::Encoding::BYTE_STREAM_SPLIT);
            properties.encoding("c4", parquet::Encoding::DELTA_BYTE_ARRAY)
                ->encoding("c5", parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY);
        }
        const auto sink = *arrow::io::BufferOutputStream::Create();
        const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
        detail::check(parquet::arrow::WriteTable(*table, arrow::default_memory_pool(), sink, 40'000, properties.build(),
                                                 with_schema),
                      "");
        const AnyFs fs(MemoryFs{});
        write_file(fs, "in", (*sink->Finish())->ToString());
        const auto read = read_parquet(fs, "in").to_table();
        CHECK(read->ValidateFull().ok());
        CHECK(read->Equals(*table));
    }
}

TEST_CASE("text that would pass the reach of its offsets starts a new array") {
    const auto column = *arrow::MakeArrayFromScalar(arrow::StringScalar(std::string(100, 'x')), 1000);
    const AnyFs fs(MemoryFs{});
    write_parquet(fs, "in", {"rows", arrow::Table::Make(arrow::schema({{"v", arrow::utf8()}}), {column})});
    const auto reader = detail::ParquetFile(fs, "in", fs.stat("in")->bytes).open_columns();
    const auto group = reader->RowGroup(0);
    detail::TextArrays<std::int16_t> next(group->Column(0), arrow::utf8());
    std::vector<std::int64_t> lengths;
    while (const auto array = next(1000)) {
        lengths.push_back(array->length());
    }
    CHECK(lengths == std::vector<std::int64_t>{327, 327, 327, 19});
}

TEST_CASE("odd values keep their bits and their bounds") {
    const auto column_of = [](const std::shared_ptr<arrow::DataType>& type, const std::string& values) {
        return table_of({arrow::field("v", type)}, "[" + values + "," + values + "," + values + "]");
    };
    check_written(column_of(arrow::float64(), "[0.0], [-0.0], [-Inf]"));
    check_written(column_of(arrow::utf8(), R"([""], [null])"));
    check_written(column_of(
        arrow::utf8(), R"(["a prefix, é"], ["a prefix, z"], ["a prefix"], ["a prefix, é and more"], ["a prefiy"])"));
    check_written(column_of(arrow::binary(), "[\"" + std::string(700'000, 'x') + "\"], [\"a\"]"), false);
}

TEST_CASE("a chunk that holds NaN has no bounds, by which a reader could skip it") {
    const AnyFs fs(MemoryFs{});
    const auto inner = arrow::struct_({{"f", arrow::float32()}, {"n", arrow::int32()}});
    const auto table = table_of({arrow::field("v", arrow::float64()), arrow::field("s", inner)},
                                "[[1.0, [1.0, 1]], [NaN, [NaN, 2]], [null, null]]");
    write_parquet(fs, "out", {"rows", table});
    CHECK(read_parquet(fs, "out").to_table()->Equals(*table, bit_for_bit));
    const auto reader = detail::ParquetFile(fs, "out", fs.stat("out")->bytes).open_columns();
    for (int column = 0; column < 3; ++column) {
        const auto statistics = reader->metadata()->RowGroup(0)->ColumnChunk(column)->encoded_statistics();
        CHECK(statistics->null_count == 1);
        CHECK(statistics->has_max == (column == 2));
        CHECK((reader->GetPageIndexReader()->RowGroup(0)->GetColumnIndex(column) != nullptr) == (column == 2));
    }
}

TEST_CASE("a null in a required column is an error") {
    const AnyFs fs(MemoryFs{});
    const auto nulls = table_of({arrow::field("v", arrow::int64())}, "[[null]]");
    const auto table = arrow::Table::Make(arrow::schema({arrow::field("v", arrow::int64(), false)}), nulls->columns());
    CHECK(mentions(error_of([&] { write_parquet(fs, "out", {"rows", table}); }), "null"));
}

TEST_SUITE("concurrent") {
    TEST_CASE("row groups are written in order, and the same on any number of threads") {
        const AnyFs fs(MemoryFs{});
        arrow::Int32Builder numbers;
        for (int i = 0; i < 3'200'000; ++i) {
            detail::check(numbers.Append(i / 100), "");
        }
        const auto table = arrow::Table::Make(arrow::schema({{"n", arrow::int32()}}), {*numbers.Finish()});
        write_parquet(fs, "one", {"rows", table}, 1);
        write_parquet(fs, "three", {"rows", table}, 3);
        CHECK((read_file(fs, "one") == read_file(fs, "three")));
        CHECK(detail::ParquetFile(fs, "one", fs.stat("one")->bytes).metadata().num_row_groups() == 4);
        CHECK(read_parquet(fs, "three").to_table()->Equals(*table));
    }
}

}  // namespace
}  // namespace dredge::test
