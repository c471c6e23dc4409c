#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/core/detail/short_text.hpp>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer_builder.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

// Builds arrays of the commonest columns straight from Parquet's column readers. Arrow's own reader
// appends text value by value, and makes a bitmap even of a column without nulls.
namespace dredge::detail {

/// Gives the next array of a column chunk, of at most so many rows, or null at its end. It throws what Parquet throws.
using ArrayCursor = std::function<std::shared_ptr<arrow::Array>(std::int64_t)>;

/// Reads a top-level column a stretch at a time, and notes which of its rows are null.
template <class Physical>
class FlatRows {
public:
    using Value = typename Physical::c_type;
    static constexpr std::int64_t stretch_rows = 2048;

    explicit FlatRows(const std::shared_ptr<parquet::ColumnReader>& reader)
        : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(reader)), levels_(stretch_rows) {}

    /// Reads up to `most` rows into `out`, in which a null is `Value{}`. Gives 0 at the end.
    std::int64_t read(std::int64_t most, Value* out) {
        std::int64_t stored = 0;
        const std::int64_t rows =
            reader_->ReadBatch(std::min(most, stretch_rows), levels_.data(), nullptr, out, &stored);
        has_nulls_ = stored != rows;
        if (has_nulls_) {
            if (stored != std::count(levels_.begin(), levels_.begin() + rows, 1)) {
                throw parquet::ParquetException("a page holds fewer values than its levels say");
            }
            for (std::int64_t row = rows - 1; row >= 0; --row) {
                out[row] = levels_[static_cast<std::size_t>(row)] == 1 ? out[--stored] : Value{};
            }
        }
        return rows;
    }

    /// Appends whether each of these rows of the last stretch has a value.
    void append_validity(std::int64_t first, std::int64_t count, arrow::TypedBufferBuilder<bool>& bits) const {
        PARQUET_THROW_NOT_OK(bits.Reserve(count));
        if (has_nulls_) {
            bits.UnsafeAppend<true>(count, [level = levels_.begin() + first]() mutable { return *level++ == 1; });
        } else {
            bits.UnsafeAppend(count, true);
        }
    }

private:
    std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
    std::vector<std::int16_t> levels_;
    bool has_nulls_ = false;
};

/// `buffers` are those after the validity bitmap. The result is null if there are no rows.
inline std::shared_ptr<arrow::Array> flat_array(const std::shared_ptr<arrow::DataType>& type,
                                                arrow::TypedBufferBuilder<bool>& validity,
                                                arrow::BufferVector buffers) {
    const std::int64_t rows = validity.length();
    const std::int64_t nulls = validity.false_count();
    PARQUET_ASSIGN_OR_THROW(const auto bits, validity.Finish());
    buffers.insert(buffers.begin(), nulls == 0 ? nullptr : bits);
    return rows == 0 ? nullptr : arrow::MakeArray(arrow::ArrayData::Make(type, rows, std::move(buffers), nulls));
}

template <class Physical>
ArrayCursor number_arrays(const std::shared_ptr<parquet::ColumnReader>& reader,
                          const std::shared_ptr<arrow::DataType>& type) {
    using Value = typename Physical::c_type;
    return [rows = FlatRows<Physical>(reader), type](std::int64_t most) mutable {
        PARQUET_ASSIGN_OR_THROW(const std::shared_ptr<arrow::Buffer> values,
                                arrow::AllocateBuffer(most * std::int64_t{sizeof(Value)}));
        arrow::TypedBufferBuilder<bool> validity;
        while (validity.length() < most) {
            const std::int64_t count =
                rows.read(most - validity.length(), values->mutable_data_as<Value>() + validity.length());
            if (count == 0) {
                break;
            }
            rows.append_validity(0, count, validity);
        }
        return flat_array(type, validity, {values});
    };
}

template <class Offset>
class TextArrays {
    using Rows = FlatRows<parquet::ByteArrayType>;

public:
    TextArrays(const std::shared_ptr<parquet::ColumnReader>& reader, std::shared_ptr<arrow::DataType> type)
        : rows_(reader), type_(std::move(type)), stretch_(Rows::stretch_rows) {}

    std::shared_ptr<arrow::Array> operator()(std::int64_t most) {
        PARQUET_ASSIGN_OR_THROW(const std::shared_ptr<arrow::Buffer> offsets,
                                arrow::AllocateBuffer((most + 1) * std::int64_t{sizeof(Offset)}));
        Offset* end = offsets->mutable_data_as<Offset>();
        *end = 0;
        arrow::BufferBuilder text;
        arrow::TypedBufferBuilder<bool> validity;
        while (validity.length() < most && refill(most - validity.length())) {
            const auto [values, bytes] =
                next_that_fit(most - validity.length(), std::numeric_limits<Offset>::max() - text.length());
            if (values.empty()) {
                break;
            }
            // The first stretch tells about how much all will need, which saves growing.
            const std::int64_t guess = std::min(bytes * most / std::ssize(values) / 8 * 9, most_guessed_bytes);
            PARQUET_THROW_NOT_OK(text.Reserve(std::max({bytes, text.length() == 0 ? guess : 0, std::int64_t{1}})));
            std::uint8_t* const start = text.mutable_data();
            Offset size = *end;
            for (const parquet::ByteArray& value : values) {
                copy_text(value.ptr, value.len, start + size);
                size = static_cast<Offset>(size + static_cast<Offset>(value.len));
                *++end = size;
            }
            text.UnsafeAdvance(bytes);
            rows_.append_validity(std::exchange(taken_, taken_ + std::ssize(values)), std::ssize(values), validity);
        }
        PARQUET_ASSIGN_OR_THROW(const auto bytes, text.Finish(false));
        return flat_array(type_, validity, {offsets, bytes});
    }

private:
    static constexpr std::int64_t most_guessed_bytes = std::int64_t{16} << 20U;

    /// The values of a stretch lie in its page, so the next is read only when all are copied.
    bool refill(std::int64_t most) {
        if (taken_ == held_) {
            held_ = rows_.read(most, stretch_.data());
            taken_ = 0;
        }
        return held_ > 0;
    }

    [[nodiscard]] std::pair<std::span<const parquet::ByteArray>, std::int64_t> next_that_fit(std::int64_t most,
                                                                                             std::int64_t room) const {
        auto values = std::span(stretch_.data() + taken_, static_cast<std::size_t>(std::min(most, held_ - taken_)));
        std::int64_t bytes = 0;
        for (const parquet::ByteArray& value : values) {
            bytes += value.len;
        }
        for (; bytes > room; values = values.first(values.size() - 1)) {
            bytes -= values.back().len;
        }
        return {values, bytes};
    }

    Rows rows_;
    std::shared_ptr<arrow::DataType> type_;
    std::vector<parquet::ByteArray> stretch_;
    std::int64_t held_ = 0;
    std::int64_t taken_ = 0;
};

/// Whether Arrow holds this top-level column, which it reads as `type`, just as Parquet stores it.
inline bool is_held_as_stored(const arrow::DataType& type, const parquet::ColumnDescriptor& column) {
    switch (column.max_repetition_level() == 0 ? column.physical_type() : parquet::Type::UNDEFINED) {
        case parquet::Type::INT32: return type.id() == arrow::Type::INT32 || type.id() == arrow::Type::DATE32;
        case parquet::Type::INT64: return type.id() == arrow::Type::INT64 || type.id() == arrow::Type::TIMESTAMP;
        case parquet::Type::FLOAT: return type.id() == arrow::Type::FLOAT;
        case parquet::Type::DOUBLE: return type.id() == arrow::Type::DOUBLE;
        case parquet::Type::BYTE_ARRAY: return arrow::is_base_binary_like(type.id());
        default: return false;
    }
}

/// The column must be `is_held_as_stored`.
inline ArrayCursor flat_arrays(const std::shared_ptr<parquet::ColumnReader>& reader,
                               const std::shared_ptr<arrow::DataType>& type) {
    switch (reader->type()) {
        case parquet::Type::INT32: return number_arrays<parquet::Int32Type>(reader, type);
        case parquet::Type::INT64: return number_arrays<parquet::Int64Type>(reader, type);
        case parquet::Type::FLOAT: return number_arrays<parquet::FloatType>(reader, type);
        case parquet::Type::DOUBLE: return number_arrays<parquet::DoubleType>(reader, type);
        default: break;
    }
    if (arrow::is_large_binary_like(type->id())) {
        return TextArrays<std::int64_t>(reader, type);
    }
    return TextArrays<std::int32_t>(reader, type);
}

}  // namespace dredge::detail
