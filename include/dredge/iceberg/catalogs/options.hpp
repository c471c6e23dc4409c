#pragma once

#include <dredge/iceberg/detail/common.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg {

/// What `connect_to_catalog` takes.
struct CatalogOptions {
    /// Its `url` chooses the kind of catalog. Every kind takes its `timeout`, `clock` and `properties`, and Glue its
    /// `ca_file`.
    RestOptions connection{};
    /// Which of a SQL database's catalogs.
    std::string catalog_name{};
    /// With a name, a REST catalog's requests are signed by SigV4. AWS's own endpoints need neither.
    std::string signing_name{};
    std::string signing_region{};
};

/// Whether a setting with this name may hold a secret.
[[nodiscard]] inline bool is_secret_setting(std::string_view name) {
    const std::string words = detail::lower_case(name);
    return std::ranges::any_of(std::array{"password", "secret", "token", "credential", "authorization", "account-key",
                                          "account.key", "api-key", "connection-string", "scram_"},
                               [&](const char* word) { return words.find(word) != std::string::npos; });
}

/// A catalog's URL as it may be shown or stored.
[[nodiscard]] inline std::string without_password(std::string_view url) {
    const auto start = std::min(url.find("://"), url.size());
    std::string shown(url.substr(0, start + 3));
    url.remove_prefix(shown.size());
    if (const auto at = url.substr(0, url.find('/')).rfind('@'); at != std::string_view::npos) {
        shown += std::string(url.substr(0, std::min(url.find(':'), at))) + "@";
        url.remove_prefix(at + 1);
    }
    shown += detail::take_while(url, [](char letter) { return letter != '?'; });
    detail::take_prefix(url, "?");
    std::vector<std::string> kept;
    for (const std::string_view parameter : detail::split(url, '&')) {
        if (!parameter.empty() &&
            !is_secret_setting(detail::percent_decode(parameter.substr(0, parameter.find('='))))) {
            kept.emplace_back(parameter);
        }
    }
    return kept.empty() ? shown : shown + "?" + detail::joined(kept, "&");
}

}  // namespace dredge::iceberg
