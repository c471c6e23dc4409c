#pragma once

#include <dredge/merge/arrow_value.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail::columnar {

/// MurmurHash3's finaliser. It is a bijection, so integers with equal hashes are equal.
constexpr std::uint64_t hash_integer(std::uint64_t value) {
    value = (value ^ (value >> 33U)) * 0xFF51AFD7ED558CCDU;
    value = (value ^ (value >> 33U)) * 0xC4CEB9FE1A85EC53U;
    return value ^ (value >> 33U);
}

/// Folds 16 bytes at a time through a wide multiplication. Keys are short, so it pays to inline.
inline std::uint64_t hash_bytes(std::string_view bytes) {
    __extension__ using Wide = unsigned __int128;
    std::uint64_t state = 0x9E3779B97F4A7C15U * (bytes.size() + 1);
    const auto absorb = [&](std::uint64_t low, std::uint64_t high) {
        const Wide product = static_cast<Wide>(low ^ 0xA0761D6478BD642FU) * (high ^ state);
        state = static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
    };
    const auto load = [&](std::size_t at, std::size_t size) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + at, size);
        return word;
    };
    const std::size_t size = bytes.size();
    if (size >= 16) {
        for (std::size_t at = 0; at + 16 < size; at += 16) {
            absorb(load(at, 8), load(at + 8, 8));
        }
        absorb(load(size - 16, 8), load(size - 8, 8));
    } else if (size >= 8) {
        absorb(load(0, 8), load(size - 8, 8));
    } else if (size >= 4) {
        absorb(load(0, 4), load(size - 4, 4));
    } else if (size > 0) {
        absorb(load(0, 1) | (load(size / 2, 1) << 8U), load(size - 1, 1));
    }
    return hash_integer(state);
}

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
                hashes_[row] = hash_integer(static_cast<std::uint64_t>(column.signed_integer(row)));
            }
            return;
        }
        bytes_ = kind == Kind::bytes || kind == Kind::fixed_bytes ? *parts[0].column : encode(parts, rows);
        const ColumnView column = bytes_;  // The compiler knows that no store changes a local.
        for (std::int64_t row = 0; row < rows; ++row) {
            hashes_[row] = hash_bytes(column.bytes(row));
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
