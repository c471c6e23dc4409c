#pragma once

#include <dredge/core/clock.hpp>

#include <string>

namespace dredge::iceberg {

/// How `RestCatalog` reaches its server. Secrets appear in no message.
struct RestOptions {
    /// What comes before "/v1", such as "https://catalog.example.com/api".
    std::string url{};
    std::string warehouse{};
    /// A bearer token. It is used in preference to `credential`.
    std::string token{};
    /// "client-id:client-secret", for OAuth2's client credentials flow.
    std::string credential{};
    /// The catalog's own "/v1/oauth/tokens" by default.
    std::string oauth_url{};
    std::string oauth_scope = "catalog";
    /// Certificates to trust in place of the system's. Verification cannot be turned off.
    std::string ca_file{};
    /// The longest silence before a request fails.
    Duration timeout = std::chrono::seconds{60};
    /// Tries for a request that changes nothing. A commit is never sent twice.
    int max_attempts = 4;
    AnyClock clock{};  ///< Sleeps between those tries.
};

}  // namespace dredge::iceberg
