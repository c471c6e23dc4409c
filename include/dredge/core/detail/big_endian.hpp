#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::detail {

/// From the first four bytes.
inline std::uint32_t big_endian_word(std::string_view bytes) {
    std::uint32_t word = 0;
    for (const char byte : bytes.substr(0, sizeof word)) {
        word = (word << 8U) | static_cast<unsigned char>(byte);
    }
    return word;
}

inline std::string big_endian_bytes(std::uint32_t word) {
    return {static_cast<char>(word >> 24U), static_cast<char>(word >> 16U), static_cast<char>(word >> 8U),
            static_cast<char>(word)};
}

}  // namespace dredge::detail
