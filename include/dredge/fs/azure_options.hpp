#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/fs/detail/object/clients.hpp>

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace dredge {

/// How `AzureFs` reaches its accounts.
///
/// Empty fields take the standard settings: `AZURE_STORAGE_CONNECTION_STRING`, `AZURE_STORAGE_ACCOUNT`,
/// `AZURE_STORAGE_KEY`, `AZURE_STORAGE_SAS_TOKEN` and `AZURE_STORAGE_SERVICE_ENDPOINT`. Without a key or a token, and
/// for any other account, it signs in by Azure's default chain of identities.
struct AzureOptions {
    std::string connection_string{};
    /// The account that the fields below are for, and that a URL without one means.
    std::string account{};
    std::string account_key{};
    std::string sas_token{};
    std::string bearer_token{};
    std::string endpoint{};  ///< Of the Blob service.
    /// By account. These come before the rest.
    std::map<std::string, std::string> sas_tokens{};
    std::map<std::string, std::string> endpoints{};
    /// Tries for each request. With 0 there are 6, and while the store throttles, enough for over a minute.
    int max_attempts = 0;
    /// A larger file is uploaded in blocks.
    std::size_t block_bytes = std::size_t{16} << 20U;
    /// Sleeps between tries.
    AnyClock clock{};
    /// A service principal, in place of the default chain.
    std::string tenant_id{};
    std::string client_id{};
    std::string client_secret{};
};

/// `options`, overlaid with the "adls.*" settings that a catalog vends, in the spellings of Iceberg's Java and Python.
[[nodiscard]] inline AzureOptions azure_options_from(const StoreProperties& properties, AzureOptions options = {}) {
    using detail::take_property;
    std::string account = options.account;
    take_property(properties, "adls.account-name", account);
    take_property(properties, "adls.auth.shared-key.account.name", account);
    if (!options.account.empty() && account != options.account) {
        options.endpoint = options.account_key = options.sas_token = "";  // They are the other account's.
    }
    options.account = account;
    take_property(properties, "adls.connection-string", options.connection_string);
    take_property(properties, "adls.account-key", options.account_key);
    take_property(properties, "adls.auth.shared-key.account.key", options.account_key);
    take_property(properties, "adls.token", options.bearer_token);
    take_property(properties, "adls.sas-token", options.sas_token);
    take_property(properties, signature_property, options.sas_token);
    for (const auto& [key, value] : properties) {
        std::string_view host = key;
        if (detail::take_prefix(host, "adls.sas-token.")) {
            options.sas_tokens[std::string(host.substr(0, host.find('.')))] = value;
        } else if (detail::take_prefix(host, "adls.connection-string.")) {
            const std::string name(host.substr(0, host.find('.')));
            (value.starts_with("http") ? options.endpoints[name] : options.connection_string) = value;
        }
    }
    return options;
}

}  // namespace dredge
