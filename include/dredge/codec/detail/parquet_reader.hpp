#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/meaning/int96.hpp>
#include <dredge/codec/detail/meaning/parquet_types.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/codec/detail/row_group_reader.hpp>
#include <dredge/codec/row_options.hpp>

#include <parquet/arrow/schema.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

namespace dredge::detail {

/// Arrow stops at a row group's own count, which no checksum covers. The file's total is a second
/// opinion, except that some writers leave it at 0.
inline void require_every_row(const ParquetFile& file) {
    auto missing = static_cast<std::uint64_t>(std::max<std::int64_t>(file.metadata().num_rows(), 0));
    for (int group = 0; group < file.metadata().num_row_groups(); ++group) {
        missing -= std::min<std::uint64_t>(missing, static_cast<std::uint64_t>(std::max<std::int64_t>(
                                                        file.metadata().RowGroup(group)->num_rows(), 0)));
    }
    if (missing != 0) {
        throw Error(ErrorKind::corrupt, file.path(), "the row groups hold fewer rows than the footer says");
    }
}

/// The columns of `file` that `wanted` has by name, or all of them if it is null, in Arrow's own types.
inline BatchStream read_parquet_columns(const std::shared_ptr<const ParquetFile>& file, const arrow::Schema* wanted,
                                        std::size_t threads,
                                        arrow::TimeUnit::type int96_unit = arrow::TimeUnit::MICRO) {
    const auto columns = file->guarded([&] {
        require_every_row(*file);
        return std::make_shared<const ChosenColumns>(*file, wanted, int96_unit);
    });
    const auto groups = static_cast<std::size_t>(file->metadata().num_row_groups());
    const auto open = [file, columns](std::size_t group) -> BatchCursor {
        const auto reader =
            file->guarded([&] { return std::make_shared<RowGroupReader>(*file, *columns, static_cast<int>(group)); });
        return [file, columns, reader] { return file->guarded([&] { return reader->next(); }); };
    };
    return {file->path(), columns->schema,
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
