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

/// `key_at` gives the key at a position. Positions are numbered in order of arrival.
class HashedKeys {
public:
    [[nodiscard]] std::size_t find(const auto& key, auto key_at) {
        return slot_of(key, hash_key(key), key_at).position;
    }

    /// For a new key, gives `no_position` after calling `add()`, which must store it at the next position.
    [[gnu::always_inline]] std::size_t find_or_add(const auto& key, auto key_at, const auto& add) {
        const std::uint64_t hash = hash_key(key);
        Slot& slot = slot_of(key, hash, key_at);
        if (slot.position != no_position) {
            return slot.position;
        }
        add();
        slot = {hash, size_++};
        if (size_ > last_slot_ / 2) {
            grow();
        }
        return no_position;
    }

private:
    struct Slot {
        std::uint64_t hash = 0;
        std::size_t position = no_position;
    };

    [[gnu::always_inline]] Slot& probe(std::uint64_t hash, const auto& is_same) {
        std::size_t i = hash >> shift_;
        while (slots_[i].position != no_position && !is_same(slots_[i])) {
            i = (i + 1) & last_slot_;
        }
        return slots_[i];
    }

    [[gnu::always_inline]] Slot& slot_of(const auto& key, std::uint64_t hash, auto key_at) {
        return probe(hash, [&](const Slot& slot) { return slot.hash == hash && same_key(key_at(slot.position), key); });
    }

    /// A small table grows fourfold, which wastes little and halves the moving of slots.
    void grow() {
        constexpr std::size_t small_table_slots = 16384;
        const unsigned more_bits = slots_.size() < small_table_slots ? 2 : 1;
        const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() << more_bits));
        shift_ -= more_bits;
        last_slot_ = slots_.size() - 1;
        for (const Slot& slot : old) {
            if (slot.position != no_position) {
                probe(slot.hash, [](const Slot& /*taken*/) { return false; }) = slot;
            }
        }
    }

    static constexpr unsigned first_bits = 6;

    std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << first_bits);
    std::size_t last_slot_ = slots_.size() - 1;
    unsigned shift_ = 64 - first_bits;
    std::size_t size_ = 0;
};

/// The same for keys that have only an order.
template <class KeyAt>
class OrderedKeys {
public:
    [[nodiscard]] std::size_t find(const auto& key, KeyAt /*key_at*/) const {
        const auto found = entries_.find(key);
        return found == entries_.end() ? no_position : found->position;
    }

    std::size_t find_or_add(const auto& key, KeyAt key_at, const auto& add) {
        const auto next = entries_.lower_bound(key);
        if (next != entries_.end() && !ByKey{}(key, *next)) {
            return next->position;
        }
        add();
        entries_.insert(next, Entry{entries_.size(), key_at});
        return no_position;
    }

private:
    struct Entry {
        std::size_t position;
        KeyAt key_at;
    };

    struct ByKey {
        using is_transparent = void;

        bool operator()(const auto& left, const auto& right) const {
            return std::is_lt(compare_keys(key(left), key(right)));
        }

        template <class T>
        static decltype(auto) key(const T& item) {
            if constexpr (std::same_as<T, Entry>) {
                return item.key_at(item.position);
            } else {
                return item;
            }
        }
    };

    std::set<Entry, ByKey> entries_;
};

template <class Key, class KeyAt>
using KeyTable = std::conditional_t<is_hashed<std::remove_cvref_t<Key>>, HashedKeys, OrderedKeys<KeyAt>>;

}  // namespace dredge::detail::merging
