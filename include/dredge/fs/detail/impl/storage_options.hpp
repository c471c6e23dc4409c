#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/detail/storage_keys.hpp>
#include <dredge/fs/storage_options.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace dredge {

namespace detail {

/// Empty for a key that is passed over.
inline std::string storage_meaning_of(std::string_view key) {
    std::string name = lower_case(trim(key));
    for (const auto& [meaning, names] : other_storage_names) {
        if (name == meaning || has_word(names, name)) {
            return std::string(meaning);
        }
    }
    if (name.starts_with("adls.sas-token.") || name.starts_with("adls.connection-string.")) {
        return name;
    }
    for (const auto& [advice, names] : unmet_storage_names) {
        if (has_word(names, name)) {
            throw Error(ErrorKind::unsupported, "",
                        "the storage option " + in_quotes(key) + " cannot be met: " + std::string(advice));
        }
    }
    if (!has_word(idle_storage_names, name)) {
        throw Error(ErrorKind::invalid_argument, "", "there is no storage option " + in_quotes(key));
    }
    return {};
}

inline std::optional<bool> storage_flag(const StoreProperties& settings, std::string_view key) {
    const auto found = settings.find(key);
    if (found == settings.end()) {
        return std::nullopt;
    }
    const std::string word = lower_case(trim(found->second));
    if (!has_word("true yes on 1 false no off 0", word)) {
        throw Error(ErrorKind::invalid_argument, "", "the storage option " + in_quotes(key) + " is true or false");
    }
    return has_word("true yes on 1", word);
}

inline S3Options given_s3_options(const StoreProperties& settings) {
    S3Options general;
    take_property(settings, "endpoint", general.endpoint);
    take_property(settings, "client.access-key-id", general.access_key_id);
    take_property(settings, "client.secret-access-key", general.secret_access_key);
    take_property(settings, "client.session-token", general.session_token);
    take_property(settings, "s3.ca-bundle", general.ca_bundle);
    S3Options options = s3_options_from(settings, general);
    if (options.session_token.empty()) {
        take_property(settings, "token", options.session_token);
    }
    if (options.access_key_id.empty() != options.secret_access_key.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "the storage options need an access key's id and its secret");
    }

    options.path_style = storage_flag(settings, "s3.path-style-access");
    if (const auto is_virtual = storage_flag(settings, "s3.force-virtual-addressing")) {
        options.path_style = !*is_virtual;
    }
    if (const auto style = settings.find("s3.addressing-style"); style != settings.end() && style->second != "auto") {
        options.path_style = lower_case(style->second) == "path";
    }
    for (const auto& [theirs, ours] : {StorageKey{"s3", "aes256"}, {"kms", "aws:kms"}, {"dsse-kms", "aws:kms:dsse"}}) {
        options.encryption = lower_case(options.encryption) == ours ? theirs : options.encryption;
    }
    return options;
}

inline AzureOptions given_azure_options(const StoreProperties& settings) {
    AzureOptions options = azure_options_from(settings);
    take_property(settings, "adls.endpoint", options.endpoint);
    if (!options.account.empty()) {
        take_property(settings, "endpoint", options.endpoint);
        take_property(settings, "token", options.bearer_token);
    }
    take_property(settings, "adls.tenant-id", options.tenant_id);
    take_property(settings, "adls.client-id", options.client_id);
    take_property(settings, "adls.client-secret", options.client_secret);
    const auto lacking =
        std::ranges::count(std::array{options.tenant_id, options.client_id, options.client_secret}, "");
    if (lacking == 1 || lacking == 2) {
        throw Error(ErrorKind::invalid_argument, "",
                    "the storage options need a service principal's tenant, client id and secret; for another kind "
                    "of identity, set AZURE_CLIENT_ID in the environment");
    }
    return options;
}

inline GcsOptions given_gcs_options(const StoreProperties& settings) {
    GcsOptions options = gcs_options_from(settings);
    options.is_anonymous = storage_flag(settings, "gcs.no-auth").value_or(false);
    take_property(settings, "gcs.credentials-file", options.credentials_file);
    take_property(settings, "gcs.credentials", options.credentials);
    return options;
}

}  // namespace detail

DREDGE_INLINE StorageOptions parse_storage_options(const StoreProperties& given) {
    StoreProperties settings;
    for (const auto& [key, value] : given) {
        const std::string meaning = detail::storage_meaning_of(key);
        if (!meaning.empty() && !value.empty() && settings.emplace(meaning, value).first->second != value) {
            throw Error(ErrorKind::invalid_argument, "",
                        "the storage option " + detail::in_quotes(key) + " contradicts another of the same meaning");
        }
    }
    return {detail::given_s3_options(settings), detail::given_azure_options(settings),
            detail::given_gcs_options(settings)};
}

}  // namespace dredge
