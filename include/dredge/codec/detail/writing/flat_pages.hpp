#pragma once

#include <dredge/codec/detail/column_view.hpp>

#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <parquet/exception.h>
#include <parquet/types.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

// Cuts a flat column into pages, and finds the values that each stores.
namespace dredge::detail {

/// Small enough for a page index to skip by, and to stay in cache while they are encoded.
inline constexpr std::int64_t max_page_rows = 16384;
inline constexpr std::int64_t max_page_text_bytes = std::int64_t{1} << 20U;

inline std::int64_t text_bytes_in(const ColumnView& column, std::int64_t first, std::int64_t end) {
    return column.kind == ColumnView::Kind::bytes && first < end ? column.offset(end) - column.offset(first) : 0;
}

/// `column`, with runs of small arrays joined.
inline arrow::ArrayVector coalesced(const arrow::ChunkedArray& column) {
    arrow::ArrayVector arrays;
    arrow::ArrayVector small;
    std::int64_t rows = 0;
    std::int64_t text_bytes = 0;
    const auto flush = [&] {
        if (!small.empty()) {
            PARQUET_ASSIGN_OR_THROW(arrays.emplace_back(),
                                    small.size() == 1 ? small.front() : arrow::Concatenate(small));
        }
        small.clear();
        rows = text_bytes = 0;
    };
    for (const auto& array : column.chunks()) {
        const std::int64_t more_text = text_bytes_in(ColumnView(array->data()), 0, array->length());
        if (rows + array->length() > max_page_rows || text_bytes + more_text > max_page_text_bytes) {
            flush();
        }
        small.push_back(array);
        rows += array->length();
        text_bytes += more_text;
    }
    flush();
    return arrays;
}

inline arrow::ArrayDataVector pages_of(const arrow::ChunkedArray& column) {
    arrow::ArrayDataVector pages;
    for (const auto& array : coalesced(column)) {
        const ColumnView view(array->data());
        for (std::int64_t first = 0; first < array->length();) {
            std::int64_t rows = std::min(max_page_rows, array->length() - first);
            while (rows > 1 && text_bytes_in(view, first, first + rows) > max_page_text_bytes) {
                rows /= 2;
            }
            pages.push_back(array->data()->Slice(first, rows));
            first += rows;
        }
    }
    return pages;
}

/// The values of `page` that are not null. They lie in `page` itself, or else in `room`.
template <class Value>
std::span<const Value> stored_values(const std::shared_ptr<arrow::ArrayData>& page, std::vector<Value>& room) {
    const ColumnView column(page);
    if constexpr (std::is_arithmetic_v<Value>) {
        if (column.validity == nullptr) {
            return {page->GetValues<Value>(1), static_cast<std::size_t>(page->length)};
        }
    }
    room.resize(static_cast<std::size_t>(page->length));
    Value* out = room.data();
    const auto gather = [&](const auto& value_at) {
        for (std::int64_t row = 0, rows = page->length; row < rows; ++row) {
            *out = value_at(row);
            out += column.validity == nullptr || !column.is_null(row) ? 1 : 0;
        }
    };
    if constexpr (std::is_arithmetic_v<Value>) {
        gather([numbers = page->GetValues<Value>(1)](std::int64_t row) { return numbers[row]; });
    } else {
        // Parquet takes a bound without an address for none, and a page of empty texts may have none.
        const std::uint8_t* const text =
            column.values != nullptr ? column.values : reinterpret_cast<const std::uint8_t*>("");
        const auto gather_text = [&](const auto* offsets) {
            gather([&](std::int64_t row) {
                return Value(static_cast<std::uint32_t>(offsets[row + 1] - offsets[row]), text + offsets[row]);
            });
        };
        if (column.width == sizeof(std::int32_t)) {
            gather_text(page->GetValues<std::int32_t>(1));
        } else {
            gather_text(page->GetValues<std::int64_t>(1));
        }
    }
    return {room.data(), out};
}

}  // namespace dredge::detail
