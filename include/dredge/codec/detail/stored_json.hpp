#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

// The frame that all the JSON that Dredge stores shares.
namespace dredge::detail {

/// With the replacement character for each byte that is not UTF-8.
inline std::string as_utf8(std::string_view text) {
    using Json = nlohmann::ordered_json;
    return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)).get<std::string>();
}

/// JSON holds only UTF-8, so in other text each byte above ASCII is stored as this and two hex digits. No path has a
/// NUL, so a reader that does not know the mark finds no file, which errs towards keeping.
inline constexpr std::string_view raw_byte_mark{"\xEF\xBF\xBD\0", 4};

inline void mark_raw_bytes(std::string& text) {
    const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
    if (std::ranges::all_of(text, is_ascii) ||
        (as_utf8(text) == text && text.find(raw_byte_mark) == std::string::npos)) {
        return;
    }
    for (const char byte : std::exchange(text, {})) {
        text += is_ascii(static_cast<unsigned char>(byte)) ? std::string(1, byte)
                                                           : std::string(raw_byte_mark) + to_hex({&byte, 1});
    }
}

inline void restore_raw_bytes(std::string& text) {
    for (auto at = text.find(raw_byte_mark); at != std::string::npos; at = text.find(raw_byte_mark, at + 1)) {
        const std::string digits = text.substr(at + raw_byte_mark.size(), 2);
        if (const auto byte = parse_integer<unsigned char>(digits, 16)) {
            text.replace(at, raw_byte_mark.size() + digits.size(), 1, static_cast<char>(*byte));
        }
    }
}

/// Keys are left as they are.
inline void change_strings(nlohmann::ordered_json& json, void (&change)(std::string&)) {
    if (json.is_string()) {
        change(json.get_ref<std::string&>());
    } else if (json.is_structured()) {
        for (nlohmann::ordered_json& item : json) {
            change_strings(item, change);
        }
    }
}

struct StoredFormat {
    using Json = nlohmann::ordered_json;

    std::string_view name;
    int version;
    /// The one member that may hold other numbers than whole ones.
    std::string_view free_member{};

    [[nodiscard]] Json start() const { return {{"format", name}, {"format_version", version}}; }

    /// Parses `text` and passes the document to `read`. Whatever is malformed is `corrupt`, and a
    /// newer version is `unsupported`.
    template <class Read>
    auto parse(std::string_view text, std::string_view path, Read read) const {
        require_shallow_json(text, path, 32);
        try {
            Json document = Json::parse(text);
            change_strings(document, restore_raw_bytes);
            if (!document.is_object() || document.value("format", "") != name) {
                throw Error(ErrorKind::corrupt, path, "this is not a " + std::string(name) + " file");
            }
            const Json& found = document.at("format_version");
            require_whole_numbers(found, path);
            if (found.get<std::int64_t>() != version) {
                throw Error(ErrorKind::unsupported, path,
                            "it has format version " + found.dump() + ", and this release reads version " +
                                std::to_string(version) + "; use a newer Dredge");
            }
            for (const auto& member : document.items()) {
                if (member.key() != free_member) {
                    require_whole_numbers(member.value(), path);
                }
            }
            return read(std::as_const(document));
        } catch (const Json::exception& error) {
            throw Error(ErrorKind::corrupt, path,
                        "this is not a whole " + std::string(name) + " file: " + error.what());
        }
    }
};

inline std::string stored_text(nlohmann::ordered_json document) {
    change_strings(document, mark_raw_bytes);
    return document.dump(1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

}  // namespace dredge::detail
