#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>

#include <arrow/util/thread_pool.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace dredge {
namespace detail {

inline parquet::ArrowReaderProperties batch_properties(std::int64_t batch_rows = max_batch_rows) {
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(batch_rows);
    // As nanoseconds, the common 9999-12-31 would wrap round.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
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

inline BatchCursor read_row_group(const std::shared_ptr<const ParquetFile>& file, int group,
                                  const std::vector<int>& leaves) {
    constexpr std::int64_t batch_bytes = std::int64_t{16} << 20U;
    return file->guarded([&]() -> BatchCursor {
        const auto metadata = file->metadata().RowGroup(group);
        const std::int64_t rows = metadata->num_rows();
        const std::int64_t row_bytes = metadata->total_byte_size() / std::max<std::int64_t>(rows, 1);
        const std::int64_t batch_rows = batch_bytes / std::max<std::int64_t>(row_bytes, 1);
        const std::shared_ptr reader =
            file->open_arrow(batch_properties(std::clamp<std::int64_t>(batch_rows, 1, max_batch_rows)));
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

/// The columns of `file` that `wanted` has by name, or all of them if it is null.
inline BatchStream read_parquet_columns(const std::shared_ptr<const ParquetFile>& file, const arrow::Schema* wanted,
                                        std::size_t threads) {
    arrow::FieldVector fields;
    std::vector<int> leaves;
    file->guarded([&] {
        const auto reader = file->open_arrow(batch_properties());
        for (const auto& column : reader->manifest().schema_fields) {
            if (wanted == nullptr || wanted->GetFieldIndex(column.field->name()) >= 0) {
                fields.push_back(column.field);
                add_leaf_columns(column, leaves);
            }
        }
    });
    const auto groups = static_cast<std::size_t>(file->metadata().num_row_groups());
    const auto open = [file, leaves](std::size_t group) {
        return read_row_group(file, static_cast<int>(group), leaves);
    };
    return {file->path(), arrow::schema(fields),
            concatenate(numbered_parts(groups, open), std::clamp<std::size_t>(groups, 1, thread_count(threads)))};
}

inline std::shared_ptr<parquet::WriterProperties> parquet_writer_properties() {
    return parquet::WriterProperties::Builder()
        .compression(parquet::Compression::SNAPPY)
        ->enable_page_checksum()
        // A column with few repeats gives up on its dictionary at this size. Sooner is faster.
        ->dictionary_pagesize_limit(std::int64_t{256} << 10U)
        ->build();
}

}  // namespace detail

/// Reads the footer now, and the row groups in parallel as batches are asked for.
template <FileSystem Fs>
[[nodiscard]] BatchStream read_parquet(const Fs& fs, std::string_view path, std::size_t threads = 0) {
    const auto info = fs.stat(path);
    if (!info) {
        throw Error(ErrorKind::not_found, path, "there is no such file");
    }
    return detail::read_parquet_columns(std::make_shared<detail::ParquetFile>(fs, path, info->bytes), nullptr, threads);
}

/// Writes `batches` with Snappy and page checksums, and returns the number of rows. The file is
/// published atomically, so after a failure whatever was at `path` is still there.
template <FileSystem Fs>
std::uint64_t write_parquet(const Fs& fs, std::string_view path, const BatchStream& batches, std::size_t threads = 0) {
    // A row group is buffered whole. A small one lets the next reuse its memory instead of faulting in more.
    constexpr std::uint64_t row_group_bytes = std::uint64_t{32} << 20U;
    using Output = detail::ArrowOutput<decltype(fs.create(path, WriteMode::replace))>;
    const auto output = std::make_shared<Output>(fs.create(path, WriteMode::replace));
    const auto pool = detail::unwrap(arrow::internal::ThreadPool::Make(static_cast<int>(detail::thread_count(threads))),
                                     path, ErrorKind::io);
    parquet::ArrowWriterProperties::Builder columns;
    columns.store_schema()->set_use_threads(detail::thread_count(threads) > 1)->set_executor(pool.get());

    std::uint64_t rows = 0;
    output->fault().explain(path, [&] {
        const auto writer =
            detail::unwrap(parquet::arrow::FileWriter::Open(*batches.schema(), arrow::default_memory_pool(), output,
                                                            detail::parquet_writer_properties(), columns.build()),
                           path, ErrorKind::unsupported);
        std::uint64_t buffered = 0;
        while (const auto batch = batches.next()) {
            if (buffered >= row_group_bytes) {
                detail::check(writer->NewBufferedRowGroup(), path, ErrorKind::io);
                buffered = 0;
            }
            detail::check(writer->WriteRecordBatch(*batch), path, ErrorKind::io);
            buffered += detail::bytes_of(*batch);
            rows += static_cast<std::uint64_t>(batch->num_rows());
        }
        detail::check(writer->Close(), path, ErrorKind::io);
    });
    output->commit();
    return rows;
}

}  // namespace dredge
