#pragma once

#include <dredge/fs/azure_options.hpp>
#include <dredge/fs/detail/azure/names.hpp>
#include <dredge/fs/detail/object/requests.hpp>

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Where one account is, and at most one of its secrets.
struct AzureAccess {
    std::string account{};
    std::string blob_url{};
    std::string dfs_url{};
    std::string key{};
    std::string sas_token{};
    std::string bearer_token{};
};

/// The options, completed from the environment.
class AzureSettings {
public:
    explicit AzureSettings(AzureOptions options) : given_(std::move(options)) {
        add_connection_string(given_.connection_string);
        add_connection_string(first_variable({"AZURE_STORAGE_CONNECTION_STRING"}));
        add({.account = first_variable({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"}),
             .account_key =
                 first_variable({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_ACCESS_KEY"}),
             .sas_token = first_variable({"AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_SAS_KEY"}),
             .endpoint = first_variable({"AZURE_STORAGE_SERVICE_ENDPOINT", "AZURE_STORAGE_ENDPOINT"})});
        given_.account = given_.account.empty() ? account_in(given_.endpoint) : given_.account;
    }

    [[nodiscard]] const AzureOptions& given() const { return given_; }

    /// `authority` as "container@account.dfs.domain". `path` is for messages.
    [[nodiscard]] std::string with_account(std::string_view authority, std::string_view path) const {
        if (authority.find('@') != std::string_view::npos) {
            return std::string(authority);
        }
        if (given_.account.empty()) {
            throw Error(ErrorKind::invalid_argument, path,
                        "the URL names no account; set AZURE_STORAGE_ACCOUNT, or write "
                        "abfss://container@account.dfs.core.windows.net/folder");
        }
        return std::string(authority) + "@" + lower_case(given_.account) + ".dfs." + domain_;
    }

    [[nodiscard]] AzureAccess access_to(const std::string& host, std::string_view path) const {
        AzureAccess access{.account = host.substr(0, host.find('.'))};
        const bool is_given = given_.account.empty() || lower_case(given_.account) == access.account;
        const std::string endpoint = endpoint_of(access.account, path);
        // A location that a catalog gives must not lead the user's credentials to just any host.
        if (endpoint.empty() && !is_azure_host(host) && host != access.account + ".dfs." + domain_) {
            throw Error(
                ErrorKind::invalid_argument, path,
                in_quotes(host) +
                    " is not a host of Azure Storage; name it in AZURE_STORAGE_SERVICE_ENDPOINT if it is meant");
        }
        access.blob_url =
            without_final_slashes(replaced(endpoint.empty() ? "https://" + host : endpoint, ".dfs.", ".blob."));
        access.dfs_url = replaced(access.blob_url, ".blob.", ".dfs.");
        if (const auto own = given_.sas_tokens.find(access.account); own != given_.sas_tokens.end()) {
            access.sas_token = own->second;
        } else if (is_given && !given_.sas_token.empty()) {
            access.sas_token = given_.sas_token;
        } else if (!given_.bearer_token.empty()) {
            access.bearer_token = given_.bearer_token;
        } else if (is_given) {
            access.key = given_.account_key;
        }
        access.sas_token.erase(0, access.sas_token.starts_with('?') ? 1 : 0);
        return access;
    }

private:
    /// Empty for Azure's own. Another account's endpoint would lead to another container of the same name.
    [[nodiscard]] std::string endpoint_of(const std::string& account, std::string_view path) const {
        if (const auto own = given_.endpoints.find(account); own != given_.endpoints.end()) {
            return own->second;
        }
        const bool names_account = is_azure_host(lower_case(split_uri(given_.endpoint).authority));
        const std::string owner = lower_case(names_account ? account_in(given_.endpoint) : given_.account);
        if (!given_.endpoint.empty() && owner != account) {
            throw Error(
                ErrorKind::invalid_argument, path,
                "the Azure settings give an endpoint for the account " + in_quotes(owner) + ", and none for this one");
        }
        return given_.endpoint;
    }

    /// An emulator has it in the path.
    static std::string account_in(std::string_view endpoint) {
        const Uri uri = split_uri(endpoint);
        return uri.path.size() > 1 ? std::string(base_name(uri.path))
                                   : uri.authority.substr(0, uri.authority.find('.'));
    }

    /// What came earlier stands, and the settings of two accounts are never mixed.
    void add(const AzureOptions& more) {
        if (!given_.account.empty() && !more.account.empty() &&
            lower_case(given_.account) != lower_case(more.account)) {
            return;
        }
        given_.account = given_.account.empty() ? more.account : given_.account;
        given_.endpoint = given_.endpoint.empty() ? more.endpoint : given_.endpoint;
        if (given_.account_key.empty() && given_.sas_token.empty() && given_.bearer_token.empty() &&
            given_.client_secret.empty()) {
            given_.account_key = more.account_key;
            given_.sas_token = more.sas_token;
        }
    }

    /// The SDK's parser is not public.
    void add_connection_string(std::string_view text) {
        if (trim(text).empty()) {
            return;
        }
        std::map<std::string, std::string> fields;
        for (std::string_view field : split(text, ';')) {
            const std::string name = lower_case(trim(take_while(field, [](char letter) { return letter != '='; })));
            take_prefix(field, "=");
            fields[name] = trim(field);
        }
        AzureOptions more{.account = fields["accountname"],
                          .account_key = fields["accountkey"],
                          .sas_token = fields["sharedaccesssignature"],
                          .endpoint = fields["blobendpoint"]};
        if (more.account.empty()) {
            more.account = account_in(more.endpoint);
        }
        if (more.account.empty()) {
            throw Error(ErrorKind::invalid_argument, "",
                        "the Azure connection string has neither an AccountName nor a BlobEndpoint");
        }
        add(more);
        if (!fields["endpointsuffix"].empty() && given_.account == more.account) {
            domain_ = lower_case(fields["endpointsuffix"]);
        }
    }

    AzureOptions given_;
    std::string domain_{azure_domains.front()};
};

}  // namespace dredge::detail
