#pragma once

#include <dredge/core/clock.hpp>

#include <chrono>
#include <string>

namespace dredge {

/// How to reach an AWS service. An empty field takes the standard AWS setting, as in `S3Options`.
struct AwsOptions {
    std::string endpoint{};
    std::string region{};
    std::string access_key_id{};
    std::string secret_access_key{};
    std::string session_token{};
    std::string ca_bundle{};
    /// The longest that one request may take.
    Duration timeout = std::chrono::seconds{60};
    /// Tries for a request that changes nothing. 0 takes `AWS_MAX_ATTEMPTS`, or else the store's default.
    int max_attempts = 0;
    AnyClock clock{};  ///< Sleeps between tries.
};

}  // namespace dredge
