#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/stores.hpp>

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace dredge {

/// What a catalog gives its clients to reach a table's files.
struct Vended {
    StoreProperties settings{};
    /// Each beats `settings` for the paths that start with its prefix. `add` spells the prefixes.
    std::map<std::string, StoreProperties> credentials{};

    /// `prefix` may be a bare scheme.
    void add(std::string_view prefix, StoreProperties properties) {
        const detail::KnownStore* store = detail::known_store(prefix);
        credentials.emplace(store != nullptr ? std::string(store->scheme()) : detail::respelled(prefix),
                            std::move(properties));
    }

    /// The longest that fits; empty if none does.
    [[nodiscard]] std::string prefix_of(std::string_view path) const {
        std::string longest;
        for (const auto& [prefix, properties] : credentials) {
            longest = path.starts_with(prefix) ? prefix : longest;
        }
        return longest;
    }

    [[nodiscard]] StoreProperties properties_for(std::string_view path) const {
        const auto found = credentials.find(prefix_of(path));
        StoreProperties properties = found == credentials.end() ? StoreProperties{} : found->second;
        properties.insert(settings.begin(), settings.end());
        return properties;
    }

    bool operator==(const Vended&) const = default;
};

}  // namespace dredge
