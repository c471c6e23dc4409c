#pragma once

#include <dredge/lake/detail/shell_word.hpp>

#include <span>
#include <string>

namespace dredge::lake {

/// The words as a line for a POSIX shell, each quoted if it must be.
[[nodiscard]] inline std::string shell_line(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + detail::shell_word(word);
    }
    return line;
}

}  // namespace dredge::lake
