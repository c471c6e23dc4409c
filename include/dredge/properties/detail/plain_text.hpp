#pragma once

#include <dredge/properties/detail/names.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// Most names and values need no cleaning. These tell so eight bytes at a time.
namespace dredge::properties::detail {

inline constexpr std::uint64_t each_byte = 0x0101010101010101;
inline constexpr std::uint64_t top_bits = 0x80 * each_byte;

/// Sets the top bit of each byte that is `least` or more, if all eight are ASCII.
constexpr std::uint64_t at_least(std::uint64_t word, unsigned char least) {
    return word + ((0x80U - least) * each_byte);
}

/// Whether `flaws` sets no top bit for any word of `text`, which is not empty. Words overlap or repeat bytes.
template <class Flaws>
[[gnu::always_inline]] inline bool has_no_flaw(std::string_view text, Flaws flaws) {
    const auto load = [text](std::size_t at, auto word) {
        std::memcpy(&word, &text[at], sizeof word);
        return std::uint64_t{word};
    };
    const std::size_t size = text.size();
    std::uint64_t found = 0;
    if (size >= 8) {
        for (std::size_t at = 0; at + 8 < size; at += 8) {
            found |= flaws(load(at, std::uint64_t{}));
        }
        found |= flaws(load(size - 8, std::uint64_t{}));
    } else if (size >= 4) {
        found = flaws(load(0, std::uint32_t{}) | (load(size - 4, std::uint32_t{}) << 32U));
    } else {
        const std::uint64_t ends = load(0, std::uint8_t{}) | (load(size - 1, std::uint8_t{}) << 8U);
        found = flaws((load(size / 2, std::uint8_t{}) * (each_byte << 16U)) | ends);
    }
    return (found & top_bits) == 0;
}

/// Whether it is ASCII, and its own stored form.
[[gnu::always_inline]] inline bool is_plain_name(std::string_view name) {
    return !name.empty() && name.size() <= max_name_bytes && has_no_flaw(name, [](std::uint64_t word) {
        const std::uint64_t capitals = at_least(word, 'A') & ~at_least(word, 'Z' + 1);
        return word | ~at_least(word, '!') | at_least(word, '~' + 1) | capitals;
    });
}

/// Whether it is printable ASCII, and neither blank nor padded.
[[gnu::always_inline]] inline bool is_plain_value(std::string_view value) {
    return !value.empty() && value.front() != ' ' && value.back() != ' ' &&
           has_no_flaw(value, [](std::uint64_t word) { return word | ~at_least(word, ' '); });
}

}  // namespace dredge::properties::detail
