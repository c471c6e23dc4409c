#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/fs/detail/local_paths.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/fs/stores.hpp>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

DREDGE_INLINE Location Stores::open(std::string_view text, const StoreProperties& properties) const {
    std::string path = canonical(text);
    StoreProperties settings = properties;
    if (const std::string_view query = is_local(path) ? "" : detail::signed_query(text); !query.empty()) {
        settings[std::string(signature_property)] = query.substr(1);
    }
    return {storage_of(path, settings), std::move(path)};
}

DREDGE_INLINE std::string Stores::canonical(std::string_view text) const {
    if (text.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "the path is empty; write '.' for the current folder");
    }
    const std::string respelled = detail::respelled(text);
    const detail::Uri uri = detail::split_uri(respelled);
    if (uri.scheme.empty()) {
        return detail::resolved_path(detail::scheme_of(text).empty() ? std::string(text)
                                                                     : detail::percent_decode(uri.path));
    }
    const Store& store = store_for(uri.scheme, text, ErrorKind::invalid_argument);
    const std::string start = store.schemes.front() + "://";
    if (uri.authority.empty()) {
        throw Error(ErrorKind::invalid_argument, text, "the URL has no bucket; write " + start + "bucket/folder");
    }
    const bool is_signed = !detail::signed_query(store.takes_signatures ? respelled : text).empty();
    if (detail::known_store(uri.scheme) != nullptr && (is_signed || !detail::login_in(text).empty())) {
        throw Error(ErrorKind::invalid_argument, text,
                    "the URL has credentials in it; give them in the store's standard settings");
    }
    const std::string_view rest = std::string_view(respelled).substr(respelled.find("//") + 2);
    std::string url = start + std::string(detail::without_final_slashes(rest));
    return store.canonical ? store.canonical(std::move(url)) : url;
}

DREDGE_INLINE AnyFs Stores::storage_of(std::string_view path, const StoreProperties& properties) const {
    const std::string scheme = detail::split_uri(path).scheme;
    return scheme.empty() ? AnyFs(PosixFs{}) : store_for(scheme, path, ErrorKind::unsupported).open(properties);
}

DREDGE_INLINE std::vector<std::string> Stores::spellings_of(std::span<const std::string> places) const {
    std::vector<std::string> spellings;
    for (const std::string& place : places) {
        spellings.push_back(canonical(place));
        if (auto typed = detail::unresolved_path(place); typed && *typed != spellings.back()) {
            spellings.push_back(std::move(*typed));
        }
    }
    return spellings;
}

DREDGE_INLINE const Store& Stores::store_for(const std::string& scheme, std::string_view path,
                                             ErrorKind if_unknown) const {
    if (const auto found = by_scheme_.find(scheme); found != by_scheme_.end()) {
        return found->second;
    }
    if (const detail::KnownStore* known = detail::known_store(scheme)) {
        throw Error(ErrorKind::unsupported, path, "this program was built without " + std::string(known->name));
    }
    std::string supported = "local paths, file://";
    for (const auto& [name, store] : by_scheme_) {
        supported += name == store.schemes.front() ? ", " + name + "://" : "";
    }
    throw Error(if_unknown, path, "only these are supported: " + supported);
}

DREDGE_INLINE bool is_local_folder(const std::string& path) { return is_local(path) && detail::is_folder(path); }

}  // namespace dredge
