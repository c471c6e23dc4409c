#pragma once

#include <dredge/core/clock.hpp>

#include <cstddef>
#include <functional>
#include <map>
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
    /// Tries for each request, with growing pauses, after throttling, a 5xx or a lost connection.
    int max_attempts = 6;
    /// A larger file is uploaded in parts, which S3 wants to be at least 5 MiB.
    std::size_t part_bytes = std::size_t{16} << 20U;
    /// Sleeps before the failed keys of a batch delete are sent again. The SDK sleeps between whole requests.
    AnyClock clock{};
};

/// `options`, overlaid with the "s3.*" settings that a catalog vends.
[[nodiscard]] inline S3Options s3_options_from(const std::map<std::string, std::string, std::less<>>& properties,
                                               S3Options options = {}) {
    const auto take = [&](const char* key, std::string& field) {
        const auto found = properties.find(key);
        field = found == properties.end() ? field : found->second;
    };
    take("s3.endpoint", options.endpoint);
    take("client.region", options.region);
    take("s3.region", options.region);
    if (properties.contains("s3.access-key-id")) {
        options.session_token.clear();  // It belongs to the key that is being replaced.
    }
    take("s3.access-key-id", options.access_key_id);
    take("s3.secret-access-key", options.secret_access_key);
    take("s3.session-token", options.session_token);
    return options;
}

}  // namespace dredge
