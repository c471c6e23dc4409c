#pragma once

#include <dredge/fs/detail/local_paths.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/location.hpp>
#include <dredge/fs/posix.hpp>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// Settings for opening a store, under the keys that Iceberg's catalogs vend.
using StoreProperties = std::map<std::string, std::string, std::less<>>;

/// One kind of store.
struct Store {
    /// In lower case. Paths are spelt with the first.
    std::vector<std::string> schemes{};
    std::function<AnyFs(const StoreProperties&)> open{};
    /// The path that the file system takes for a URL, which comes with the first scheme and no final slash.
    /// Without it, that is the path.
    std::function<std::string(std::string url)> canonical{};
};

/// Maps a path or a URL to the file system that serves it. A new one knows only the local disk.
class Stores {
public:
    /// A later store takes a scheme over from an earlier one.
    Stores& add(const Store& store) {
        for (const std::string& scheme : store.schemes) {
            by_scheme_[scheme] = store;
        }
        return *this;
    }

    /// Opens a path or a URL, with or without a final slash. Throws like `canonical`.
    [[nodiscard]] Location open(std::string_view text, const StoreProperties& properties = {}) const {
        std::string path = canonical(text);
        return {storage_of(path, properties), std::move(path)};
    }

    /// The one spelling of a place. A local path becomes absolute, with links resolved as far as it exists.
    /// Throws `invalid_argument`, or `unsupported` for one of Dredge's own stores that was not added.
    [[nodiscard]] std::string canonical(std::string_view text) const {
        if (text.empty()) {
            throw Error(ErrorKind::invalid_argument, "", "the path is empty; write '.' for the current folder");
        }
        const detail::Uri uri = detail::split_uri(text);
        if (uri.scheme.empty()) {
            return detail::resolved_path(detail::scheme_of(text).empty() ? std::string(text)
                                                                         : detail::percent_decode(uri.path));
        }
        const Store& store = store_for(uri.scheme, text, ErrorKind::invalid_argument);
        const std::string start = store.schemes.front() + "://";
        if (uri.authority.empty()) {
            throw Error(ErrorKind::invalid_argument, text, "the URL has no bucket; write " + start + "bucket/folder");
        }
        std::string url = start + std::string(detail::without_final_slashes(text.substr(text.find("//") + 2)));
        return store.canonical ? store.canonical(std::move(url)) : url;
    }

    /// The file system for a path that is not to be respelt, such as a table's recorded location.
    /// Throws `unsupported` if no store has its scheme.
    [[nodiscard]] AnyFs storage_of(std::string_view path, const StoreProperties& properties = {}) const {
        const std::string scheme = detail::split_uri(path).scheme;
        return scheme.empty() ? AnyFs(PosixFs{}) : store_for(scheme, path, ErrorKind::unsupported).open(properties);
    }

    /// Each place in its canonical spelling, and also as it was typed if that passes a link: metadata may record
    /// either.
    [[nodiscard]] std::vector<std::string> spellings_of(std::span<const std::string> places) const {
        std::vector<std::string> spellings;
        for (const std::string& place : places) {
            spellings.push_back(canonical(place));
            if (auto typed = detail::unresolved_path(place); typed && *typed != spellings.back()) {
                spellings.push_back(std::move(*typed));
            }
        }
        return spellings;
    }

private:
    [[nodiscard]] const Store& store_for(const std::string& scheme, std::string_view path, ErrorKind if_unknown) const {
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

    std::map<std::string, Store> by_scheme_;
};

/// Whether `location` is a path or a `file://` URL.
[[nodiscard]] inline bool is_local(std::string_view location) { return detail::split_uri(location).scheme.empty(); }

/// Whether the canonical `path` is a folder on the local disk. Throws `io` if it cannot tell.
[[nodiscard]] inline bool is_local_folder(const std::string& path) { return is_local(path) && detail::is_folder(path); }

}  // namespace dredge
