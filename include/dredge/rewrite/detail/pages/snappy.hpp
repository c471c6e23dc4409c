#pragma once

#include <dredge/rewrite/detail/pages/header.hpp>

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

/// A literal, whose bytes follow its head, or a copy.
struct SnappyElement {
    bool is_literal = false;
    std::size_t head_bytes = 0;
    std::size_t plain_bytes = 0;
    std::size_t distance = 0;  ///< Of a copy.

    /// `rest` is not empty. If it ends inside the head, `head_bytes` still tells.
    [[gnu::always_inline]] static SnappyElement first_of(std::string_view rest) {
        constexpr std::size_t longest_short_literal = 60;
        const std::size_t tag = data_of(rest)[0];
        const std::size_t length = (tag >> 2U) + 1;
        std::uint32_t next = 0;
        if (rest.size() > sizeof next) [[likely]] {
            next = load<std::uint32_t>(rest.data() + 1);
        } else {
            next = padded_word(rest.substr(1));
        }
        // A column repeats a few kinds in turn, so branches are well predicted, and faster than a table.
        if ((tag & 3U) == 0) {
            if (length <= longest_short_literal) [[likely]] {
                return {.is_literal = true, .head_bytes = 1, .plain_bytes = length};
            }
            const std::size_t length_bytes = length - longest_short_literal;
            const std::size_t last = next & (UINT32_MAX >> (32 - (8 * length_bytes)));
            return {.is_literal = true, .head_bytes = 1 + length_bytes, .plain_bytes = last + 1};
        }
        if ((tag & 3U) == 1) {
            return {.head_bytes = 2,
                    .plain_bytes = 4 + ((tag >> 2U) & 7U),
                    .distance = ((tag >> 5U) << 8U) | (next & 0xFFU)};
        }
        if ((tag & 3U) == 2) [[likely]] {
            return {.head_bytes = 3, .plain_bytes = length, .distance = next & 0xFFFFU};
        }
        return {.head_bytes = 5, .plain_bytes = length, .distance = next};
    }

private:
    [[gnu::noinline]] static std::uint32_t padded_word(std::string_view bytes) {
        std::uint32_t word = 0;
        bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
        return word;
    }
};

/// How the plain bytes start. Empty if the elements do not start with a literal.
inline std::string_view first_literal(std::string_view elements) {
    const SnappyElement first = elements.empty() ? SnappyElement{} : SnappyElement::first_of(elements);
    return first.is_literal && first.head_bytes <= elements.size()
               ? elements.substr(first.head_bytes, first.plain_bytes)
               : "";
}

/// Whether any reader would decompress it. Snappy's own check is slower than decompressing, and takes a literal that
/// claims 4 GiB for an empty one.
inline bool is_sound_snappy(std::string_view block, std::size_t plain_bytes) {
    const std::string_view elements = snappy_elements(block, plain_bytes);
    std::size_t at = 0;
    std::size_t produced = 0;
    while (at < elements.size()) {
        const auto element = SnappyElement::first_of({elements.data() + at, elements.size() - at});
        at += element.head_bytes;
        if (element.is_literal) {
            at += element.plain_bytes;
        } else if (element.distance - 1 >= produced) [[unlikely]] {
            return false;
        }
        produced += element.plain_bytes;
    }
    return at == elements.size() && produced == plain_bytes;
}

}  // namespace dredge::rewrite::detail
