#include <dredge/core/detail/contain.hpp>
#include <dredge/fs/forwarding.hpp>
#include <dredge/rewrite/detail/pages/recasting.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>

#include "rewrite/helpers.hpp"

#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/column_page.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <random>

namespace dredge::test {
namespace {

using Properties = parquet::WriterProperties::Builder;

Ids scattered_ids(std::size_t count, std::uint64_t distinct, unsigned seed) {
    std::mt19937_64 random(seed);
    Ids ids(count);
    std::ranges::generate(ids, [&] { return static_cast<std::int64_t>(random() % distinct); });
    return ids;
}

std::unique_ptr<parquet::ParquetFileReader> reader_of(const std::string& content) {
    return parquet::ParquetFileReader::Open(
        std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(content)));
}

/// The stored bytes of each page of the first column.
std::vector<std::string> page_bodies(const std::string& content) {
    const MemoryFs memory;
    write_file(memory, "/f", content);
    const rewrite::detail::StoredFile file(AnyFs(memory), "/f", 0, true);
    const auto footer = reader_of(content)->metadata();
    std::vector<std::string> bodies;
    for (int group = 0; group < footer->num_row_groups(); ++group) {
        auto pages = file.pages(rewrite::detail::place_of(*footer->RowGroup(group)->ColumnChunk(0)), 1000);
        while (const auto page = pages.next()) {
            bodies.emplace_back(page->body.view);
        }
    }
    return bodies;
}

/// Flips one bit of whatever is written, as a store might.
struct FlippingFs : Forwarding<FlippingFs, MemoryFs> {
    struct Writer {
        MemoryFs memory;
        std::string path;
        std::size_t place;
        std::string content{};

        void write(std::string_view bytes) { content += bytes; }
        void commit() {
            content[place % content.size()] ^= 4;
            write_file(memory, path, content);
        }
    };

    FlippingFs(MemoryFs memory, std::size_t at) : Forwarding(std::move(memory)), place(at) {}
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a policy is found by its static type.
    [[nodiscard]] Writer create(std::string_view path, WriteMode /*mode*/) const {
        return {inner(), std::string(path), place};
    }

    std::size_t place;
};

}  // namespace

TEST_CASE("plain pages are joined as they are, under exact bounds") {
    Rewriting rewriting;
    std::vector<std::string> expected;
    for (const std::int64_t first : {0, -9000}) {
        Properties properties;
        properties.disable_dictionary()->compression(parquet::Compression::GZIP)->data_pagesize(20'000);
        const std::string content =
            parquet_bytes(*table_of_ids(ids_from(first, 9000)), properties.enable_write_page_index()->build());
        std::ranges::move(page_bodies(content), std::back_inserter(expected));
        rewriting.add_bytes(content);
    }
    const std::string output = rewriting.output();
    CHECK(page_bodies(output) == expected);
    const auto reader = reader_of(output);
    REQUIRE(reader->metadata()->num_row_groups() == 1);
    const auto bounds = std::static_pointer_cast<parquet::Int64Statistics>(
        reader->metadata()->RowGroup(0)->ColumnChunk(0)->statistics());
    CHECK((bounds->min() == -9000 && bounds->max() == 8999));

    const auto indexes = reader->GetPageIndexReader()->RowGroup(0);
    const auto least = std::static_pointer_cast<parquet::Int64ColumnIndex>(indexes->GetColumnIndex(0))->min_values();
    const auto places = indexes->GetOffsetIndex(0)->page_locations();
    const Ids ids = ids_in(*rows_in(output)->column(0));
    REQUIRE((places.size() == expected.size() && least.size() == expected.size()));
    for (std::size_t page = 0; page < places.size(); ++page) {
        CHECK(ids.at(static_cast<std::size_t>(places[page].first_row_index)) == least[page]);
        CHECK(output.substr(places[page].offset, places[page].compressed_page_size).ends_with(expected[page]));
    }
}

TEST_CASE("V2 pages, and dictionaries in which nothing repeats, become V1 pages without being compressed again") {
    for (const bool has_dictionary : {false, true}) {
        Rewriting rewriting;
        std::string last;
        for (const std::int64_t first : {0, 30'000}) {
            Properties properties;
            properties.compression(parquet::Compression::SNAPPY)
                ->data_page_version(parquet::ParquetDataPageVersion::V2);
            last = parquet_bytes(*table_of_ids(ids_from(first, 30'000)),
                                 (has_dictionary ? &properties : properties.disable_dictionary())->build());
            rewriting.add_bytes(last);
        }
        const std::string output = rewriting.output();
        CHECK(ids_in(*rows_in(output)->column(0)) == ids_from(0, 60'000));
        CHECK(mentions(output, page_bodies(last).front().substr(3)));
        CHECK(reader_of(output)->RowGroup(0)->GetColumnPageReader(0)->NextPage()->type() ==
              parquet::PageType::DATA_PAGE);
    }
}

TEST_CASE("small Snappy chunks share a page without being compressed again, unless they lose a row") {
    Rewriting rewriting;
    Properties v2;
    v2.compression(parquet::Compression::SNAPPY)->disable_dictionary();
    v2.data_page_version(parquet::ParquetDataPageVersion::V2);
    const auto coded = Properties().compression(parquet::Compression::SNAPPY)->build();
    // The first page shows that a dictionary is futile. Then come ones to splice, with others between them.
    Ids all;
    std::vector<std::string> blocks;
    for (const std::size_t count : {4000U, 4000U, 4000U, 4000U, 4000U, 4000U, 200U, 5U, 300U, 400U, 7U}) {
        const Ids ids = ids_from(std::ssize(all), count);
        all.insert(all.end(), ids.begin(), ids.end());
        const std::string content = parquet_bytes(*table_of_ids(ids), count == 300 ? v2.build() : coded);
        blocks.push_back(page_bodies(content).front().substr(2));
        rewriting.add_bytes(content);
    }
    rewriting.files.amend = [](const rewrite::Input& input) {
        return rewrite::Amendments{input.path == "old-9" ? RowSet(std::array<std::uint64_t, 1>{399}) : RowSet()};
    };
    all.erase(all.end() - 8);
    const std::string output = rewriting.output();
    CHECK(ids_in(*rows_in(output)->column(0)) == all);
    REQUIRE(page_bodies(output).size() == 2);
    CHECK((mentions(output, blocks[6]) && mentions(output, blocks[8])));
    CHECK_FALSE(mentions(output, blocks[9]));
}

TEST_CASE("a footer's bounds are believed only from a writer that is known to get them right") {
    constexpr std::int64_t highest = 0x0102030405060708;
    const auto highest_after = [&](const char* writer) {
        Properties properties;
        Ids ids = ids_from(0, 5000);
        ids[7] = highest;
        properties.disable_dictionary()->compression(parquet::Compression::GZIP)->created_by(writer);
        Rewriting rewriting;
        rewriting.add_bytes(detail::replaced(parquet_bytes(*table_of_ids(ids), properties.build()),
                                             rewrite::detail::bytes_in(highest),
                                             rewrite::detail::bytes_in(highest + 1)));
        const auto stated = reader_of(rewriting.output())->metadata()->RowGroup(0)->ColumnChunk(0)->statistics();
        return std::static_pointer_cast<parquet::Int64Statistics>(stated)->max();
    };
    for (const char* writer : {"parquet-cpp-arrow version 11.0.0", "parquet-mr version 1.10.1", "unheard-of"}) {
        CHECK(highest_after(writer) == highest);
    }
    CHECK(highest_after("parquet-cpp-arrow version 12.0.0") == highest + 1);
}

TEST_CASE("chunks lie in the schema's order, although the first takes the longest") {
    Rewriting rewriting;
    rewriting.files.fields.push_back(typed_field("absent", "long", 64));
    rewriting.options.threads = 2;
    rewriting.add(table_of_ids(scattered_ids(50'000, 1000, 1)));
    rewriting.add(table_of_ids({1}));
    const auto footer = reader_of(rewriting.output())->metadata();
    const auto first = rewrite::detail::place_of(*footer->RowGroup(0)->ColumnChunk(0));
    CHECK(first.offset + first.bytes == rewrite::detail::place_of(*footer->RowGroup(0)->ColumnChunk(1)).offset);
}

TEST_CASE("a Snappy block is found sound just if it decompresses") {
    namespace pages = rewrite::detail;
    const std::string plain = parquet_bytes(*table_of_ids(scattered_ids(300, 1000, 1))) + std::string(200, 'x');
    const std::string block(pages::compressed(pages::Codec::SNAPPY, plain).view);
    CHECK(pages::is_sound_snappy(block, plain.size()));
    for (std::size_t place = 2; place < block.size(); ++place) {
        std::string damaged = block;
        damaged[place] = static_cast<char>(damaged[place] ^ (1 << (place % 8)));
        std::optional<Error> error;
        detail::contain(error, "", [&] { pages::decompressed(pages::Codec::SNAPPY, {.view = damaged}, plain.size()); });
        CHECK(pages::is_sound_snappy(damaged, plain.size()) == !error);
    }
}

TEST_CASE("a Snappy block with a literal that claims 4 GiB is not sound") {
    const std::string block(rewrite::detail::compressed(rewrite::detail::Codec::SNAPPY, "abcd").view);
    CHECK(rewrite::detail::is_sound_snappy(block, 4));
    CHECK_FALSE(rewrite::detail::is_sound_snappy(block + "\xFC\xFF\xFF\xFF\xFF", 4));
}

TEST_CASE("a large row group is copied with its dictionary, and small ones get a merged one") {
    Rewriting rewriting;
    Ids all = scattered_ids(600'000, 100, 1);
    const std::string large = parquet_bytes(*table_of_ids(all));
    rewriting.add_bytes(large);
    for (const unsigned seed : {2U, 3U}) {
        const Ids ids = scattered_ids(200'000, 100'000, seed);
        all.insert(all.end(), ids.begin(), ids.end());
        rewriting.add(table_of_ids(ids));
    }
    const std::string output = rewriting.output();
    CHECK(ids_in(*rows_in(output)->column(0)) == all);
    CHECK(std::ranges::equal(page_bodies(large), page_bodies(output) | std::views::take(page_bodies(large).size())));
    const auto footer = reader_of(output)->metadata();
    REQUIRE(footer->num_row_groups() == 2);
    const auto merged = footer->RowGroup(1)->ColumnChunk(0);
    CHECK(std::ranges::count(merged->encoding_stats(), parquet::Encoding::PLAIN,
                             &parquet::PageEncodingStats::encoding) == 1);
}

TEST_CASE("a chunk that loses rows keeps no trace of them") {
    constexpr std::int64_t secret = 0x5345435245542121;
    Rewriting rewriting;
    Ids ids = scattered_ids(9000, 10, 1);
    ids[4321] = secret;
    Properties properties;
    rewriting.add(table_of_ids(ids), properties.enable_bloom_filter("id", {})->enable_write_page_index()->build());
    rewriting.files.amend = [](const rewrite::Input& /*input*/) {
        return rewrite::Amendments{RowSet(std::array<std::uint64_t, 1>{4321})};
    };
    const std::string output = rewriting.output();
    ids.erase(ids.begin() + 4321);
    CHECK(ids_in(*rows_in(output)->column(0)) == ids);
    CHECK_FALSE(mentions(output, rewrite::detail::bytes_in(secret)));
    const auto reader = reader_of(output);
    const auto filter = reader->GetBloomFilterReader().RowGroup(0)->GetColumnBloomFilter(0);
    CHECK(filter->FindHash(filter->Hash(ids[0])));
    CHECK_FALSE(filter->FindHash(filter->Hash(secret)));
}

TEST_CASE("any flipped bit in an output is caught before it could be committed") {
    Rewriting rewriting;
    rewriting.add(table_of_ids(ids_from(0, 4096)),
                  Properties().disable_dictionary()->compression(parquet::Compression::ZSTD)->build());
    rewriting.add(table_of_ids({1, 1, 2}));
    const std::size_t size = Rewriting(rewriting).output().size();
    rewrite::discard(rewriting.files.fs, "/t",
                     std::array{rewrite::Output{std::string(detail::base_name(rewriting.memory.paths().front()))}});
    for (std::size_t place = 0; place < size; place += place > 60 && place + 500 < size ? 97 : 1) {
        CAPTURE(place);
        rewriting.files.fs = AnyFs(FlippingFs(rewriting.memory, place));
        CHECK(mentions(rewriting.failure().path(), "/t/new-"));
    }
    rewriting.options.verify = false;
    CHECK(rewriting.write().outputs.size() == 1);
}

TEST_CASE("an input that is not what the table says is named") {
    Rewriting rewriting;
    rewriting.add(table_of_ids({1}));
    rewriting.add(table_of_ids({2, 3}));
    SUBCASE("in its rows") { rewriting.group.inputs[1].rows = 3; }
    SUBCASE("in its size") { ++rewriting.group.inputs[1].bytes; }
    SUBCASE("in its format") {
        write_file(rewriting.memory, "/t/old-1", std::string(rewriting.group.inputs[1].bytes, 'x'));
    }
    SUBCASE("in the rows that are deleted") {
        rewriting.files.amend = [](const rewrite::Input& input) {
            return rewrite::Amendments{RowSet(std::array<std::uint64_t, 1>{input.path == "old-1" ? 2U : 0U})};
        };
    }
    const Error error = rewriting.failure();
    CHECK((error.kind() == ErrorKind::corrupt && error.path() == "/t/old-1"));
}

TEST_CASE("a page without a checksum whose levels are damaged is named, although it decompresses") {
    for (const auto codec : {parquet::Compression::SNAPPY, parquet::Compression::UNCOMPRESSED}) {
        Properties properties;
        const auto plain = properties.disable_dictionary()->compression(codec)->build();
        std::string damaged = parquet_bytes(*table_of_ids(scattered_ids(5000, 1'000'000'000, 1)), plain);
        damaged.at(damaged.find("\x90\x4E\x01") - 2) = '\x7F';  // The length of its one run of levels.
        Rewriting rewriting;
        rewriting.add(table_of_ids(ids_from(0, 5000)), plain);
        rewriting.add_bytes(damaged);
        CHECK(mentions(rewriting.failure(), "old-1"));
    }
}

TEST_CASE("outputs roll over at the target") {
    Rewriting rewriting;
    rewriting.add(table_of_ids(ids_from(0, 50'000)), Properties().max_row_group_length(5000)->build());
    rewriting.recipe.target_bytes = 100'000;
    Ids found;
    const rewrite::GroupResult result = rewriting.write();
    for (const rewrite::Output& output : result.outputs) {
        const std::string content = read_file(rewriting.memory, "/t/" + output.path);
        CHECK((content.size() == output.bytes && output.bytes < 200'000));
        std::ranges::copy(ids_in(*rows_in(content)->column(0)), std::back_inserter(found));
    }
    CHECK((result.outputs.size() > 2 && found == ids_from(0, 50'000)));
}

TEST_CASE("a sort gives the same rows whether or not it spills") {
    Rewriting rewriting;
    Ids ids = scattered_ids(100'000, 50'000, 5);
    rewriting.add(table_of_ids(ids));
    rewriting.recipe.order.keys = {{{"id"}}};
    std::ranges::sort(ids);
    // All of it spills, all but the last run, and none.
    for (const std::uint64_t memory : {1U << 20U, 28U << 20U, 1U << 30U}) {
        rewriting.options.memory_bytes = memory;
        CHECK(ids_in(*rows_in(rewriting.output())->column(0)) == ids);
    }
    rewriting.options = {.memory_bytes = 1U << 20U, .spill_folder = "/no/such/folder"};
    CHECK(error_of([&] { return rewriting.write(); }).path() == "/no/such/folder");
}

TEST_CASE("a sort ranks as SQL does, and keeps ties in their order") {
    const auto sorted = [](const sql::Field& field, const auto& type, const std::string& given,
                           const std::string& expected) {
        Rewriting rewriting;
        rewriting.files.fields = {field};
        rewriting.recipe.order.keys = {{{"c"}}};
        rewriting.add(column_from_json(type, given));
        CHECK(rows_in(rewriting.output())->ToString() == column_from_json(type, expected)->ToString());
    };
    sorted(typed_field("c", "double"), arrow::float64(), "[NaN, 0.0, Inf, -0.0, null, -1.5]",
           "[null, -1.5, 0.0, -0.0, Inf, NaN]");
    sorted(typed_field("c", "binary"), arrow::binary(), R"(["a\u0000", "é", "a", "", null, "a\u0001"])",
           R"([null, "", "a", "a\u0000", "a\u0001", "é"])");
    sorted(typed_field("c", "decimal(30,1)", 30), arrow::decimal128(30, 1), R"(["1.0", "-300.5", "-1.0"])",
           R"(["-300.5", "-1.0", "1.0"])");
}

}  // namespace dredge::test
