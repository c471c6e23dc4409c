#pragma once

#include <dredge/core/clock.hpp>

#include <cstddef>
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

}  // namespace dredge
