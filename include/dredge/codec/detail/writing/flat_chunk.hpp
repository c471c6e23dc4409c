#pragma once

#include <dredge/codec/detail/writing/dictionary.hpp>
#include <dredge/codec/detail/writing/file_assembly.hpp>
#include <dredge/codec/detail/writing/flat_pages.hpp>
#include <dredge/codec/detail/writing/not_a_number.hpp>
#include <dredge/codec/detail/writing/page_buffer.hpp>
#include <dredge/core/detail/short_text.hpp>

#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_writer.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

// Encodes the commonest columns, whose values Arrow already holds as Parquet stores them. Arrow's own
// writer makes levels for each value and copies each page several times.
namespace dredge::detail {

/// Compresses a page in the file's codec, in place of Arrow.
using PagePacker = std::function<std::shared_ptr<arrow::Buffer>(std::string_view)>;

/// A chunk's compressed pages, which get their headers and checksums as they are written.
struct FlatChunk {
    parquet::Compression::type codec;
    int level;
    std::optional<parquet::DictionaryPage> dictionary{};
    std::vector<parquet::DataPageV1> pages{};
    parquet::EncodedStatistics statistics{};
    parquet::SizeStatistics sizes{};

    std::int64_t operator()(const ChunkSlot& slot) const {
        constexpr bool is_buffered = false;
        constexpr bool has_checksums = true;
        const auto writer = parquet::PageWriter::Open(
            slot.output, codec, &slot.metadata, -1, -1, arrow::default_memory_pool(), is_buffered, nullptr, nullptr,
            has_checksums, &slot.column_index, &slot.offset_index, parquet::CodecOptions(level));
        std::int64_t bytes = dictionary ? writer->WriteDictionaryPage(*dictionary) : 0;
        for (const parquet::DataPageV1& page : pages) {
            bytes += writer->WriteDataPage(page);
        }
        slot.metadata.SetStatistics(statistics);
        slot.metadata.SetSizeStatistics(sizes);
        writer->Close(dictionary.has_value(), false);
        return bytes;
    }
};

template <class Physical>
class FlatEncoder {
    using Value = typename Physical::c_type;
    using Dictionary = ChunkDictionary<Value>;

public:
    FlatEncoder(const parquet::ColumnDescriptor& column, const parquet::WriterProperties& properties,
                const PagePacker& pack)
        : column_(column),
          pack_(pack),
          longest_bound_(properties.max_statistics_size(column.path())),
          chunk_{properties.compression(column.path()), properties.compression_level(column.path())},
          codec_(parquet::GetCodec(chunk_.codec)) {}

    FlatChunk encode(const arrow::ChunkedArray& values) && {
        has_bounds_ = !has_nan(values);
        const arrow::ArrayDataVector pages = pages_of(values);
        const std::optional<Dictionary> dictionary = dictionary_of(pages, values.length() - values.null_count());
        if (dictionary) {
            buffer_.start(Dictionary::plain_bytes(dictionary->entries()));
            buffer_.put_plain(dictionary->entries());
            const auto bytes = arrow::Buffer::FromString({buffer_.bytes().begin(), buffer_.bytes().end()});
            chunk_.dictionary.emplace(bytes, static_cast<std::int32_t>(dictionary->entries().size()),
                                      parquet::Encoding::PLAIN);
        }
        chunk_.sizes = *parquet::SizeStatistics::Make(&column_);
        for (const auto& page : pages) {
            add_page(page, dictionary);
        }
        chunk_.statistics = encoded(*statistics_);
        return std::move(chunk_);
    }

private:
    std::optional<Dictionary> dictionary_of(const arrow::ArrayDataVector& pages, std::int64_t count) {
        Dictionary dictionary(static_cast<std::size_t>(count));
        const auto add = [&](const auto& page) { return dictionary.add(stored_values(page, room_)); };
        return count > 0 && std::ranges::all_of(pages, add) ? std::optional(std::move(dictionary)) : std::nullopt;
    }

    void add_page(const std::shared_ptr<arrow::ArrayData>& page, const std::optional<Dictionary>& dictionary) {
        const std::span<const Value> values = stored_values(page, room_);
        const std::size_t plain_bytes = Dictionary::plain_bytes(values);
        buffer_.start(plain_bytes + static_cast<std::size_t>(page->length / 8));
        if (column_.max_definition_level() > 0) {
            buffer_.put_levels(*page);
        }
        const auto statistics = parquet::MakeStatistics<Physical>(&column_);
        if (dictionary) {
            const auto indices =
                dictionary->indices().subspan(static_cast<std::size_t>(statistics_->num_values()), values.size());
            buffer_.put_indices(indices, dictionary->index_width());
            add_bounds(dictionary->entries_among(indices), *statistics);
        } else {
            buffer_.put_plain(values);
            add_bounds(values, *statistics);
        }
        statistics->IncrementNumValues(std::ssize(values) - statistics->num_values());
        statistics->IncrementNullCount(page->GetNullCount());
        const auto sizes = parquet::SizeStatistics::Make(&column_);
        if (!sizes->definition_level_histogram.empty()) {
            sizes->definition_level_histogram = {page->GetNullCount(), std::ssize(values)};
        }
        if constexpr (!std::is_arithmetic_v<Value>) {
            sizes->IncrementUnencodedByteArrayDataBytes(
                static_cast<std::int64_t>(plain_bytes - (values.size() * sizeof(std::uint32_t))));
        }
        chunk_.pages.emplace_back(compressed(), static_cast<std::int32_t>(page->length),
                                  dictionary ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN,
                                  parquet::Encoding::RLE, parquet::Encoding::RLE, std::ssize(buffer_.bytes()),
                                  encoded(*statistics), rows_, *sizes);
        statistics_->Merge(*statistics);
        chunk_.sizes.Merge(*sizes);
        rows_ += page->length;
    }

    void add_bounds(std::span<const Value> values, parquet::TypedStatistics<Physical>& statistics) const {
        if (!has_bounds_) {
            return;
        }
        std::array<Value, 2> bounds{};
        if constexpr (!std::is_arithmetic_v<Value>) {
            if (values.size() > bounds.size()) {
                bounds.fill(values.front());
                for (const Value& text : values) {
                    if (text_less(text_of(text), text_of(bounds[0]))) [[unlikely]] {
                        bounds[0] = text;
                    } else if (text_less(text_of(bounds[1]), text_of(text))) [[unlikely]] {
                        bounds[1] = text;
                    }
                }
                values = bounds;
            }
        }
        statistics.Update(values.data(), std::ssize(values), 0);
    }

    [[nodiscard]] parquet::EncodedStatistics encoded(parquet::Statistics& statistics) const {
        parquet::EncodedStatistics result = statistics.Encode();
        result.ApplyStatSizeLimits(longest_bound_);
        result.set_is_signed(column_.sort_order() == parquet::SortOrder::SIGNED);
        return result;
    }

    [[nodiscard]] std::shared_ptr<arrow::Buffer> compressed() {
        const std::span<const std::uint8_t> bytes = buffer_.bytes();
        if (pack_) {
            return pack_({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        }
        PARQUET_THROW_NOT_OK(packed_.Reserve(codec_->MaxCompressedLen(std::ssize(bytes), bytes.data())));
        PARQUET_ASSIGN_OR_THROW(const std::int64_t size, codec_->Compress(std::ssize(bytes), bytes.data(),
                                                                          packed_.capacity(), packed_.mutable_data()));
        // A copy of the right size is cheaper than the fresh pages that the worst case would need.
        PARQUET_ASSIGN_OR_THROW(auto exact, arrow::Buffer(packed_.data(), size).CopySlice(0, size));
        return exact;
    }

    const parquet::ColumnDescriptor& column_;
    const PagePacker& pack_;
    std::size_t longest_bound_;
    FlatChunk chunk_;
    std::unique_ptr<arrow::util::Codec> codec_;
    std::shared_ptr<parquet::TypedStatistics<Physical>> statistics_ = parquet::MakeStatistics<Physical>(&column_);
    PageBuffer buffer_;
    arrow::BufferBuilder packed_;
    std::vector<Value> room_;
    std::int64_t rows_ = 0;
    bool has_bounds_ = true;
};

/// Whether `values` of a top-level column need no converting, and hold nothing that Arrow must refuse.
inline bool is_stored_as_held(const arrow::ChunkedArray& values, const parquet::ColumnDescriptor& column) {
    const arrow::DataType& type = *values.type();
    if (column.sort_order() == parquet::SortOrder::UNKNOWN ||
        (column.max_definition_level() == 0 && values.null_count() > 0)) {
        return false;
    }
    switch (type.id()) {
        case arrow::Type::TIMESTAMP:
            return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::SECOND &&
                   column.physical_type() == parquet::Type::INT64;
        case arrow::Type::INT32:
        case arrow::Type::INT64:
        case arrow::Type::DATE32:
        case arrow::Type::FLOAT:
        case arrow::Type::DOUBLE: return true;
        default:
            // A page's size has 31 bits.
            const auto is_small = [](const auto& array) {
                return text_bytes_in(ColumnView(array->data()), 0, array->length()) < (std::int64_t{1} << 30U);
            };
            return arrow::is_base_binary_like(type.id()) && !column.logical_type()->is_decimal() &&
                   std::ranges::all_of(values.chunks(), is_small);
    }
}

/// `values` must be `is_stored_as_held`, and without `pack`, `properties` must name a codec.
inline ReadyChunk encode_flat(const arrow::ChunkedArray& values, const parquet::ColumnDescriptor& column,
                              const parquet::WriterProperties& properties, const PagePacker& pack) {
    switch (column.physical_type()) {
        case parquet::Type::INT32: return FlatEncoder<parquet::Int32Type>(column, properties, pack).encode(values);
        case parquet::Type::INT64: return FlatEncoder<parquet::Int64Type>(column, properties, pack).encode(values);
        case parquet::Type::FLOAT: return FlatEncoder<parquet::FloatType>(column, properties, pack).encode(values);
        case parquet::Type::DOUBLE: return FlatEncoder<parquet::DoubleType>(column, properties, pack).encode(values);
        default: return FlatEncoder<parquet::ByteArrayType>(column, properties, pack).encode(values);
    }
}

}  // namespace dredge::detail
