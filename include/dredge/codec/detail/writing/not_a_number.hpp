#pragma once

#include <dredge/codec/detail/column_view.hpp>

#include <arrow/array/array_base.h>
#include <arrow/chunked_array.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>

// Parquet's bounds leave NaN out, while Spark and DuckDB rank it highest and skip by bounds. So a chunk
// that holds a NaN gets none.
namespace dredge::detail {

/// It may also count one that lies under a null, or outside a slice of a list.
inline bool has_nan(const std::shared_ptr<arrow::ArrayData>& data) {
    const auto any_nan = [&](const auto* numbers) {
        return std::ranges::any_of(std::span(numbers, static_cast<std::size_t>(data->length)),
                                   [](auto number) { return std::isnan(number); });
    };
    switch (storage_type(data->type)->id()) {
        case arrow::Type::FLOAT: return any_nan(data->GetValues<float>(1));
        case arrow::Type::DOUBLE: return any_nan(data->GetValues<double>(1));
        case arrow::Type::HALF_FLOAT:
            return std::ranges::any_of(
                std::span(data->GetValues<std::uint16_t>(1), static_cast<std::size_t>(data->length)),
                [](std::uint16_t bits) { return arrow::util::Float16::FromBits(bits).is_nan(); });
        case arrow::Type::DICTIONARY: return has_nan(data->dictionary);
        default: return std::ranges::any_of(data->child_data, [](const auto& child) { return has_nan(child); });
    }
}

inline bool has_nan(const arrow::ChunkedArray& values) {
    return std::ranges::any_of(values.chunks(), [](const auto& array) { return has_nan(array->data()); });
}

}  // namespace dredge::detail
