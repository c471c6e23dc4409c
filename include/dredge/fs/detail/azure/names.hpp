#pragma once

#include <dredge/core/path.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

// The many spellings of a place in Azure Storage.
namespace dredge::detail {

/// What follows "account.blob." or "account.dfs." in the hosts of Azure's clouds, and of OneLake.
inline constexpr std::array<std::string_view, 4> azure_domains{"core.windows.net", "core.usgovcloudapi.net",
                                                               "core.chinacloudapi.cn", "fabric.microsoft.com"};

constexpr bool is_azure_host(std::string_view host) {
    return std::ranges::any_of(azure_domains, [&](std::string_view domain) {
        std::string_view rest = host;
        return take_suffix(rest, domain) && (rest.ends_with(".blob.") || rest.ends_with(".dfs."));
    });
}

/// "account.dfs.domain" for each host of an account, and for its bare name.
inline std::string azure_host(std::string_view given) {
    const std::string host = replaced(replaced(lower_case(given), ".privatelink.", "."), ".blob.", ".dfs.");
    return host.find('.') == std::string::npos ? host + ".dfs." + std::string(azure_domains.front()) : host;
}

/// Takes what follows "://" in "container@host/path", "host/container/path" or "container/path", and gives the first
/// form. The last stays as it is: its account comes from settings.
inline std::string azure_spelling(std::string_view rest) {
    const auto until_slash = [](char letter) { return letter != '/'; };
    const std::string_view authority = take_while(rest, until_slash);
    if (const auto at = authority.find('@'); at != std::string_view::npos) {
        return std::string(authority.substr(0, at + 1)) + azure_host(authority.substr(at + 1)) + std::string(rest);
    }
    if (authority.find('.') != std::string_view::npos && take_prefix(rest, "/")) {
        const std::string container(take_while(rest, until_slash));
        return container + "@" + azure_host(authority) + std::string(rest);
    }
    return std::string(authority) + std::string(rest);
}

}  // namespace dredge::detail
