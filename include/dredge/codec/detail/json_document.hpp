#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <istream>
#include <new>
#include <ranges>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

inline constexpr std::size_t max_json_depth = 400;

inline bool has_more_brackets_than(std::size_t most, std::string_view text) {
    std::size_t count = 0;
    for (const char bracket : {'{', '['}) {
        for (auto at = text.find(bracket); at != std::string_view::npos; at = text.find(bracket, at + 1)) {
            if (++count > most) {
                return true;
            }
        }
    }
    return false;
}

/// Copying and printing a document recurse, so depth is checked before one is built. The parser's
/// own depth callback takes time quadratic in the length of a list.
inline void require_shallow_json(std::string_view text, std::string_view path, std::size_t max_depth = max_json_depth) {
    if (!has_more_brackets_than(max_depth, text)) {
        return;
    }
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

/// Throws `corrupt` for any number in `json` that is no 64-bit integer. Asked for an integer, the library would cast
/// it.
template <class Json>
void require_whole_numbers(const Json& json, std::string_view path) {
    if (json.is_number_float()) {
        throw Error(ErrorKind::corrupt, path, "it has " + json.dump() + " in place of a whole number of 64 bits");
    }
    if (json.is_structured()) {
        std::ranges::for_each(json, [&](const Json& item) { require_whole_numbers(item, path); });
    }
}

/// The library's destructor allocates as much again as a list holds, and so ends the program when memory is short.
/// This one empties the document from its leaves up.
class JsonDocument : public nlohmann::json {
public:
    JsonDocument() = default;
    JsonDocument(JsonDocument&&) = default;
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(JsonDocument&&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument() { empty_out(*this); }

    /// Without these, the library would convert it to its base by way of a string.
    friend void to_json(nlohmann::json& plain, const JsonDocument& document) {
        plain = static_cast<const nlohmann::json&>(document);
    }
    friend void to_json(nlohmann::json& plain, JsonDocument&& document) {
        plain = static_cast<nlohmann::json&&>(std::move(document));
    }

private:
    static void empty_out(nlohmann::json& node) noexcept {
        if (auto* items = node.get_ptr<array_t*>()) {
            std::ranges::for_each(*items, empty_out);
            items->clear();
        } else if (auto* members = node.get_ptr<object_t*>()) {
            std::ranges::for_each(std::views::values(*members), empty_out);
            members->clear();
        }
    }
};

class TextBuffer : public std::streambuf {
public:
    explicit TextBuffer(std::string_view text) {
        char* const start =
            const_cast<char*>(text.data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read.
        setg(start, start, start + text.size());
    }
    [[nodiscard]] std::string_view unread() const { return {gptr(), egptr()}; }
};

/// Throws `corrupt` or `limit_exceeded`, naming `path`. The message never quotes `text`, which may
/// hold secrets. `what` is like "the Avro schema".
inline JsonDocument parse_json_document(std::string_view text, std::string_view path, std::string_view what) {
    require_shallow_json(text, path);
    try {
        // Only from a stream does the library build in place, which leaves a half-built document to our destructor.
        TextBuffer buffer(text);
        std::istream input(&buffer);
        JsonDocument document;
        input >> static_cast<nlohmann::json&>(document);
        if (const std::string_view rest = buffer.unread(); !trim(rest.substr(0, rest.find('\0'))).empty()) {
            throw Error(
                ErrorKind::corrupt, path,
                std::string(what) + " is not valid JSON at byte " + std::to_string(text.size() - rest.size() + 1));
        }
        return document;
    } catch (const std::bad_alloc&) {
        throw Error(ErrorKind::limit_exceeded, path, std::string(what) + " does not fit in the memory that is left");
    } catch (const nlohmann::json::parse_error& error) {
        const std::string problem = error.byte > text.size() ? " is cut short" : " is not valid JSON";
        throw Error(ErrorKind::corrupt, path, std::string(what) + problem + " at byte " + std::to_string(error.byte));
    } catch (const nlohmann::json::exception&) {
        throw Error(ErrorKind::corrupt, path, std::string(what) + " holds a number that is out of range");
    }
}

}  // namespace dredge::detail
