#pragma once

#include <dredge/core/error.hpp>

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace dredge::detail {

inline constexpr std::size_t max_json_depth = 400;

/// Copying and printing a document recurse, so depth is checked before one is built. The parser's
/// own depth callback takes time quadratic in the length of a list.
inline void require_shallow_json(std::string_view text, std::string_view path, std::size_t max_depth = max_json_depth) {
    std::size_t depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (in_string) {
            i += letter == '\\' ? 1 : 0;
            in_string = letter != '"';
        } else if (letter == '"') {
            in_string = true;
        } else if ((letter == '{' || letter == '[') && ++depth > max_depth) {
            throw Error(ErrorKind::limit_exceeded, path,
                        "the JSON is nested more than " + std::to_string(max_depth) + " deep");
        } else if ((letter == '}' || letter == ']') && depth != 0) {
            --depth;
        }
    }
}

/// Throws `corrupt` or `limit_exceeded`, naming `path`. The message never quotes `text`, which may
/// hold secrets. `what` is like "the Avro schema".
inline nlohmann::json parse_json_document(std::string_view text, std::string_view path, std::string_view what) {
    require_shallow_json(text, path);
    try {
        return nlohmann::json::parse(text);
    } catch (const nlohmann::json::parse_error& error) {
        const std::string problem = error.byte > text.size() ? " is cut short" : " is not valid JSON";
        throw Error(ErrorKind::corrupt, path, std::string(what) + problem + " at byte " + std::to_string(error.byte));
    } catch (const nlohmann::json::exception&) {
        throw Error(ErrorKind::corrupt, path, std::string(what) + " holds a number that is out of range");
    }
}

}  // namespace dredge::detail
