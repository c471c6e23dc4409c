#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/fs/detail/object/clients.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace dredge {

/// How `S3Fs` reaches its store. An empty field takes the standard AWS setting: the environment
/// (`AWS_ENDPOINT_URL` included), then the shared configuration files, then the machine's role.
struct S3Options {
    std::string endpoint{};
    std::string region{};
    std::string access_key_id{};
    std::string secret_access_key{};
    std::string session_token{};
    /// Tries for each request, with growing pauses, after throttling, a 5xx or a lost connection. 0 takes
    /// `AWS_MAX_ATTEMPTS`; without that there are 6, and while the store throttles, enough for over a minute.
    int max_attempts = 0;
    /// A larger file is uploaded in parts, which S3 wants to be at least 5 MiB.
    std::size_t part_bytes = std::size_t{8} << 20U;
    /// Sleeps between tries.
    AnyClock clock{};
    /// A file of the certificates to trust.
    std::string ca_bundle{};
    /// Whether the bucket goes in the path and not in the host. By default it does so only with an endpoint.
    std::optional<bool> path_style{};
    /// A larger file is copied in parts, none of them larger. S3 allows from 5 MiB to 5 GiB.
    std::uint64_t copy_bytes = std::uint64_t{1} << 30U;
    /// How the store encrypts new files: "s3", "kms" or "dsse-kms". Empty or "none" leaves that to the bucket.
    std::string encryption{};
    std::string kms_key{};
};

/// `options`, overlaid with the "s3.*" settings that a catalog vends.
[[nodiscard]] inline S3Options s3_options_from(const std::map<std::string, std::string, std::less<>>& properties,
                                               S3Options options = {}) {
    using detail::take_property;
    take_property(properties, "s3.endpoint", options.endpoint);
    take_property(properties, "client.region", options.region);
    take_property(properties, "s3.region", options.region);
    if (properties.contains("s3.access-key-id")) {
        options.session_token.clear();  // It belongs to the key that is being replaced.
    }
    take_property(properties, "s3.access-key-id", options.access_key_id);
    take_property(properties, "s3.secret-access-key", options.secret_access_key);
    take_property(properties, "s3.session-token", options.session_token);
    take_property(properties, "s3.sse.type", options.encryption);
    take_property(properties, "s3.sse.key", options.kms_key);
    if (const auto style = properties.find("s3.path-style-access"); style != properties.end()) {
        options.path_style = detail::lower_case(style->second) == "true";
    }
    return options;
}

}  // namespace dredge
