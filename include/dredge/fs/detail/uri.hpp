#pragma once

#include <dredge/core/detail/secrets.hpp>
#include <dredge/core/path.hpp>
#include <dredge/fs/detail/azure/names.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// What is true of a kind of store in every program, whether or not it can open one. Metadata may spell
/// a live file with any of its schemes, and path equality is what protects that file.
struct KnownStore {
    std::string_view name;
    std::string_view schemes;  ///< With spaces between them, the canonical one first.
    /// It gained create-if-absent late, so common writers still look for a name and then write it regardless.
    bool has_blind_writers = false;

    [[nodiscard]] constexpr std::string_view scheme() const { return schemes.substr(0, schemes.find(' ')); }

    [[nodiscard]] constexpr bool has(std::string_view wanted) const {
        for (std::string_view rest = schemes; !rest.empty(); take_prefix(rest, " ")) {
            if (take_while(rest, [](char letter) { return letter != ' '; }) == wanted) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] std::vector<std::string> all_schemes() const {
        const std::vector<std::string_view> all = split(schemes, ' ');
        return {all.begin(), all.end()};
    }
};

inline constexpr KnownStore s3_store{.name = "S3", .schemes = "s3 s3a s3n", .has_blind_writers = true};
inline constexpr KnownStore azure_store{.name = "Azure", .schemes = "abfss abfs wasbs wasb az azure adl"};
inline constexpr KnownStore gcs_store{.name = "Google Cloud Storage", .schemes = "gs gcs"};
inline constexpr std::array known_stores{s3_store, azure_store, gcs_store};

/// Null for a disk, and for a store of the user's own.
inline const KnownStore* known_store(std::string_view scheme) {
    const auto* const found =
        std::ranges::find_if(known_stores, [&](const KnownStore& store) { return store.has(scheme); });
    return found == known_stores.end() ? nullptr : found;
}

/// A known store's URL with its first scheme, its one spelling of a bucket, and no credentials. The key stays as it is,
/// since a doubled slash is part of that. Any other location is not changed.
inline std::string respelled(std::string_view location) {
    const std::string scheme = lower_case(scheme_of(location));
    std::string_view rest = location.substr(scheme.size());
    if (scheme.empty() || !take_prefix(rest, "://")) {
        return std::string(location);
    }
    const bool is_azure_link = scheme == "https" && is_azure_host(lower_case(rest.substr(0, rest.find('/'))));
    const KnownStore* store = is_azure_link ? known_store(azure_store.scheme()) : known_store(scheme);
    if (store == nullptr) {
        return std::string(location);
    }
    rest.remove_prefix(login_in(location).size());
    const std::string start = std::string(store->scheme()) + "://";
    if (store->name != azure_store.name) {
        return start + std::string(rest);
    }
    // A key may have a "?" in it, so nothing but a shared access signature is cut off.
    if (const std::string_view query = signed_query(rest);
        is_azure_link || query.find("sv=") != std::string_view::npos) {
        rest.remove_suffix(query.size());
    }
    return start + azure_spelling(is_azure_link ? percent_decode(rest) : rest);
}

inline Uri parse_uri(std::string_view location) {
    return scheme_of(location).empty() ? split_uri(location) : split_uri(respelled(location));
}

/// A path in metadata that names an Azure container without its account means the table's own account.
inline bool same_store(const Uri& left, const Uri& right) {
    const auto adds_account = [](std::string_view whole, std::string_view container) {
        return take_prefix(whole, container) && whole.starts_with('@');
    };
    return left.scheme == right.scheme &&
           (left.authority == right.authority ||
            (left.scheme == azure_store.scheme() &&
             (adds_account(left.authority, right.authority) || adds_account(right.authority, left.authority))));
}

inline bool same_place(const Uri& left, const Uri& right) { return same_store(left, right) && left.path == right.path; }

/// One spelling for all those of a location.
inline std::string normal_location(std::string_view location) {
    return std::string(without_final_slashes(spelled(parse_uri(location))));
}

inline bool has_blind_writers(std::string_view table) {
    const KnownStore* store = known_store(lower_case(scheme_of(table)));
    return store != nullptr && store->has_blind_writers;
}

}  // namespace dredge::detail
