#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

// Keys and names are mostly short, and a few words in line beat a call to `memcpy` or `memcmp`.
namespace dredge::detail {

/// Calls `use(offset, word)` for two words of zeros that cover `size` bytes, if that is from 4 to 16. They may overlap.
template <class Use>
[[gnu::always_inline]] inline bool cover_with_words(std::size_t size, const Use& use) {
    if (size >= 8 && size <= 16) {
        use(0, std::uint64_t{});
        use(size - 8, std::uint64_t{});
    } else if (size >= 4 && size < 8) {
        use(0, std::uint32_t{});
        use(size - 4, std::uint32_t{});
    }
    return size >= 4 && size <= 16;
}

[[gnu::always_inline]] inline void copy_text(const std::uint8_t* from, std::size_t size, std::uint8_t* to) {
    if (!cover_with_words(size, [&](std::size_t at, auto word) { std::memcpy(to + at, from + at, sizeof word); })) {
        std::copy_n(from, size, to);
    }
}

[[gnu::always_inline]] inline bool same_text(std::string_view left, std::string_view right) {
    bool is_same = left.size() == right.size();
    const auto compare = [&](std::size_t at, auto word) {
        is_same &= std::memcmp(&left[at], &right[at], sizeof word) == 0;
    };
    return is_same && (cover_with_words(left.size(), compare) ? is_same : left == right);
}

/// The bytes of a `Word` at `at`, as a number that ranks as they do.
template <class Word>
[[gnu::always_inline]] inline std::uint64_t ranked_word(std::string_view text, std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof(Word));
    return __builtin_bswap64(word);
}

/// Both have at least a `Word` of bytes. The last word may overlap the one before it.
template <class Word>
[[gnu::always_inline]] inline bool less_by_words(std::string_view left, std::string_view right) {
    const std::size_t last = std::min(left.size(), right.size()) - sizeof(Word);
    for (std::size_t at = 0;; at = std::min(at + sizeof(Word), last)) {
        const std::uint64_t left_word = ranked_word<Word>(left, at);
        const std::uint64_t right_word = ranked_word<Word>(right, at);
        if (left_word != right_word) {
            return left_word < right_word;
        }
        if (at == last) {
            return left.size() < right.size();
        }
    }
}

/// `left < right`.
[[gnu::always_inline]] constexpr bool text_less(std::string_view left, std::string_view right) {
    const std::size_t shared = std::min(left.size(), right.size());
    if (shared < 4 || std::is_constant_evaluated() || std::endian::native != std::endian::little) {
        return left < right;
    }
    return shared >= 8 ? less_by_words<std::uint64_t>(left, right) : less_by_words<std::uint32_t>(left, right);
}

}  // namespace dredge::detail
