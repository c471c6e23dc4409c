#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>

// The frame that all the JSON that Dredge stores shares.
namespace dredge::detail {

struct StoredFormat {
    using Json = nlohmann::ordered_json;

    std::string_view name;
    int version;

    [[nodiscard]] Json start() const { return {{"format", name}, {"format_version", version}}; }

    /// Parses `text` and passes the document to `read`. Whatever is malformed is `corrupt`, and a
    /// newer version is `unsupported`.
    template <class Read>
    auto parse(std::string_view text, std::string_view path, Read read) const {
        require_shallow_json(text, path, 32);
        try {
            const Json document = Json::parse(text);
            if (!document.is_object() || document.value("format", "") != name) {
                throw Error(ErrorKind::corrupt, path, "this is not a " + std::string(name) + " file");
            }
            if (const Json& found = document.at("format_version"); found.get<std::int64_t>() != version) {
                throw Error(ErrorKind::unsupported, path,
                            "it has format version " + found.dump() + ", and this release reads version " +
                                std::to_string(version) + "; use a newer Dredge");
            }
            return read(document);
        } catch (const Json::exception& error) {
            throw Error(ErrorKind::corrupt, path,
                        "this is not a whole " + std::string(name) + " file: " + error.what());
        }
    }
};

/// A name that is not UTF-8 is stored damaged. It then matches no file, which errs towards keeping.
inline std::string stored_text(const nlohmann::ordered_json& document) {
    return document.dump(1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
}

/// With the replacement character for each byte that is not UTF-8.
inline std::string as_utf8(std::string_view text) {
    return nlohmann::ordered_json::parse(stored_text(text)).get<std::string>();
}

}  // namespace dredge::detail
