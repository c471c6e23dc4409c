#pragma once

#include <dredge/core/detail/hash.hpp>
#include <dredge/core/detail/short_text.hpp>

#include <parquet/types.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

namespace dredge::detail {

inline std::string_view text_of(const parquet::ByteArray& value) {
    return {reinterpret_cast<const char*>(value.ptr), value.len};
}

/// Numbers the distinct values of a column chunk, while they are few. Text is viewed, not copied.
template <class Value>
class ChunkDictionary {
public:
    /// `count` is how many values there will be.
    explicit ChunkDictionary(std::size_t count)
        : most_entries_(std::min(count / 2, max_entries)), slots_(std::bit_ceil((4 * most_entries_) + 2)) {}

    /// Gives false, and is then of no more use, if the values are too many or too large to be worth it.
    bool add(std::span<const Value> values) {
        const int shift = std::countl_zero(slots_.size()) + 1;
        const std::size_t start = indices_.size();
        indices_.resize(start + values.size());
        std::uint16_t* index = indices_.data() + start;
        for (const Value& value : values) {
            std::size_t slot = hash_of(value) >> shift;
            while (slots_[slot] != 0 && !is_same(entries_[slots_[slot] - 1], value)) {
                slot = (slot + 1) & (slots_.size() - 1);
            }
            if (slots_[slot] == 0) [[unlikely]] {
                bytes_ += plain_bytes({&value, 1});
                if (entries_.size() == most_entries_ || bytes_ > max_bytes) {
                    return false;
                }
                entries_.push_back(value);
                slots_[slot] = static_cast<std::uint16_t>(entries_.size());
            }
            *index++ = static_cast<std::uint16_t>(slots_[slot] - 1);
        }
        return true;
    }

    [[nodiscard]] std::span<const Value> entries() const { return entries_; }
    /// One for each value that was added.
    [[nodiscard]] std::span<const std::uint16_t> indices() const { return indices_; }
    /// The entries that `indices` use, each once.
    [[nodiscard]] std::vector<Value> entries_among(std::span<const std::uint16_t> indices) const {
        std::vector<std::uint8_t> is_used(entries_.size());
        for (const std::uint16_t index : indices) {
            is_used[index] = 1;
        }
        std::vector<Value> used;
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            if (is_used[i] != 0) {
                used.push_back(entries_[i]);
            }
        }
        return used;
    }

    [[nodiscard]] unsigned index_width() const {
        return std::max(1U, static_cast<unsigned>(std::bit_width(entries_.size() - 1)));
    }

    /// The size of `values` in the plain encoding.
    static std::size_t plain_bytes(std::span<const Value> values) {
        if constexpr (std::is_arithmetic_v<Value>) {
            return values.size_bytes();
        } else {
            std::size_t bytes = 0;
            for (const Value& text : values) {
                bytes += sizeof text.len + text.len;
            }
            return bytes;
        }
    }

private:
    static constexpr std::size_t max_entries = 32767;
    static constexpr std::size_t max_bytes = std::size_t{256} << 10U;
    static constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15U;

    /// Numbers go by their bits, so that 0 and -0 stay two, and a NaN keeps its payload.
    using Bits = std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>;

    static std::uint64_t hash_of(const Value& value) {
        if constexpr (std::is_arithmetic_v<Value>) {
            return std::bit_cast<Bits>(value) * golden_ratio;
        } else {
            return hash_bytes(text_of(value));
        }
    }

    static bool is_same(const Value& left, const Value& right) {
        if constexpr (std::is_arithmetic_v<Value>) {
            return std::bit_cast<Bits>(left) == std::bit_cast<Bits>(right);
        } else {
            return same_text(text_of(left), text_of(right));
        }
    }

    std::size_t most_entries_;
    std::vector<std::uint16_t> slots_;  ///< Positions in `entries_`, counted from 1.
    std::vector<Value> entries_;
    std::vector<std::uint16_t> indices_;
    std::size_t bytes_ = 0;
};

}  // namespace dredge::detail
