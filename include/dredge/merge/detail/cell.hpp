#pragma once

#include <dredge/codec/detail/column_view.hpp>
#include <dredge/core/error.hpp>

#include <arrow/util/decimal.h>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace dredge::detail::columnar {

/// One value of a column. Without a column, it is absent from a partial row.
struct Cell {
    const ColumnView* column = nullptr;
    std::int64_t row = 0;

    bool operator==(const Cell&) const = default;
    [[nodiscard]] bool is_null() const { return column == nullptr || column->is_null(row); }
    [[nodiscard]] Cell child(std::size_t i) const {
        return is_null() ? *this : Cell{&column->children[i], column->start + row};
    }
};

struct Decimal {
    arrow::Decimal256 unscaled;
    std::int32_t scale = 0;
};

inline Decimal read_decimal(const ColumnView& column, std::int64_t row) {
    const std::string_view bytes = column.bytes(row);
    std::array<std::uint8_t, 32> extended{};
    extended.fill((static_cast<unsigned char>(bytes.back()) & 0x80U) != 0 ? 0xFF : 0);
    std::memcpy(extended.data(), bytes.data(), bytes.size());
    return {arrow::Decimal256(extended.data()), column.scale};
}

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

[[noreturn]] inline void throw_wrong_type(const char* action) {
    throw Error(ErrorKind::invalid_argument, "", std::string("the merge rule cannot ") + action);
}

}  // namespace dredge::detail::columnar
