#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include <cstdint>
#include <functional>
#include <string_view>

namespace dredge::iceberg::detail {

/// A set of paths that stores only a 64-bit hash of each. It can mistake a stranger for a member, so it is used only
/// where that makes Dredge keep a file.
class KeySet {
public:
    using Key = std::uint64_t;

    static Key key_of(std::string_view path) { return std::hash<std::string_view>{}(path); }

    /// Says whether the key is new.
    bool insert(Key key) { return keys_.insert(key).second; }

    [[nodiscard]] bool contains(Key key) const { return keys_.contains(key); }
    [[nodiscard]] std::size_t size() const { return keys_.size(); }

private:
    boost::unordered_flat_set<Key> keys_;
};

}  // namespace dredge::iceberg::detail
