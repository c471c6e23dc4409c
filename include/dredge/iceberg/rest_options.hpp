#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/fs/store_bans.hpp>

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace dredge::iceberg {

using RestHeaders = std::map<std::string, std::string>;

struct RestRequest {
    bool is_post = false;
    std::string url{};  ///< As it is sent.
    RestHeaders headers{};
    std::string_view body{};
};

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
    /// The client's own settings. They beat the server's defaults, and lose to its overrides and to a table's. One
    /// called "header.NAME" is sent with each request, or if it is empty keeps that header out.
    StoreProperties properties{};
    /// Gives all the headers with which to send a request. A bearer token is then in "Original-Authorization".
    std::function<RestHeaders(const RestRequest&)> sign{};
    /// The service has no nested namespaces, and chooses the size of its own pages.
    bool has_one_level = false;
    /// What it forbids for every table.
    StoreBans bans{};
};

}  // namespace dredge::iceberg
