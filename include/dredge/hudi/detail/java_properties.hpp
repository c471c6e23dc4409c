#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <map>
#include <string>
#include <string_view>

// The format of java.util.Properties.
namespace dredge::hudi::detail {

inline void append_utf8(std::string& out, std::uint32_t point) {
    const unsigned extra = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    out += static_cast<char>(extra == 0 ? point : (0xFF80U >> extra) | (point >> (6 * extra)));
    for (unsigned i = extra; i > 0; --i) {
        out += static_cast<char>(0x80U | ((point >> (6 * (i - 1))) & 0x3FU));
    }
}

/// What follows a "\u", with the second half of a surrogate pair.
inline std::uint32_t take_code_point(std::string_view& text, std::string_view path) {
    const auto take_unit = [&]() -> std::uint32_t {
        const auto unit =
            text.size() >= 4 ? dredge::detail::parse_integer<std::uint16_t>(text.substr(0, 4), 16) : std::nullopt;
        if (!unit) {
            throw Error(ErrorKind::corrupt, path, "a \\u escape is not followed by four hex digits");
        }
        text.remove_prefix(4);
        return *unit;
    };
    constexpr std::uint32_t replacement = 0xFFFD;
    const std::uint32_t first = take_unit();
    if (first < 0xD800 || first > 0xDFFF) {
        return first;
    }
    const std::uint32_t second = first < 0xDC00 && dredge::detail::take_prefix(text, "\\u") ? take_unit() : 0;
    return second >= 0xDC00 && second <= 0xDFFF ? 0x10000 + ((first - 0xD800) << 10U) + (second - 0xDC00) : replacement;
}

/// Takes and unescapes text up to the first of `stops` that is not escaped.
inline std::string take_unescaped(std::string_view& text, std::string_view stops, std::string_view path) {
    std::string result;
    while (!text.empty() && stops.find(text.front()) == std::string_view::npos) {
        if (dredge::detail::take_prefix(text, "\\u")) {
            append_utf8(result, take_code_point(text, path));
            continue;
        }
        const bool is_escaped = text.size() > 1 && dredge::detail::take_prefix(text, "\\");
        const auto control = is_escaped ? std::string_view("tnrf").find(text.front()) : std::string_view::npos;
        result += control == std::string_view::npos ? text.front() : "\t\n\r\f"[control];
        text.remove_prefix(1);
    }
    return result;
}

inline void skip_blanks(std::string_view& text) {
    dredge::detail::take_while(text, [](char letter) { return letter == ' ' || letter == '\t' || letter == '\f'; });
}

/// The next line with its continuations joined, or nothing for a comment.
inline std::string take_logical_line(std::string_view& text) {
    std::string joined;
    for (bool is_first = true;; is_first = false) {
        skip_blanks(text);
        const auto line =
            dredge::detail::take_while(text, [](char letter) { return letter != '\r' && letter != '\n'; });
        dredge::detail::take_prefix(text, "\r");
        dredge::detail::take_prefix(text, "\n");
        if (is_first && (line.starts_with('#') || line.starts_with('!'))) {
            return joined;
        }
        const std::size_t final_backslashes = line.size() - (line.find_last_not_of('\\') + 1);
        joined += line.substr(0, line.size() - (final_backslashes % 2));
        if (final_backslashes % 2 == 0) {
            return joined;
        }
    }
}

/// Bytes above 127 pass through, so a file that was edited as UTF-8 reads as it looks.
inline std::map<std::string, std::string, std::less<>> parse_java_properties(std::string_view text,
                                                                             std::string_view path) {
    std::map<std::string, std::string, std::less<>> properties;
    dredge::detail::take_prefix(text, "\xEF\xBB\xBF");
    while (!text.empty()) {
        const std::string line = take_logical_line(text);
        if (line.empty()) {
            continue;
        }
        std::string_view rest = line;
        const std::string key = take_unescaped(rest, "=: \t\f", path);
        skip_blanks(rest);
        if (dredge::detail::take_prefix(rest, "=") || dredge::detail::take_prefix(rest, ":")) {
            skip_blanks(rest);
        }
        properties[key] = take_unescaped(rest, "", path);
    }
    return properties;
}

}  // namespace dredge::hudi::detail
