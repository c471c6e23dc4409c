#pragma once

#include <dredge/codec/detail/arrow_io.hpp>

#include <parquet/bloom_filter.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

namespace dredge::detail {

/// Where one column chunk goes, and what must be told of it.
struct ChunkSlot {
    const std::shared_ptr<arrow::io::OutputStream>& output;
    parquet::ColumnChunkMetaDataBuilder& metadata;
    parquet::ColumnIndexBuilder& column_index;
    parquet::OffsetIndexBuilder& offset_index;
};

/// A column chunk that is encoded and compressed. Called, it fills a slot and gives its uncompressed size.
using ReadyChunk = std::function<std::int64_t(const ChunkSlot&)>;

/// Makes a Parquet file of chunks that were encoded elsewhere, which Arrow's writer cannot.
/// It throws what Parquet throws.
class FileAssembly {
public:
    /// `schema` must outlive it.
    FileAssembly(std::shared_ptr<arrow::io::OutputStream> output, const parquet::SchemaDescriptor& schema,
                 std::shared_ptr<parquet::WriterProperties> properties)
        : output_(std::move(output)),
          metadata_(parquet::FileMetaDataBuilder::Make(&schema, std::move(properties))),
          page_index_(parquet::PageIndexBuilder::Make(&schema)) {
        PARQUET_THROW_NOT_OK(output_->Write(parquet::kParquetMagic, sizeof parquet::kParquetMagic));
    }

    /// `chunks` has one for each leaf column, in order.
    void add_row_group(std::int64_t rows, std::span<const ReadyChunk> chunks) {
        parquet::RowGroupMetaDataBuilder& group = *metadata_->AppendRowGroup();
        page_index_->AppendRowGroup();
        std::int64_t bytes = 0;
        for (std::int32_t column = 0; const ReadyChunk& chunk : chunks) {
            bytes += chunk({output_, *group.NextColumnChunk(), *page_index_->GetColumnIndexBuilder(column),
                            *page_index_->GetOffsetIndexBuilder(column)});
            ++column;
        }
        group.set_num_rows(rows);
        group.Finish(bytes);
    }

#if __has_include(<parquet/index_location.h>)
    /// After the last row group.
    void add_bloom_filter(std::int32_t row_group, std::int32_t column, const parquet::BloomFilter& filter) {
        PARQUET_ASSIGN_OR_THROW(const std::int64_t start, output_->Tell());
        filter.WriteTo(output_.get());
        PARQUET_ASSIGN_OR_THROW(const std::int64_t end, output_->Tell());
        metadata_->SetIndexLocations(parquet::IndexKind::kBloomFilter,
                                     {{{row_group, column}, {start, static_cast<std::int32_t>(end - start)}}});
    }
#endif

    void finish(const std::shared_ptr<const arrow::KeyValueMetadata>& footer) {
        page_index_->Finish();
#if __has_include(<parquet/index_location.h>)
        const auto written = page_index_->WriteTo(output_.get());
        metadata_->SetIndexLocations(parquet::IndexKind::kColumnIndex, written.column_index_locations);
        metadata_->SetIndexLocations(parquet::IndexKind::kOffsetIndex, written.offset_index_locations);
#else
        parquet::PageIndexLocation written;
        page_index_->WriteTo(output_.get(), &written);
        metadata_->SetPageIndexLocation(written);
#endif
        parquet::WriteFileMetaData(*metadata_->Finish(footer), output_.get());
    }

private:
    std::shared_ptr<arrow::io::OutputStream> output_;
    std::unique_ptr<parquet::FileMetaDataBuilder> metadata_;
    std::unique_ptr<parquet::PageIndexBuilder> page_index_;
};

}  // namespace dredge::detail
