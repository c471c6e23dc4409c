#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// A set of paths that stores only a 64-bit hash of each, in at most 32 bytes. It can mistake a
/// stranger for a member, so it is used only where that makes Dredge keep a file.
class KeySet {
public:
    using Key = std::uint64_t;

    /// Never 0, which marks a free slot.
    static Key key_of(std::string_view path) { return std::max<Key>(std::hash<std::string_view>{}(path), 1); }

    /// Says whether the key is new.
    bool insert(Key key) {
        if (2 * (size_ + 1) > slots_.size()) {
            for (const Key old : std::exchange(slots_, std::vector<Key>(2 * slots_.size()))) {
                slots_[position_of(old)] = old;
            }
        }
        const bool is_new = std::exchange(slots_[position_of(key)], key) == 0;
        size_ += is_new ? 1 : 0;
        return is_new;
    }

    [[nodiscard]] bool contains(Key key) const { return slots_[position_of(key)] != 0; }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    [[nodiscard]] std::size_t position_of(Key key) const {
        const std::size_t mask = slots_.size() - 1;
        std::size_t position = key & mask;
        while (slots_[position] != 0 && slots_[position] != key) {
            position = (position + 1) & mask;
        }
        return position;
    }

    std::vector<Key> slots_ = std::vector<Key>(16);
    std::size_t size_ = 0;
};

}  // namespace dredge::iceberg::detail
