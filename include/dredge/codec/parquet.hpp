#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/column_view.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>

#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>
#include <parquet/size_statistics.h>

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
                                  const std::vector<int>& leaves) {
    constexpr std::int64_t batch_bytes = std::int64_t{16} << 20U;
    return file->guarded([&]() -> BatchCursor {
        const auto metadata = file->metadata().RowGroup(group);
        const std::int64_t rows = metadata->num_rows();
        const std::int64_t batch_rows = batch_bytes / decoded_row_bytes(*metadata, leaves);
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

/// The columns of `file` that `wanted` has by name, or all of them if it is null.
inline BatchStream read_parquet_columns(const std::shared_ptr<const ParquetFile>& file, const arrow::Schema* wanted,
                                        std::size_t threads) {
    arrow::FieldVector fields;
    std::vector<int> leaves;
    file->guarded([&] {
        require_every_row(*file);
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

/// `type`, changed where Arrow would write `data` and then fail to read it. It cannot read a fixed-size
/// list that is null or lies in a null struct, and a row group's dictionary can outgrow a narrow index.
inline std::shared_ptr<arrow::DataType> readable_type(const std::shared_ptr<arrow::DataType>& type,
                                                      const arrow::ArrayData& data, bool is_under_null = false) {
    if (type->id() == arrow::Type::DICTIONARY) {
        const auto& coded = static_cast<const arrow::DictionaryType&>(*type);
        return coded.bit_width() < 32 ? arrow::dictionary(arrow::int32(), coded.value_type(), coded.ordered()) : type;
    }
    const auto storage = storage_type(type);
    arrow::FieldVector fields = storage->fields();
    if (fields.empty()) {
        return type;
    }
    const bool has_nulls = is_under_null || data.GetNullCount() > 0;
    const bool hides_fields = has_nulls && storage->id() == arrow::Type::STRUCT;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        fields[i] = fields[i]->WithType(readable_type(fields[i]->type(), *data.child_data[i], hides_fields));
    }
    const bool loses_size = has_nulls && storage->id() == arrow::Type::FIXED_SIZE_LIST;
    const auto readable = loses_size ? arrow::list(fields[0]) : with_fields(storage, fields);
    return readable->Equals(storage) ? type : readable;
}

/// The Arrow schema that a Parquet file's footer is to hold. It is known only after the last batch.
class StoredSchema {
public:
    explicit StoredSchema(const BatchStream& batches)
        : name_(batches.name()), declared_(batches.schema()), fields_(declared_->fields()) {}

    /// Throws if `batch` has other columns than its stream, which Arrow's writer does not check.
    void admit(const arrow::RecordBatch& batch) {
        const auto is_alike = [](const auto& left, const auto& right) {
            return left->name() == right->name() && left->type()->Equals(right->type());
        };
        if (!std::ranges::equal(batch.schema()->fields(), declared_->fields(), is_alike)) {
            throw Error(ErrorKind::invalid_argument, name_, "a batch does not have the columns of its stream");
        }
        for (std::size_t i = 0; i < fields_.size(); ++i) {
            fields_[i] = fields_[i]->WithType(readable_type(fields_[i]->type(), *batch.column_data()[i]));
        }
    }

    void store(parquet::arrow::FileWriter& writer, std::string_view path) const {
        const arrow::Schema schema(fields_, declared_->metadata());
        if (!schema.Equals(*declared_)) {
            const auto bytes = unwrap(arrow::ipc::SerializeSchema(schema), path, ErrorKind::unsupported);
            const std::string text = arrow::util::base64_encode(bytes->ToString());
            check(writer.AddKeyValueMetadata(arrow::key_value_metadata({"ARROW:schema"}, {text})), path, ErrorKind::io);
        }
    }

private:
    std::string name_;
    std::shared_ptr<arrow::Schema> declared_;
    arrow::FieldVector fields_;
};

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

    // `batches` is read outside it, so that what a policy throws is not blamed on this file.
    const auto guarded = [&](auto action) { return output->fault().explain(path, action); };
    const auto writer = guarded([&] {
        return detail::unwrap(parquet::arrow::FileWriter::Open(*batches.schema(), arrow::default_memory_pool(), output,
                                                               detail::parquet_writer_properties(), columns.build()),
                              path, ErrorKind::unsupported);
    });
    detail::StoredSchema stored(batches);
    std::uint64_t rows = 0;
    std::uint64_t buffered = 0;
    while (const auto batch = batches.next()) {
        stored.admit(*batch);
        guarded([&] {
            if (buffered >= row_group_bytes) {
                detail::check(writer->NewBufferedRowGroup(), path, ErrorKind::io);
                buffered = 0;
            }
            detail::check(writer->WriteRecordBatch(*batch), path, ErrorKind::io);
        });
        buffered += detail::bytes_of(*batch);
        rows += static_cast<std::uint64_t>(batch->num_rows());
    }
    guarded([&] {
        stored.store(*writer, path);
        detail::check(writer->Close(), path, ErrorKind::io);
    });
    output->commit();
    return rows;
}

}  // namespace dredge
