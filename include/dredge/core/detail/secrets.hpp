#pragma once

#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

// Credentials that people put into URLs.
namespace dredge::detail {

/// The "?..." of a URL if that carries a signature; otherwise empty. Any other "?" may be part of a file's name.
inline std::string_view signed_query(std::string_view url) {
    const std::string_view query = url.substr(std::min(url.find('?'), url.size()));
    const auto is_signature = [](std::string_view parameter) {
        take_prefix(parameter, "?");
        const std::string name = lower_case(parameter.substr(0, parameter.find('=') + 1));
        return name == "sig=" || name.ends_with("signature=") || name.ends_with("token=") ||
               name.ends_with("password=");
    };
    return !query.empty() && std::ranges::any_of(split(query, '&'), is_signature) ? query : url.substr(url.size());
}

/// The "user:password@" of a URL, or empty. A cloud's secret key may have slashes in it, which a port has not.
inline std::string_view login_in(std::string_view url) {
    const auto start = url.find("://");
    url.remove_prefix(start == std::string_view::npos ? url.size() : start + 3);
    const std::string_view host = url.substr(0, url.find_first_of("/@"));
    const auto colon = host.find(':');
    const bool has_port =
        url.substr(host.size()).starts_with('/') && std::ranges::all_of(host.substr(host.rfind(':') + 1), is_digit);
    return url.substr(0, colon == std::string_view::npos || has_port ? 0 : url.find('@') + 1);
}

/// `url` without a login or a signed query.
inline std::string without_credentials(std::string_view url) {
    url.remove_suffix(signed_query(url).size());
    const std::string_view login = login_in(url);
    return std::string(url).erase(static_cast<std::size_t>(login.data() - url.data()), login.size());
}

/// `text` with that done to each URL in it.
inline std::string without_secrets(std::string_view text) {
    std::string result;
    for (auto start = text.find("://"); start != std::string_view::npos; start = text.find("://")) {
        const auto query = text.find('?', start);
        // A path may have spaces in it, which a query has not.
        const auto last_word = query < text.find("://", start + 3) ? query : start;
        const auto end = std::min(text.find_first_of(" '\"\n", last_word), text.size());
        result += text.substr(0, start);
        result += without_credentials(text.substr(start, end - start));
        text.remove_prefix(end);
    }
    return result += text;
}

}  // namespace dredge::detail
