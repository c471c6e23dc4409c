#pragma once

#include <dredge/core/detail/hash.hpp>
#include <dredge/merge/arrow_value.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail::columnar {

/// Appends bytes that are the same exactly when two values of one type are.
inline void encode_key(std::string& out, Cell cell) {
    using Kind = ColumnView::Kind;
    const auto append = [&](auto number) { out.append(reinterpret_cast<const char*>(&number), sizeof number); };
    out += cell.is_null() ? '\0' : '\1';
    switch (cell.is_null() ? Kind::null : cell.column->kind) {
        case Kind::null: break;
        case Kind::boolean: append(cell.column->boolean(cell.row)); break;
        case Kind::floating: {
            const double value = cell.column->floating(cell.row);
            append(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);  // -0 becomes 0.
            break;
        }
        case Kind::structure:
            for (std::size_t i = 0; i < cell.column->children.size(); ++i) {
                encode_key(out, cell.child(i));
            }
            break;
        case Kind::list:
            append(cell.column->offset(cell.row + 1) - cell.column->offset(cell.row));
            for (auto item = cell.column->offset(cell.row); item < cell.column->offset(cell.row + 1); ++item) {
                encode_key(out, {cell.column->children.data(), item});
            }
            break;
        case Kind::other: throw_wrong_type("use a column of this type as a key");
        case Kind::bytes: append(cell.column->bytes(cell.row).size()); [[fallthrough]];
        default: out += cell.column->bytes(cell.row);
    }
}

/// The keys of one batch, none of them null. A lone integer or text column is used where it lies.
class Keys {
public:
    Keys() = default;
    Keys(const Keys&) = delete;
    Keys& operator=(const Keys&) = delete;
    ~Keys() = default;

    /// `parts` are the key's cells in row 0. `is_column` says that the key is one whole column.
    void assign(std::span<const Cell> parts, std::int64_t rows, bool is_column) {
        using Kind = ColumnView::Kind;
        const Kind kind = is_column ? parts[0].column->kind : Kind::other;
        hashes_.resize(static_cast<std::size_t>(rows));
        if (kind == Kind::signed_integer || kind == Kind::unsigned_integer) {
            const ColumnView column = *parts[0].column;
            for (std::int64_t row = 0; row < rows; ++row) {
                hashes_[static_cast<std::size_t>(row)] =
                    hash_integer(static_cast<std::uint64_t>(column.signed_integer(row)));
            }
            return;
        }
        bytes_ = kind == Kind::bytes || kind == Kind::fixed_bytes ? *parts[0].column : encode(parts, rows);
        const ColumnView column = bytes_;  // The compiler knows that no store changes a local.
        for (std::int64_t row = 0; row < rows; ++row) {
            hashes_[static_cast<std::size_t>(row)] = hash_bytes(column.bytes(row));
        }
    }

    [[nodiscard]] std::span<const std::uint64_t> hashes() const { return hashes_; }
    /// Whether equal hashes prove keys equal. If not, `bytes` must be compared.
    [[nodiscard]] bool is_exact() const { return bytes_.kind == ColumnView::Kind::null; }
    [[nodiscard]] const ColumnView& bytes() const { return bytes_; }

private:
    ColumnView encode(std::span<const Cell> parts, std::int64_t rows) {
        offsets_.reserve(static_cast<std::size_t>(rows) + 1);
        offsets_.push_back(0);
        for (std::int64_t row = 0; row < rows; ++row) {
            for (const Cell part : parts) {
                encode_key(encoded_, {part.column, part.row + row});
            }
            offsets_.push_back(std::ssize(encoded_));
        }
        ColumnView view;
        view.kind = ColumnView::Kind::bytes;
        view.width = sizeof(std::int64_t);
        view.values = reinterpret_cast<const std::uint8_t*>(encoded_.data());
        view.offsets = reinterpret_cast<const std::uint8_t*>(offsets_.data());
        return view;
    }

    std::vector<std::uint64_t> hashes_;
    ColumnView bytes_;
    std::string encoded_;
    std::vector<std::int64_t> offsets_;
};

}  // namespace dredge::detail::columnar
