#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/iceberg/catalogs/options.hpp>

#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

/// The command's flags for this catalog, without its secrets and without what is the default.
[[nodiscard]] inline std::vector<std::string> catalog_arguments(const iceberg::CatalogOptions& catalog) {
    const iceberg::RestOptions& given = catalog.connection;
    const iceberg::RestOptions usual;
    std::vector<std::string> words;
    for (const auto& [flag, value] :
         {std::pair{"--catalog", iceberg::without_password(given.url)},
          {"--catalog-name", catalog.catalog_name},
          {"--catalog-timeout", given.timeout == usual.timeout ? "" : format_duration(given.timeout)},
          {"--signing-name", catalog.signing_name},
          {"--signing-region", catalog.signing_region},
          {"--warehouse", given.warehouse},
          {"--oauth-url", given.oauth_url},
          {"--oauth-scope", given.oauth_scope == usual.oauth_scope ? "" : given.oauth_scope},
          {"--ca-file", given.ca_file}}) {
        if (!value.empty()) {
            words.insert(words.end(), {flag, value});
        }
    }
    for (const auto& [key, value] : given.properties) {
        if (!iceberg::is_secret_setting(key)) {
            words.insert(words.end(), {"--catalog-property", key + "=" + value});
        }
    }
    return words;
}

}  // namespace dredge::lake
