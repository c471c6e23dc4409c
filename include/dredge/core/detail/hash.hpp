#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace dredge::detail {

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

}  // namespace dredge::detail
