#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/stored_json.hpp>

#include <string>
#include <string_view>

namespace dredge::lake::detail {

/// Safe between tags and inside a quoted attribute.
inline std::string html_text(std::string_view text) {
    std::string html;
    for (const char letter : as_utf8(text)) {
        if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
            html += "&#" + std::to_string(static_cast<int>(letter)) + ";";
        } else if (static_cast<unsigned char>(letter) < ' ') {
            html += "&#" + std::to_string(0x2400 + letter) + ";";  // Unicode's picture of the control character.
        } else {
            html += letter;
        }
    }
    return html;
}

/// `content` is HTML, and `attributes` come from this file alone.
inline std::string element(const std::string& tag, const std::string& content, const std::string& attributes = "") {
    return "<" + tag + (attributes.empty() ? "" : " ") + attributes + ">" + content + "</" + tag + ">";
}

}  // namespace dredge::lake::detail
