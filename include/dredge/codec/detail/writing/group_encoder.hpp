#pragma once

#include <dredge/codec/detail/meaning/parquet_types.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/writing/copied_chunk.hpp>
#include <dredge/codec/detail/writing/flat_chunk.hpp>

#include <arrow/io/memory.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::detail {

struct ReadyGroup {
    std::int64_t rows = 0;
    std::vector<ReadyChunk> chunks{};
};

/// For a file that must follow a table's ways.
struct ParquetStyle {
    parquet::Compression::type codec = parquet::Compression::SNAPPY;
    std::optional<int> level{};
    PagePacker pack{};
    /// Asked after the last row. It gives the footer's entries, in place of the stream's and Arrow's.
    std::function<std::shared_ptr<arrow::KeyValueMetadata>()> footer{};
};

/// Encodes row groups of one schema. Any number of threads may use it at once.
class GroupEncoder {
public:
    /// `path` is named in errors.
    GroupEncoder(std::shared_ptr<arrow::Schema> schema, std::string_view path, const ParquetStyle& style)
        : schema_(std::move(schema)), path_(path), pack_(style.pack), properties_(properties_of(style)) {
        columns_.Init(nodes_of(*schema_));
    }

    [[nodiscard]] const parquet::SchemaDescriptor& columns() const { return columns_; }
    [[nodiscard]] const std::shared_ptr<parquet::WriterProperties>& properties() const { return properties_; }

    /// Each column's memory is let go as soon as it is encoded, if nothing else holds it.
    [[nodiscard]] ReadyGroup encode(std::vector<Batch> batches, std::size_t threads) const {
        ReadyGroup group;
        std::vector<arrow::ArrayVector> arrays(schema_->fields().size());
        for (Batch& batch : batches) {
            group.rows += batch->num_rows();
            for (std::size_t i = 0; i < arrays.size(); ++i) {
                arrays[i].push_back(batch->columns()[i]);
            }
            batch.reset();
        }
        std::vector<std::vector<ReadyChunk>> chunks(arrays.size());
        parallel_for(arrays.size(), threads, [&](std::size_t i) {
            chunks[i] = encode_field(static_cast<int>(i), std::make_shared<arrow::ChunkedArray>(std::move(arrays[i])));
        });
        for (std::vector<ReadyChunk>& of_field : chunks) {
            std::ranges::move(of_field, std::back_inserter(group.chunks));
        }
        return group;
    }

private:
    static std::shared_ptr<parquet::WriterProperties> properties_of(const ParquetStyle& style) {
        parquet::WriterProperties::Builder builder;
        builder.compression(style.codec)->enable_page_checksum()->enable_write_page_index();
        // A column with few repeats gives up on its dictionary at this size. Sooner is faster.
        builder.dictionary_pagesize_limit(std::int64_t{256} << 10U);
        return (style.level ? builder.compression_level(*style.level) : &builder)->build();
    }

    [[nodiscard]] std::vector<ReadyChunk> encode_field(int field,
                                                       const std::shared_ptr<arrow::ChunkedArray>& values) const {
        const parquet::schema::NodePtr& node = columns_.group_node()->field(field);
        const parquet::ColumnDescriptor* column =
            node->is_primitive() ? columns_.Column(columns_.ColumnIndex(*node)) : nullptr;
        if (column != nullptr && is_stored_as_held(*values, *column)) {
            return {encode_flat(*values, *column, *properties_, pack_)};
        }
        return chunks_of(file_by_arrow(schema_->field(field), values), has_nan(*values));
    }

    /// A file of this one field.
    [[nodiscard]] std::shared_ptr<arrow::Buffer> file_by_arrow(
        const std::shared_ptr<arrow::Field>& field, const std::shared_ptr<arrow::ChunkedArray>& values) const {
        // A node has one parent, so the field's are made afresh.
        const auto schema = arrow::schema({field});
        const auto output = unwrap(arrow::io::BufferOutputStream::Create(), path_);
        auto file = parquet::ParquetFileWriter::Open(output, nodes_of(*schema), properties_);
        std::unique_ptr<parquet::arrow::FileWriter> writer;
        check(parquet::arrow::FileWriter::Make(arrow::default_memory_pool(), std::move(file), schema,
                                               parquet::default_arrow_writer_properties(), &writer),
              path_, ErrorKind::unsupported);
        check(writer->NewRowGroup(), path_, ErrorKind::io);
        check(writer->WriteColumnChunk(values), path_, ErrorKind::io);
        check(writer->Close(), path_, ErrorKind::io);
        return unwrap(output->Finish(), path_);
    }

    [[nodiscard]] std::shared_ptr<parquet::schema::GroupNode> nodes_of(const arrow::Schema& schema) const {
        std::shared_ptr<parquet::SchemaDescriptor> plain;
        check(parquet::arrow::ToParquetSchema(&schema, *properties_, &plain), path_, ErrorKind::unsupported);
        return NotedNodes(path_).root(schema, *plain->group_node());
    }

    std::shared_ptr<arrow::Schema> schema_;
    std::string path_;
    PagePacker pack_;
    std::shared_ptr<parquet::WriterProperties> properties_;
    parquet::SchemaDescriptor columns_;
};

}  // namespace dredge::detail
