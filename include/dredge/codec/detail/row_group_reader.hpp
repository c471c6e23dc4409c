#pragma once

#include <dredge/codec/detail/flat_reader.hpp>
#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/codec/detail/pipeline.hpp>

#include <parquet/arrow/schema.h>
#include <parquet/properties.h>
#include <parquet/size_statistics.h>

#include <algorithm>
#include <memory>
#include <optional>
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

/// The fields of a file that are to be read, and by whom.
struct ChosenColumns {
    arrow::TimeUnit::type int96_unit;
    std::shared_ptr<arrow::Schema> schema;
    std::vector<int> leaves;
    std::vector<std::optional<int>> flat_leaf;  ///< For each field, its column if `flat_arrays` can read that.
    std::vector<int> arrow_leaves;              ///< Of the other fields.

    /// Those that `wanted` has by name, or all if it is null.
    ChosenColumns(const ParquetFile& file, const arrow::Schema* wanted, arrow::TimeUnit::type unit) : int96_unit(unit) {
        arrow::FieldVector fields;
        const auto reader = file.open_arrow(batch_properties(unit));
        for (const parquet::arrow::SchemaField& column : reader->manifest().schema_fields) {
            if (wanted != nullptr && wanted->GetFieldIndex(column.field->name()) < 0) {
                continue;
            }
            fields.push_back(column.field);
            add_leaf_columns(column, leaves);
            if (column.is_leaf() &&
                is_held_as_stored(*column.field->type(), *file.metadata().schema()->Column(column.column_index))) {
                flat_leaf.emplace_back(column.column_index);
            } else {
                flat_leaf.emplace_back();
                add_leaf_columns(column, arrow_leaves);
            }
        }
        schema = arrow::schema(fields);
    }
};

/// The batches of one row group. Use it inside the file's `guarded`.
class RowGroupReader {
public:
    /// `file` and `columns` must outlive it.
    RowGroupReader(const ParquetFile& file, const ChosenColumns& columns, int group)
        : file_(file), columns_(columns), cursors_(columns.flat_leaf.size()), unsent_(columns.flat_leaf.size()) {
        const auto metadata = file.metadata().RowGroup(group);
        rows_left_ = metadata->num_rows();
        batch_rows_ = std::clamp<std::int64_t>(file.batch_bytes() / decoded_row_bytes(*metadata, columns.leaves), 1,
                                               max_batch_rows);
        if (rows_left_ == 0) {
            return;
        }
        reader_ = file.open_arrow(batch_properties(columns.int96_unit, batch_rows_));
        chunks_ = reader_->parquet_reader()->RowGroup(group);
        for (std::size_t i = 0; i < cursors_.size(); ++i) {
            if (const auto leaf = columns.flat_leaf[i]) {
                cursors_[i] = flat_arrays(file.open_flat(*chunks_, *leaf), columns.schema->fields()[i]->type());
            }
        }
        if (!columns.arrow_leaves.empty()) {
            others_ = unwrap(reader_->GetRecordBatchReader({group}, columns.arrow_leaves), file.path());
        }
    }

    /// Null at the end. Text may end an array early, so a batch has the rows that every column has ready.
    Batch next() {
        if (rows_left_ == 0) {
            return nullptr;
        }
        std::int64_t rows = std::min(batch_rows_, rows_left_);
        refill(rows);
        for (const auto& array : unsent_) {
            rows = std::min(rows, array ? array->length() : 0);
        }
        if (rows <= 0) {
            throw Error(ErrorKind::corrupt, file_.path(), "a row group does not hold the rows that the footer says");
        }
        arrow::ArrayVector sent;
        for (auto& array : unsent_) {
            const bool is_whole = array->length() == rows;
            sent.push_back(is_whole ? array : array->Slice(0, rows));
            array = is_whole ? nullptr : array->Slice(rows);
        }
        rows_left_ -= rows;
        return arrow::RecordBatch::Make(columns_.schema, rows, std::move(sent));
    }

private:
    void refill(std::int64_t rows) {
        Batch batch;
        for (std::size_t i = 0, other = 0; i < unsent_.size() && rows > 0; ++i) {
            if (unsent_[i]) {
                continue;
            }
            if (cursors_[i]) {
                unsent_[i] = cursors_[i](rows);
                continue;
            }
            batch = other == 0 ? unwrap(others_->Next(), file_.path()) : batch;
            unsent_[i] = batch ? batch->columns().at(other) : nullptr;
            ++other;
        }
    }

    const ParquetFile& file_;
    const ChosenColumns& columns_;
    std::unique_ptr<parquet::arrow::FileReader> reader_;
    std::shared_ptr<parquet::RowGroupReader> chunks_;
    std::vector<ArrayCursor> cursors_;  ///< Empty for a field that `others_` reads.
    std::unique_ptr<arrow::RecordBatchReader> others_;
    arrow::ArrayVector unsent_;
    std::int64_t batch_rows_ = 0;
    std::int64_t rows_left_ = 0;
};

}  // namespace dredge::detail
