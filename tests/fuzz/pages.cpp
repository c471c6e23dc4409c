#include <dredge/delta/detail/data/vectors.hpp>
#include <dredge/delta/detail/scan/interpreter.hpp>
#include <dredge/rewrite/detail/pages/soundness.hpp>
#include <dredge/rewrite/detail/writing/chunk_encoder.hpp>

#include "target.hpp"

#include <array>
#include <string>
#include <vector>

namespace dredge::fuzz {
namespace {

namespace pages = rewrite::detail;
using Physical = parquet::Type;

constexpr std::array<pages::Leaf, 6> fuzzed_leaves{{
    {{Physical::INT64, 8, 1, 0}, pages::Ranking::int64},
    {{Physical::BYTE_ARRAY, 0, 3, 1}, pages::Ranking::bytes},
    {{Physical::BOOLEAN, 1, 1, 0}, pages::Ranking::bytes},
    {{Physical::FLOAT, 4, 0, 0}, pages::Ranking::float32},
    {{Physical::FIXED_LEN_BYTE_ARRAY, 3, 2, 2}, pages::Ranking::signed_bytes},
    {{Physical::INT32, 4, 1, 0}, pages::Ranking::int32},
}};

/// Calls `use(slots)` for each data page.
template <class Use>
void decode_chunk(std::string_view bytes, const pages::LeafForm& form, std::size_t slots, Use use) {
    const auto fetch = [&](std::uint64_t offset, std::size_t length) {
        return pages::Bytes::of(std::string(bytes.substr(offset, length)));
    };
    pages::PageReader reader(fetch, {0, bytes.size(), slots}, 16);
    pages::PageDecoder decoder(form, pages::Codec::UNCOMPRESSED);
    while (const auto page = reader.next()) {
        page->header.kind == pages::PageKind::dictionary ? decoder.set_dictionary(*page) : use(decoder.decode(*page));
    }
}

/// The first byte chooses the leaf, and the second counts its slots. Whatever is decoded must survive encoding.
void page_chunks(std::string_view input) {
    if (input.size() < 2) {
        return;
    }
    const pages::Leaf& leaf = fuzzed_leaves[static_cast<unsigned char>(input[0]) % fuzzed_leaves.size()];
    const std::size_t count = static_cast<unsigned char>(input[1]);
    std::string written;
    pages::ChunkEncoder encoder(leaf, {.codec = pages::Codec::UNCOMPRESSED, .column = {.has_bloom_filter = true}},
                                [&](const pages::Bytes& bytes) { written += bytes.view; });
    pages::blaming("file", [&] {
        decode_chunk(input.substr(2), leaf.form, count, [&](const auto& slots) { encoder.add(slots); });
    });
    const pages::ChunkRecord record = std::move(encoder).finish();
    pages::Digest digest;
    require(is_accepted([&] {
                decode_chunk(written, leaf.form, count, [&](const auto& slots) { digest.add(slots, leaf.form); });
            }),
            "what was encoded can be decoded");
    require(digest.result() == record.digest && record.summary.slots == count, "encoding keeps every slot");
}

/// A V1 or a V2 page, or a dictionary, with no checksum. Each number is below 64.
std::string small_page(pages::PageKind kind, char slots, parquet::Encoding::type encoding, const std::string& body) {
    const auto field = [](auto number) { return std::string{'\x15', static_cast<char>(2 * static_cast<int>(number))}; };
    const std::string start = field(kind) + field(body.size()) + field(body.size());
    const std::string end = std::string(2, '\0') + body;
    if (kind == pages::PageKind::data_v2) {
        return start + '\x5c' + field(slots) + field(0) + field(slots) + field(encoding) + field(2) + field(0) + end;
    }
    const bool is_data = kind == pages::PageKind::data;
    return start + (is_data ? '\x2c' : '\x4c') + field(slots) + field(encoding) + (is_data ? field(3) + field(3) : "") +
           end;
}

std::vector<std::string> page_seeds() {
    using enum pages::PageKind;
    using Encoding = parquet::Encoding;
    using namespace std::string_literals;
    const std::string two_defined = "\2\0\0\0\4\1"s;
    const std::string nested_levels = "\2\0\0\0\3\2\2\0\0\0\4\3"s;
    const std::string one_delta = "\x80\1\4\2\2\2\0\0\0\0"s;
    return {"\0\2"s + small_page(data, 2, Encoding::PLAIN, two_defined + std::string(16, 'x')),
            "\0\2"s + small_page(data_v2, 2, Encoding::DELTA_BINARY_PACKED, "\4\1" + one_delta),
            "\1\2"s + small_page(dictionary, 1, Encoding::PLAIN, "\2\0\0\0ab"s) +
                small_page(data, 2, Encoding::RLE_DICTIONARY, nested_levels + "\1\4\0"s),
            "\1\2"s + small_page(data, 2, Encoding::DELTA_LENGTH_BYTE_ARRAY, nested_levels + one_delta + "abc"),
            "\2\2"s + small_page(data, 2, Encoding::RLE, two_defined + two_defined),
            "\3\2"s + small_page(data, 2, Encoding::BYTE_STREAM_SPLIT, "abcdefgh"),
            "\4\1"s + small_page(data, 1, Encoding::PLAIN, "\2\0\0\0\2\0\2\0\0\0\2\2abc"s)};
}

void require_spliced(std::string_view block, std::size_t size) {
    pages::Values values(1, pages::decompressed(pages::Codec::SNAPPY, {.view = block}, size), size);
    values.set_snappy_block({.view = block});
    pages::SnappySplicer splicer;
    std::string plain;
    for (const char* after : {"between", "", "last"}) {
        splicer.add(plain, values);
        plain.append(values.plain()).append(after);
    }
    const std::string page = "levels" + plain;
    require(pages::decompressed(pages::Codec::SNAPPY, splicer.finish("levels", plain), page.size()).view == page,
            "spliced blocks give all their bytes in order");
}

/// The first byte is the plain size.
void snappy_blocks(std::string_view input) {
    const std::size_t size = input.empty() ? 0 : static_cast<unsigned char>(input[0]) % 0x80;
    const bool is_sound = pages::is_sound_snappy(input, size);
    const bool decompresses = is_accepted([&] { pages::decompressed(pages::Codec::SNAPPY, {.view = input}, size); });
    // Snappy's library overflows on this literal's length, and passes over it.
    const bool may_overflow = input.find("\xFC\xFF\xFF\xFF\xFF") != std::string_view::npos;
    require(!is_sound || decompresses, "a sound block decompresses");
    require(is_sound || !decompresses || size == 0 || may_overflow, "a block that decompresses is sound");
    const std::string_view start = pages::first_literal(pages::snappy_elements(input, size));
    require(!is_sound || pages::decompressed(pages::Codec::SNAPPY, {.view = input}, size).view.starts_with(start),
            "a block's plain bytes start with its first literal");
    if (is_sound && size != 0) {
        require_spliced(input, size);
    }
}

std::vector<std::string> snappy_seeds() {
    return {std::string(pages::compressed(pages::Codec::SNAPPY, "one two, one two, " + std::string(90, 'x')).view)};
}

void deletion_vectors(std::string_view input) {
    is_accepted([&] { std::ignore = unframed_vector(input, std::max<std::size_t>(input.size(), 8) - 8, "file"); });
    std::ignore = delta::detail::z85_decoded(input);
    const std::optional<RowSet> rows = RowSet::parse(input.substr(std::min<std::size_t>(input.size(), 4)));
    const RowSet parsed = parse_vector(input, rows ? static_cast<std::int64_t>(rows->size()) : 0, "file");
    parsed.for_each(0, 1U << 18U,
                    [&](std::uint64_t row) { require(parsed.contains(row), "a vector has the rows that it gives"); });
}

std::vector<std::string> vector_seeds() {
    std::vector<std::uint64_t> dense(5000);
    std::ranges::generate(dense, [row = std::uint64_t{0}]() mutable { return row += 2; });
    const std::string magic = "\xD1\xD3\x39\x64";
    return {magic + RowSet(dense).bytes(),
            magic + RowSet(std::array<std::uint64_t, 3>{1, 70'000, 1ULL << 40U}).bytes()};
}

void file_statistics(std::string_view input) {
    static const delta::detail::FileInterpreter interpreter("table", {.schema_json = R"json({"fields": [
        {"name": "t", "type": "timestamp"}, {"name": "s", "type": {"type": "struct", "fields": [
        {"name": "d", "type": "decimal(38,2)"}, {"name": "f", "type": "float"}]}}]})json"});
    require(interpreter.statistics_of({.stats = input}).columns.size() <= 4, "statistics are of the table's columns");
}

std::vector<std::string> statistics_seeds() {
    return {
        R"({"numRecords":2,"minValues":{"t":"2024-01-01T00:00:00.001Z","s":{"d":-1.5e3,"f":"NaN"}},"nullCount":{"t":1}})"};
}

const Registration registered_pages("parquet_pages", {page_chunks, page_seeds});
const Registration registered_snappy("snappy_blocks", {snappy_blocks, snappy_seeds});
const Registration registered_vectors("deletion_vectors", {deletion_vectors, vector_seeds});
const Registration registered_statistics("delta_statistics", {file_statistics, statistics_seeds});

}  // namespace
}  // namespace dredge::fuzz
