#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/meaning/int96.hpp>
#include <dredge/codec/detail/meaning/parquet_types.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/row_options.hpp>

#include <parquet/arrow/schema.h>
#include <parquet/properties.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace dredge::detail {

inline parquet::ArrowReaderProperties batch_properties(arrow::TimeUnit::type int96_unit,
                                                       std::int64_t batch_rows = max_batch_rows) {
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(batch_rows);
    properties.set_coerce_int96_timestamp_unit(int96_unit);
    return properties;
}

inline void add_leaf_columns(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
    if (field.is_leaf()) {
        leaves.push_back(field.column_index);
    }
    for (const auto& child : field.children) {
        add_leaf_columns(child, leaves);
    }
}

/// About how large a row is in memory. Repeated text is far smaller as stored, and a batch sized by that
/// could pass the 2 GiB that Arrow's offsets reach. Not every writer records the decoded size.
inline std::int64_t decoded_row_bytes(const parquet::RowGroupMetaData& group, const std::vector<int>& leaves) {
    const std::int64_t rows = std::max<std::int64_t>(group.num_rows(), 1);
    std::int64_t text_bytes = 0;
    for (const int leaf : leaves) {
        if (const auto sizes = group.ColumnChunk(leaf)->size_statistics()) {
            text_bytes +=
                std::clamp<std::int64_t>(sizes->unencoded_byte_array_data_bytes.value_or(0) / rows, 0, INT32_MAX);
        }
    }
    return std::max({group.total_byte_size() / rows, text_bytes, std::int64_t{1}});
}

inline BatchCursor read_row_group(const std::shared_ptr<const ParquetFile>& file, int group,
                                  const std::vector<int>& leaves, arrow::TimeUnit::type int96_unit) {
    constexpr std::int64_t batch_bytes = std::int64_t{16} << 20U;
    return file->guarded([&]() -> BatchCursor {
        const auto metadata = file->metadata().RowGroup(group);
        const std::int64_t rows = metadata->num_rows();
        const std::int64_t batch_rows = batch_bytes / decoded_row_bytes(*metadata, leaves);
        const std::shared_ptr reader =
            file->open_arrow(batch_properties(int96_unit, std::clamp<std::int64_t>(batch_rows, 1, max_batch_rows)));
        const std::shared_ptr batches = unwrap(reader->GetRecordBatchReader({group}, leaves), file->path());
        return [file, reader, batches, rows_left = rows]() mutable {
            Batch batch = file->guarded([&] { return unwrap(batches->Next(), file->path()); });
            rows_left -= batch ? batch->num_rows() : 0;
            if (!batch && rows_left != 0) {
                throw Error(ErrorKind::corrupt, file->path(),
                            "a row group does not hold the rows that the footer says");
            }
            return batch;
        };
    });
}

/// Arrow stops at a row group's own count, which no checksum covers. The file's total is a second
/// opinion, except that some writers leave it at 0.
inline void require_every_row(const ParquetFile& file) {
    auto missing = static_cast<std::uint64_t>(std::max<std::int64_t>(file.metadata().num_rows(), 0));
    for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
        missing -=
            std::min<std::uint64_t>(missing, std::max<std::int64_t>(file.metadata().RowGroup(group)->num_rows(), 0));
    }
    if (missing != 0) {
        throw Error(ErrorKind::corrupt, file.path(), "the row groups hold fewer rows than the footer says");
    }
}

/// The columns of `file` that `wanted` has by name, or all of them if it is null, in Arrow's own types.
inline BatchStream read_parquet_columns(const std::shared_ptr<const ParquetFile>& file, const arrow::Schema* wanted,
                                        std::size_t threads,
                                        arrow::TimeUnit::type int96_unit = arrow::TimeUnit::MICRO) {
    arrow::FieldVector fields;
    std::vector<int> leaves;
    file->guarded([&] {
        require_every_row(*file);
        const auto reader = file->open_arrow(batch_properties(int96_unit));
        for (const auto& column : reader->manifest().schema_fields) {
            if (wanted == nullptr || wanted->GetFieldIndex(column.field->name()) >= 0) {
                fields.push_back(column.field);
                add_leaf_columns(column, leaves);
            }
        }
    });
    const auto groups = static_cast<std::size_t>(file->metadata().num_row_groups());
    const auto open = [file, leaves, int96_unit](std::size_t group) {
        return read_row_group(file, static_cast<int>(group), leaves, int96_unit);
    };
    return {file->path(), arrow::schema(fields),
            concatenate(numbered_parts(groups, open), std::clamp<std::size_t>(groups, 1, thread_count(threads)))};
}

/// The file's columns with notes on their Parquet types, and what will stay true of its footer.
inline std::shared_ptr<arrow::Schema> noted_schema(const ParquetFile& file, arrow::TimeUnit::type int96_unit) {
    const auto reader = file.open_arrow(batch_properties(int96_unit));
    const parquet::arrow::SchemaManifest& manifest = reader->manifest();
    const auto& written = manifest.origin_schema;
    const bool is_as_written = written && written->fields().size() == manifest.schema_fields.size();
    arrow::FieldVector fields;
    for (const parquet::arrow::SchemaField& column : manifest.schema_fields) {
        fields.push_back(noted_field(column, *manifest.descr,
                                     is_as_written ? written->fields()[fields.size()]->type().get() : nullptr));
    }
    return lasting_footer(arrow::Schema(fields, file.metadata().key_value_metadata()), file.path()).schema();
}

/// All of `file`, with all that it means.
inline BatchStream read_parquet_file(const std::shared_ptr<const ParquetFile>& file, const RowOptions& options) {
    const auto unit = file->guarded([&] { return int96_unit(*file); });
    const auto schema = file->guarded([&] { return noted_schema(*file, unit); });
    const double row_bytes = static_cast<double>(file->bytes()) /
                             static_cast<double>(std::max<std::int64_t>(file->metadata().num_rows(), 1));
    return {
        file->path(), schema,
        [rows = read_parquet_columns(file, nullptr, options.threads, unit), schema, row_bytes,
         on_progress = options.on_progress] {
            const Batch batch = rows.next();
            if (batch && on_progress) {
                on_progress(static_cast<std::uint64_t>(std::ceil(row_bytes * static_cast<double>(batch->num_rows()))));
            }
            return batch ? relabelled(*batch, schema) : nullptr;
        }};
}

}  // namespace dredge::detail
