#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace dredge::detail {

/// `left < right`. Keys are mostly short, and eight bytes at a time in line beats a call to `memcmp`.
[[gnu::always_inline]] constexpr bool text_less(std::string_view left, std::string_view right) {
    const std::size_t shared = std::min(left.size(), right.size());
    if (shared < 8 || std::is_constant_evaluated() || std::endian::native != std::endian::little) {
        return left < right;
    }
    // The last word may overlap the one before it.
    for (std::size_t at = 0;; at = std::min(at + 8, shared - 8)) {
        std::uint64_t left_word = 0;
        std::uint64_t right_word = 0;
        std::memcpy(&left_word, left.data() + at, 8);
        std::memcpy(&right_word, right.data() + at, 8);
        if (left_word != right_word) {
            return __builtin_bswap64(left_word) < __builtin_bswap64(right_word);
        }
        if (at + 8 == shared) {
            return left.size() < right.size();
        }
    }
}

}  // namespace dredge::detail
