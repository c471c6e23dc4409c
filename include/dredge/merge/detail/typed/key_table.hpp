#pragma once

#include <dredge/merge/detail/typed/key_values.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

// Finds the position of a key among keys that are stored elsewhere, so that none is copied.
namespace dredge::detail::merging {

/// Whether equality is known to agree with the order of keys, so that they can be hashed.
template <class Key>
inline constexpr bool is_hashed = std::is_arithmetic_v<Key> || Text<Key>;
template <class Key>
inline constexpr bool is_hashed<std::optional<Key>> = is_hashed<Key>;
template <class... Parts>
inline constexpr bool is_hashed<std::tuple<Parts...>> = (is_hashed<std::remove_cvref_t<Parts>> && ...);

/// The high bits of the result are well mixed. A value hashes as its optional does.
template <class Key>
std::uint64_t hash_key(const Key& key, std::uint64_t seed = 0) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
    if constexpr (is_optional<Key>) {
        return key ? hash_key(*key, seed) : seed;
    } else if constexpr (is_tuple<Key>) {
        std::apply([&](const auto&... parts) { ((seed = hash_key(parts, std::rotl(seed, 27))), ...); }, key);
        return seed;
    } else if constexpr (Text<Key>) {
        return (std::hash<std::string_view>{}(key) ^ seed) * golden_ratio;
    } else if constexpr (std::floating_point<Key>) {
        return ((__builtin_isnan(key) ? 1 : std::hash<Key>{}(key)) ^ seed) * golden_ratio;
    } else {
        return (static_cast<std::uint64_t>(key) ^ seed) * golden_ratio;
    }
}

inline constexpr std::size_t no_position = ~std::size_t{0};

/// `KeyAt` gives the key at a position. Positions are numbered in order of arrival.
template <class KeyAt>
class HashedKeys {
public:
    explicit HashedKeys(KeyAt key_at) : key_at_(key_at) {}

    [[nodiscard]] std::size_t find(const auto& key) { return slot_of(key, hash_key(key)).position; }

    /// For a new key, gives `no_position` after calling `add()`, which must store it at the next position.
    std::size_t find_or_add(const auto& key, const auto& add) {
        const std::uint64_t hash = hash_key(key);
        Slot& slot = slot_of(key, hash);
        if (slot.position != no_position) {
            return slot.position;
        }
        add();
        slot = {hash, size_++};
        if (2 * size_ > slots_.size()) {
            grow();
        }
        return no_position;
    }

private:
    struct Slot {
        std::uint64_t hash = 0;
        std::size_t position = no_position;
    };

    template <class IsSame>
    Slot& probe(std::uint64_t hash, const IsSame& is_same) {
        std::size_t i = hash >> shift_;
        while (slots_[i].position != no_position && !is_same(slots_[i])) {
            i = (i + 1) & (slots_.size() - 1);
        }
        return slots_[i];
    }

    Slot& slot_of(const auto& key, std::uint64_t hash) {
        return probe(hash,
                     [&](const Slot& slot) { return slot.hash == hash && same_key(key_at_(slot.position), key); });
    }

    void grow() {
        const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(2 * slots_.size()));
        --shift_;
        for (const Slot& slot : old) {
            if (slot.position != no_position) {
                probe(slot.hash, [](const Slot& /*taken*/) { return false; }) = slot;
            }
        }
    }

    static constexpr unsigned first_bits = 6;

    KeyAt key_at_;
    std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << first_bits);
    unsigned shift_ = 64 - first_bits;
    std::size_t size_ = 0;
};

/// The same for keys that have only an order.
template <class KeyAt>
class OrderedKeys {
public:
    explicit OrderedKeys(KeyAt key_at) : entries_(ByKey{key_at}) {}

    [[nodiscard]] std::size_t find(const auto& key) const {
        const auto found = entries_.find(key);
        return found == entries_.end() ? no_position : found->position;
    }

    std::size_t find_or_add(const auto& key, const auto& add) {
        const auto next = entries_.lower_bound(key);
        if (next != entries_.end() && !entries_.key_comp()(key, *next)) {
            return next->position;
        }
        add();
        entries_.insert(next, Entry{entries_.size()});
        return no_position;
    }

private:
    struct Entry {
        std::size_t position;
    };

    struct ByKey {
        using is_transparent = void;
        KeyAt key_at;

        bool operator()(const auto& left, const auto& right) const {
            return std::is_lt(compare_keys(key(left), key(right)));
        }

        template <class T>
        [[nodiscard]] decltype(auto) key(const T& item) const {
            if constexpr (std::same_as<T, Entry>) {
                return key_at(item.position);
            } else {
                return item;
            }
        }
    };

    std::set<Entry, ByKey> entries_;
};

template <class Key, class KeyAt>
using KeyTable = std::conditional_t<is_hashed<std::remove_cvref_t<Key>>, HashedKeys<KeyAt>, OrderedKeys<KeyAt>>;

}  // namespace dredge::detail::merging
