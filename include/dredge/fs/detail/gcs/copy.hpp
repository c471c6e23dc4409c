#pragma once

#include <dredge/fs/detail/gcs/connection.hpp>
#include <dredge/fs/detail/object/conditions.hpp>

#include <string>
#include <string_view>

namespace dredge::detail {

/// Copies an object on the server to a free name. `original` describes it, and the copy fails if it has been replaced.
inline void copy_gcs_object(const GcsObject& source, const nlohmann::json& original, const GcsObject& target) {
    // So that whatever has the name after a lost reply is new.
    if (target.description()) {
        throw_name_taken(target.path());
    }
    // Without a body the copy takes over the metadata, but it never takes over the key.
    const std::string key = text_in(original, "kmsKeyName");
    const std::string url = source.url() + "/rewriteTo" + target.url().substr(std::string_view("/storage/v1").size()) +
                            "?" +
                            url_encoded({{"ifGenerationMatch", "0"},
                                         {"ifSourceGenerationMatch", text_in(original, "generation")},
                                         {"destinationKmsKeyName", key.substr(0, key.find("/cryptoKeyVersions/"))}});
    HttpReply reply;
    std::string token;
    do {
        reply = source.send({"POST",
                             token.empty() ? url : url + "&" + url_encoded({{"rewriteToken", token}}),
                             {{"Content-Type", "application/json"}}});
        if (reply.is_success() && member_in(reply.json(), "done") == true) {
            return;
        }
        token = reply.is_success() ? text_in(reply.json(), "rewriteToken") : "";
    } while (!token.empty());

    const StopScope finishing = StopScope::finishing();
    const auto found = target.description();
    if (!found) {
        source.fail("copy", reply);
    }
    const auto is_same = [&](const char* field) {
        return !text_in(original, field).empty() && text_in(*found, field) == text_in(original, field);
    };
    if (!is_same("size") || !is_same("crc32c")) {
        throw_name_taken(target.path());
    }
}

}  // namespace dredge::detail
