#pragma once

#include <dredge/rewrite/detail/pages/header.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// What can be done to a Snappy block without decompressing it. It is its plain size, and then literals and copies.
// A copy counts its distance backwards, so a literal can be put in front of them all.
namespace dredge::rewrite::detail {

/// Its literals and copies. Throws `corrupt` unless it says that it has `plain_bytes`.
inline std::string_view snappy_elements(std::string_view block, std::size_t plain_bytes) {
    std::string size;
    append_varint(size, plain_bytes);
    if (!take_prefix(block, size)) {
        throw_damaged("a page does not have the size that its header gives");
    }
    return block;
}

/// The start of a block of `plain_bytes`, whose first element is a literal of the `literal_bytes` that follow this.
inline std::string snappy_start(std::size_t plain_bytes, std::size_t literal_bytes) {
    constexpr char has_long_length = '\xFC';
    std::string start;
    append_varint(start, plain_bytes);
    if (literal_bytes != 0) {
        start.append(1, has_long_length).append(bytes_in(static_cast<std::uint32_t>(literal_bytes - 1)));
    }
    return start;
}

/// What the first byte of an element tells.
struct SnappyTag {
    bool is_long_literal = false;  ///< Its length follows.
    std::uint8_t plain_bytes = 0;
    std::uint16_t distance = 0;       ///< Of a copy: these bits, and
    std::uint32_t distance_mask = 0;  ///< those of the next bytes.

    static constexpr SnappyTag of(unsigned tag) {
        const auto length = static_cast<std::uint8_t>((tag >> 2U) + 1);
        switch (tag & 3U) {
            case 0: return {length > 60, length, 1, 0};
            case 1:
                return {false, static_cast<std::uint8_t>(4 + ((tag >> 2U) & 7U)),
                        static_cast<std::uint16_t>((tag >> 5U) << 8U), 0xFF};
            case 2: return {false, length, 0, 0xFFFF};
            default: return {false, length, 0, UINT32_MAX};
        }
    }
};

/// How the plain bytes start. Empty if the elements do not start with a literal.
inline std::string_view first_literal(std::string_view elements) {
    const SnappyTag tag = SnappyTag::of(elements.empty() ? 1 : data_of(elements)[0]);
    const std::size_t length_bytes = tag.is_long_literal ? tag.plain_bytes - 60U : 0;
    if (tag.distance_mask != 0 || elements.size() <= length_bytes) {
        return {};
    }
    std::uint32_t last = tag.is_long_literal ? 0 : tag.plain_bytes - 1U;
    elements.substr(1, length_bytes).copy(reinterpret_cast<char*>(&last), length_bytes);
    return elements.substr(1 + length_bytes, std::size_t{last} + 1);
}

/// Whether it would decompress. That is several times faster to find out than to do.
inline bool is_sound_snappy(std::string_view block, std::size_t plain_bytes) {
    static constexpr auto tags = [] {
        std::array<SnappyTag, 256> all{};
        for (unsigned tag = 0; tag < all.size(); ++tag) {
            all[tag] = SnappyTag::of(tag);
        }
        return all;
    }();
    constexpr unsigned least_bytes_by_kind = 0x5322;
    const std::string_view elements = snappy_elements(block, plain_bytes);
    std::size_t at = 0;
    std::size_t produced = 0;
    bool reaches_too_far = false;
    while (at < elements.size()) {
        const unsigned first = data_of(elements)[at];
        const SnappyTag& tag = tags[first];
        std::uint32_t next = 0;
        if (at + sizeof next < elements.size()) [[likely]] {
            next = load<std::uint32_t>(elements.data() + at + 1);
        } else {
            elements.substr(at + 1).copy(reinterpret_cast<char*>(&next), sizeof next);
        }
        if (tag.is_long_literal) [[unlikely]] {
            const unsigned length_bytes = tag.plain_bytes - 60U;
            const std::size_t length = std::size_t{next & (UINT32_MAX >> (32 - (8 * length_bytes)))} + 1;
            at += 1 + length_bytes + length;
            produced += length;
            continue;
        }
        const std::size_t distance = tag.distance | (next & tag.distance_mask);
        reaches_too_far |= distance - 1 >= produced + (tag.distance_mask == 0 ? 1 : 0);
        // The next element's place hangs on this, and a sum takes less time than a look-up.
        const unsigned kind = first & 3U;
        const unsigned literal_bytes = (first >> 2U) & (0 - static_cast<unsigned>(kind == 0));
        at += literal_bytes + ((least_bytes_by_kind >> (4 * kind)) & 0xFU);
        produced += tag.plain_bytes;
    }
    return at == elements.size() && produced == plain_bytes && !reaches_too_far;
}

}  // namespace dredge::rewrite::detail
