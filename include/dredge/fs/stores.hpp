#pragma once

#include <dredge/fs/location.hpp>

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// Settings for opening a store, under the keys that Iceberg's catalogs vend.
using StoreProperties = std::map<std::string, std::string, std::less<>>;

/// The property under which a store gets the query of a signed URL.
inline constexpr std::string_view signature_property = "url.signature";

/// One kind of store.
struct Store {
    /// In lower case. Paths are spelt with the first.
    std::vector<std::string> schemes{};
    std::function<AnyFs(const StoreProperties&)> open{};
    /// The path that the file system takes for a URL, which comes with the first scheme and no final slash.
    /// Without it, that is the path.
    std::function<std::string(std::string url)> canonical{};
    bool takes_signatures = false;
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
    [[nodiscard]] Location open(std::string_view text, const StoreProperties& properties = {}) const;

    /// The one spelling of a place. A local path becomes absolute, with links resolved as far as it exists.
    /// Throws `invalid_argument`, or `unsupported` for one of Dredge's own stores that was not added.
    [[nodiscard]] std::string canonical(std::string_view text) const;

    /// The file system for a path that is not to be respelt, such as a table's recorded location.
    /// Throws `unsupported` if no store has its scheme.
    [[nodiscard]] AnyFs storage_of(std::string_view path, const StoreProperties& properties = {}) const;

    /// Each place in its canonical spelling, and also as it was typed if that passes a link: metadata may record
    /// either.
    [[nodiscard]] std::vector<std::string> spellings_of(std::span<const std::string> places) const;

private:
    [[nodiscard]] const Store& store_for(const std::string& scheme, std::string_view path, ErrorKind if_unknown) const;

    std::map<std::string, Store> by_scheme_;
};

/// Whether `location` is a path or a `file://` URL.
[[nodiscard]] inline bool is_local(std::string_view location) { return detail::split_uri(location).scheme.empty(); }

/// Whether the canonical `path` is a folder on the local disk. Throws `io` if it cannot tell.
[[nodiscard]] bool is_local_folder(const std::string& path);

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/fs/detail/impl/stores.hpp>
#endif
