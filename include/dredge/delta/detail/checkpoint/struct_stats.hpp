#pragma once

#include <dredge/codec/detail/parquet_file.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/actions/parquet_actions.hpp>
#include <dredge/delta/detail/checkpoint/table_schema.hpp>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <cmath>
#include <memory>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// Some checkpoints hold statistics only as the struct `add.stats_parsed`. This gives them back
/// their JSON form, which every reader understands.
class StructStats {
public:
    StructStats(const ParquetFile& file, int row_group, const std::vector<TableColumn>& columns)
        : file_(&file), row_group_(row_group), columns_(&columns) {
        const parquet::SchemaDescriptor& schema = *file.metadata().schema();
        for (int i = 0; i < schema.num_columns(); ++i) {
            if (schema.Column(i)->path()->ToDotString().starts_with("add.stats_parsed.")) {
                indices_.push_back(i);
            }
        }
    }

    /// Fills the gaps in `stats`, which holds the rows that `keep` flags of the chunk at `first_row`.
    void fill(LeafValues& stats, const LeafValues& paths, std::size_t first_row, std::span<const char> keep) {
        if (indices_.empty() || stats.texts.size() == paths.texts.size()) {
            return;
        }
        const auto parsed = chunk_at(first_row, keep.size());
        const std::int16_t level = leaf_named("add.stats").value_level();
        std::vector<std::string_view> texts;
        auto existing = stats.texts.begin();
        for (std::size_t row = 0, slot = 0; row < keep.size(); slot += keep[row++] != 0 ? 1 : 0) {
            if (keep[row] == 0 || paths.definition[slot] == 0) {
                continue;
            }
            if (stats.definition[slot] == level) {
                texts.push_back(*existing++);
                continue;
            }
            std::vector<std::string> path;
            const std::string json = render(*parsed, static_cast<std::int64_t>(row), path);
            if (!json.empty()) {
                texts.push_back(stats.arena.keep(json));
                stats.definition[slot] = level;
            }
        }
        stats.texts = std::move(texts);
    }

    /// Of one row; empty if it has none. Rows must be asked for in order.
    [[nodiscard]] std::string json_of(std::size_t row) {
        const std::size_t first = row - (row % rows_per_chunk);
        if (first >= next_row_) {
            const auto rows = static_cast<std::size_t>(file_->metadata().RowGroup(row_group_)->num_rows());
            chunk_ = chunk_at(first, std::min(rows_per_chunk, rows - first));
        }
        std::vector<std::string> path;
        return render(*chunk_, static_cast<std::int64_t>(row - first), path);
    }

private:
    std::shared_ptr<arrow::Array> chunk_at(std::size_t first_row, std::size_t rows) {
        if (!reader_) {
            parquet::ArrowReaderProperties properties;
            properties.set_batch_size(rows_per_chunk);
            properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
            reader_ = file_->open_arrow(properties);
            batches_ = unwrap(reader_->GetRecordBatchReader({row_group_}, indices_), file_->path());
        }
        std::shared_ptr<arrow::RecordBatch> batch;
        for (; next_row_ <= first_row; next_row_ += rows_per_chunk) {
            batch = unwrap(batches_->Next(), file_->path());
        }
        if (!batch || std::cmp_not_equal(batch->num_rows(), rows)) {
            throw Error(ErrorKind::corrupt, file_->path(), "add.stats_parsed has the wrong number of rows");
        }
        return static_cast<const arrow::StructArray&>(*batch->column(0)).field(0);
    }

    /// Empty for a null, and for a value that JSON cannot hold.
    std::string render(const arrow::Array& array, std::int64_t row, std::vector<std::string>& path) const {
        if (array.IsNull(row)) {
            return {};
        }
        if (array.type_id() != arrow::Type::STRUCT) {
            return render_value(array, row, path);
        }
        std::string json;
        for (int i = 0; i < array.num_fields(); ++i) {
            path.push_back(array.type()->field(i)->name());
            const std::string value = render(*static_cast<const arrow::StructArray&>(array).field(i), row, path);
            if (!value.empty()) {
                json += (json.empty() ? "{" : ",") + json_string(path.back()) + ":" + value;
            }
            path.pop_back();
        }
        return json.empty() ? json : json + "}";
    }

    template <class Array>
    static auto value_of(const arrow::Array& array, std::int64_t row) {
        return static_cast<const Array&>(array).GetView(row);
    }

    static std::string json_string(std::string_view text) {
        return simdjson::validate_utf8(text) ? nlohmann::json(text).dump() : "";
    }

    static std::string json_number(double value) { return std::isfinite(value) ? nlohmann::json(value).dump() : ""; }

    [[nodiscard]] std::string render_value(const arrow::Array& array, std::int64_t row,
                                           std::span<const std::string> path) const {
        switch (array.type_id()) {
            case arrow::Type::BOOL: return value_of<arrow::BooleanArray>(array, row) ? "true" : "false";
            case arrow::Type::INT8: return std::to_string(value_of<arrow::Int8Array>(array, row));
            case arrow::Type::INT16: return std::to_string(value_of<arrow::Int16Array>(array, row));
            case arrow::Type::INT32: return std::to_string(value_of<arrow::Int32Array>(array, row));
            case arrow::Type::INT64: return std::to_string(value_of<arrow::Int64Array>(array, row));
            case arrow::Type::FLOAT: return json_number(value_of<arrow::FloatArray>(array, row));
            case arrow::Type::DOUBLE: return json_number(value_of<arrow::DoubleArray>(array, row));
            case arrow::Type::STRING: return json_string(value_of<arrow::StringArray>(array, row));
            case arrow::Type::LARGE_STRING: return json_string(value_of<arrow::LargeStringArray>(array, row));
            case arrow::Type::DECIMAL128: return static_cast<const arrow::Decimal128Array&>(array).FormatValue(row);
            case arrow::Type::DATE32:
                return render_time(Time{std::chrono::days{value_of<arrow::Date32Array>(array, row)}}, 10);
            case arrow::Type::TIMESTAMP:
                return render_timestamp(static_cast<const arrow::TimestampArray&>(array), row, path);
            default: return {};
        }
    }

    /// The first `length` characters of the ISO form, which has room for the years 1 to 9998.
    static std::string render_time(Time time, std::size_t length) {
        const std::string text = format_time(time);
        return text.starts_with("0000") || text.starts_with("9999") ? "" : json_string(text.substr(0, length));
    }

    /// Delta's statistics are cut down to milliseconds. Only the table's schema knows of a zone.
    [[nodiscard]] std::string render_timestamp(const arrow::TimestampArray& array, std::int64_t row,
                                               std::span<const std::string> path) const {
        const auto column = std::ranges::find_if(
            *columns_, [&](const TableColumn& each) { return std::ranges::equal(each.path, path.subspan(1)); });
        const auto unit = static_cast<const arrow::TimestampType&>(*array.type()).unit();
        if (column == columns_->end() || (unit != arrow::TimeUnit::MILLI && unit != arrow::TimeUnit::MICRO)) {
            return {};
        }
        const std::int64_t ticks = array.Value(row);
        const Duration since_epoch = unit == arrow::TimeUnit::MILLI
                                         ? Duration{ticks}
                                         : std::chrono::floor<Duration>(std::chrono::microseconds{ticks});
        return render_time(Time{since_epoch}, column->type == "timestamp" ? 24 : 23);
    }

    const ParquetFile* file_;
    int row_group_;
    const std::vector<TableColumn>* columns_;
    std::vector<int> indices_;
    std::unique_ptr<parquet::arrow::FileReader> reader_;
    std::unique_ptr<arrow::RecordBatchReader> batches_;
    std::size_t next_row_ = 0;
    std::shared_ptr<arrow::Array> chunk_;
};

}  // namespace dredge::delta::detail
