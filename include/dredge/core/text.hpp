#pragma once

#include <dredge/core/detail/text.hpp>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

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

/// Only ASCII letters change.
[[nodiscard]] inline std::string in_lower_case(std::string_view text) { return detail::lower_case(text); }

}  // namespace dredge
