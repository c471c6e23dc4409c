#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/stored_json.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::lake::detail {

/// One word for a shell. Control characters are spelt out, so that the word is safe to show too.
inline std::string shell_word(std::string_view text) {
    const auto is_plain = [](char letter) {
        return is_letter(letter) || is_digit(letter) ||
               std::string_view("/._-:=+@").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
        return std::string(text);
    }
    const bool is_printable = as_utf8(text) == text &&
                              std::ranges::none_of(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
    std::string word = is_printable ? "'" : "$'";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (is_printable ? byte != '\'' : is_plain(letter)) {
            word += letter;
        } else if (is_printable) {
            word += R"('\'')";
        } else {
            word += {'\\', static_cast<char>('0' + (byte >> 6U)), static_cast<char>('0' + ((byte >> 3U) & 7U)),
                     static_cast<char>('0' + (byte & 7U))};
        }
    }
    return word + "'";
}

}  // namespace dredge::lake::detail
