#pragma once

#include <dredge/codec/detail/writing/file_assembly.hpp>

#include <arrow/io/memory.h>
#include <parquet/file_reader.h>
#include <parquet/geospatial/statistics.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

// Moves a column chunk from one Parquet file to another, with its statistics and its page index.
namespace dredge::detail {

inline void copy_column_index(const parquet::ColumnIndex& index, parquet::ColumnIndexBuilder& builder) {
    for (std::size_t page = 0; page < index.null_pages().size(); ++page) {
        parquet::EncodedStatistics statistics;
        statistics.all_null_value = index.null_pages()[page];
        if (!statistics.all_null_value) {
            statistics.set_min(index.encoded_min_values()[page]).set_max(index.encoded_max_values()[page]);
        }
        if (index.has_null_counts()) {
            statistics.set_null_count(index.null_counts()[page]);
        }
        builder.AddPage(statistics, {});
    }
}

inline void copy_offset_index(const parquet::OffsetIndex& index, parquet::OffsetIndexBuilder& builder) {
    const std::vector<std::int64_t>& text_bytes = index.unencoded_byte_array_data_bytes();
    for (std::size_t page = 0; const parquet::PageLocation& place : index.page_locations()) {
        builder.AddPage(place.offset, place.compressed_page_size, place.first_row_index,
                        text_bytes.empty() ? std::nullopt : std::optional(text_bytes[page++]));
    }
}

/// Describes `chunk` as it will be once it has moved by `shift` bytes.
inline void copy_metadata(const parquet::ColumnChunkMetaData& chunk, std::int64_t shift, bool has_bounds,
                          parquet::ColumnChunkMetaDataBuilder& builder) {
    if (const auto statistics = chunk.encoded_statistics()) {
        if (!has_bounds) {
            statistics->ClearMinMax();
        }
        statistics->set_is_signed(builder.descr()->sort_order() == parquet::SortOrder::SIGNED);
        builder.SetStatistics(*statistics);
    }
    if (const auto sizes = chunk.size_statistics()) {
        builder.SetSizeStatistics(*sizes);
    }
    if (const auto bounds = chunk.is_geo_stats_set() ? chunk.geo_statistics()->Encode() : std::nullopt) {
        builder.SetGeoStatistics(*bounds);
    }
    std::map<parquet::Encoding::type, std::int32_t> dictionary_pages;
    std::map<parquet::Encoding::type, std::int32_t> data_pages;
    for (const parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
        (pages.page_type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[pages.encoding] +=
            pages.count;
    }
    const bool has_dictionary = chunk.has_dictionary_page();
    builder.Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0, -1,
                   chunk.data_page_offset() + shift, chunk.total_compressed_size(), chunk.total_uncompressed_size(),
                   has_dictionary, has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
                   data_pages);
}

inline bool is_floating(const parquet::ColumnDescriptor& column) {
    return column.physical_type() == parquet::Type::FLOAT || column.physical_type() == parquet::Type::DOUBLE ||
           column.logical_type()->is_float16();
}

/// The chunks of `file`, which has one row group, and which Arrow wrote with the same properties.
/// If it `holds_nan`, its floating-point columns lose their bounds.
inline std::vector<ReadyChunk> chunks_of(const std::shared_ptr<arrow::Buffer>& file, bool holds_nan) {
    const std::shared_ptr reader = parquet::ParquetFileReader::Open(std::make_shared<arrow::io::BufferReader>(file));
    std::vector<ReadyChunk> chunks;
    chunks.reserve(static_cast<std::size_t>(reader->metadata()->num_columns()));
    for (int column = 0; column < reader->metadata()->num_columns(); ++column) {
        const bool has_bounds = !holds_nan || !is_floating(*reader->metadata()->schema()->Column(column));
        chunks.emplace_back([file, reader, column, has_bounds](const ChunkSlot& slot) {
            const auto group = reader->metadata()->RowGroup(0);
            const auto chunk = group->ColumnChunk(column);
            const std::int64_t start =
                chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset();
            PARQUET_ASSIGN_OR_THROW(const std::int64_t position, slot.output->Tell());
            PARQUET_THROW_NOT_OK(slot.output->Write(file->data() + start, chunk->total_compressed_size()));
            copy_metadata(*chunk, position - start, has_bounds, slot.metadata);

            const auto indexes = reader->GetPageIndexReader()->RowGroup(0);
            if (const auto index = indexes && has_bounds ? indexes->GetColumnIndex(column) : nullptr) {
                copy_column_index(*index, slot.column_index);
            }
            if (const auto index = indexes ? indexes->GetOffsetIndex(column) : nullptr) {
                copy_offset_index(*index, slot.offset_index);
            }
            slot.column_index.Finish();
            slot.offset_index.Finish(position - start);
            return chunk->total_uncompressed_size();
        });
    }
    return chunks;
}

}  // namespace dredge::detail
