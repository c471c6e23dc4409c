#pragma once

#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// Lets a front end read and write small things as the library does.
namespace dredge {

/// "1 file", "2 files".
[[nodiscard]] inline std::string format_count(std::uint64_t count, std::string_view noun) {
    return detail::counted(count, noun);
}

/// In quotes, and cut short if it is long.
[[nodiscard]] inline std::string format_quoted(std::string_view text) { return detail::in_quotes(text); }

/// Nothing unless all of the text, but for spaces around it, is a number that fits.
template <std::integral Integer>
[[nodiscard]] std::optional<Integer> parse_whole_number(std::string_view text) {
    return detail::parse_integer<Integer>(detail::trim(text));
}

/// "; did you mean 'vacuum'?", or nothing if no word is near to `typed`.
[[nodiscard]] inline std::string suggestion_for(std::string_view typed, std::span<const std::string> words) {
    typed = typed.substr(0, 100);
    const auto distance = [&](const std::string& word) {
        constexpr std::size_t telling_length = 4;
        const bool is_part = std::min(typed.size(), word.size()) >= telling_length &&
                             (word.find(typed) != std::string::npos || typed.find(word) != std::string_view::npos);
        const std::size_t edits = detail::edit_distance(typed, word);
        return std::pair(edits > std::max<std::size_t>(2, typed.size() / 3) && !is_part, edits);
    };
    const auto nearest = std::ranges::min_element(words, {}, distance);
    return nearest == words.end() || distance(*nearest).first ? ""
                                                              : "; did you mean " + detail::in_quotes(*nearest) + "?";
}

/// Only ASCII letters change.
[[nodiscard]] inline std::string in_lower_case(std::string_view text) { return detail::lower_case(text); }

}  // namespace dredge
