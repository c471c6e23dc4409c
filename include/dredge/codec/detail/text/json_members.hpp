#pragma once

#include <dredge/core/detail/text.hpp>

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Takes JSON apart one level at a time, leaving each value as it was written. It checks nothing.
// Arrow's parser cannot do this, and the columnar component has no other.
namespace dredge::detail {

/// The keys and values of an object in turn, or the items of an array.
inline std::vector<std::string_view> json_parts(std::string_view text) {
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    int depth = 0;
    bool is_in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (is_in_string || letter == '"') {
            is_in_string = is_in_string != (letter == '"');
            i += letter == '\\' ? 1 : 0;
        } else if (letter == '{' || letter == '[') {
            start = ++depth == 1 ? i + 1 : start;
        } else if (letter == '}' || letter == ']' ? --depth == 0 : depth == 1 && (letter == ',' || letter == ':')) {
            if (const std::string_view part = trim(text.substr(start, i - start)); !part.empty()) {
                parts.push_back(part);
            }
            start = i + 1;
        }
    }
    return parts;
}

/// Each key, without its quotes, and its value.
using JsonMembers = std::map<std::string, std::string, std::less<>>;

inline JsonMembers json_members(std::string_view object) {
    const std::vector<std::string_view> parts = json_parts(object);
    JsonMembers members;
    for (std::size_t i = 0; trim(object).starts_with('{') && i + 1 < parts.size(); i += 2) {
        members.emplace(parts[i].substr(1, parts[i].size() - 2), parts[i + 1]);
    }
    return members;
}

inline std::string json_object(const JsonMembers& members) {
    std::string text;
    for (const auto& [key, value] : members) {
        text += (text.empty() ? "\"" : ",\"") + key + "\":" + value;
    }
    return "{" + text + "}";
}

inline std::string json_array(const auto& items) {
    std::string text;
    for (const std::string_view item : items) {
        text.append(text.empty() ? "" : ",").append(item);
    }
    return "[" + text + "]";
}

}  // namespace dredge::detail
