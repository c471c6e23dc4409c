#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <string_view>

namespace dredge::detail {

/// A simulation sets this, so that a seed also decides the names made on its thread.
inline std::optional<std::mt19937_64>& seeded_entropy() {
    thread_local std::optional<std::mt19937_64> engine;
    return engine;
}

inline unsigned random_bits() {
    thread_local std::random_device entropy;
    auto& seeded = seeded_entropy();
    return seeded ? static_cast<unsigned>((*seeded)()) : entropy();
}

/// Lower-case hex digits from the system's entropy, for names that must not collide.
inline std::string random_hex(std::size_t length) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    unsigned bits = 0;
    for (std::size_t i = 0; i < length; ++i) {
        bits = i % 8 == 0 ? random_bits() : bits >> 4U;
        text += digits[bits & 0xFU];
    }
    return text;
}

/// A version 4 UUID in its usual spelling.
inline std::string random_uuid() {
    std::string text = random_hex(36);
    text[8] = text[13] = text[18] = text[23] = '-';
    text[14] = '4';
    text[19] = "89ab"[static_cast<unsigned char>(text[19]) % 4];
    return text;
}

}  // namespace dredge::detail
