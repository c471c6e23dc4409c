#pragma once

#include <dredge/fs/stores.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Overwrites `field` if the catalog has vended `key`.
inline void take_property(const StoreProperties& properties, std::string_view key, std::string& field) {
    if (const auto found = properties.find(key); found != properties.end()) {
        field = found->second;
    }
}

/// A `Store::open` that gives the same file system for the same properties, so that the tables of a lake share its
/// connections, its credentials and what it knows of its buckets.
inline std::function<AnyFs(const StoreProperties&)> sharing_clients(std::function<AnyFs(const StoreProperties&)> open) {
    struct Opened {
        std::mutex mutex;
        std::map<StoreProperties, AnyFs> by_properties;
    };
    return [open = std::move(open), opened = std::make_shared<Opened>()](const StoreProperties& properties) {
        constexpr std::size_t most_clients = 64;  // A catalog may vend new credentials at each load.
        const std::scoped_lock lock(opened->mutex);
        if (const auto found = opened->by_properties.find(properties); found != opened->by_properties.end()) {
            return found->second;
        }
        if (opened->by_properties.size() == most_clients) {
            opened->by_properties.clear();
        }
        return opened->by_properties.emplace(properties, open(properties)).first->second;
    };
}

}  // namespace dredge::detail
