#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::properties {

/// Puts and erasures that take effect together, in order.
class KvBatch {
public:
    void put(std::string_view key, std::string_view value) {
        entries_.push_back({key.size(), value.size()});
        bytes_ += key;
        bytes_ += value;
    }

    void erase(std::string_view key) {
        entries_.push_back({key.size(), std::nullopt});
        bytes_ += key;
    }

    void reserve(std::size_t entries, std::size_t bytes) {
        entries_.reserve(entries);
        bytes_.reserve(bytes);
    }

    [[nodiscard]] bool empty() const { return entries_.empty(); }
    [[nodiscard]] std::size_t size() const { return entries_.size(); }
    [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

    /// Calls `visit(key, value)` for each entry. An erasure has no value.
    template <class Visit>
    void for_each(Visit visit) const {
        std::string_view rest = bytes_;
        for (const Entry& entry : entries_) {
            std::optional<std::string_view> value;
            if (entry.value_size) {
                value = rest.substr(entry.key_size, *entry.value_size);
            }
            visit(rest.substr(0, entry.key_size), value);
            rest.remove_prefix(entry.key_size + entry.value_size.value_or(0));
        }
    }

private:
    struct Entry {
        std::size_t key_size;
        std::optional<std::size_t> value_size;
    };

    std::string bytes_;
    std::vector<Entry> entries_;
};

enum class Durability {
    synced,    ///< The write survives a power failure.
    buffered,  ///< It survives the process, and a power failure once a later write is synced.
};

/// Reads one unchanging view of a `KeyValueStore`, in bytewise order of keys, on one thread.
///
/// `seek(from, limit)` goes to the first key in [from, limit), and may be called again at any
/// time. `valid()` is false at the end of that range. Views of a key and value last until it moves.
template <class C>
concept KvCursor = requires(C& cursor, std::string_view key) {
    cursor.seek(key, key);
    cursor.next();
    { cursor.valid() } -> std::same_as<bool>;
    { cursor.key() } -> std::same_as<std::string_view>;
    { cursor.value() } -> std::same_as<std::string_view>;
};

/// A synced batch of puts that is too large for memory. Keys rise. Without a `commit`, it changes nothing.
class KvLoad {
public:
    virtual ~KvLoad() = default;
    virtual void put(std::string_view key, std::string_view value) = 0;
    virtual void commit() = 0;
};

/// The ordered key-value policy of `PropertyStore`.
///
/// It is a cheap handle: copies reach the same data, from any thread. Failures are thrown as
/// `Error`. `testing::check_key_value_laws` checks a model.
///
/// - `write(batch, durability)` is atomic. After a crash, the writes that remain are the earliest ones.
/// - `cursor()` sees every write that has returned, and none that starts later.
/// - `compact(stop)` gives back the space of erased and overwritten entries, and changes nothing
///   that can be read. It may throw `cancelled` once asked to stop.
/// - `stored_bytes()` is the space in use.
template <class Kv>
concept KeyValueStore = std::copy_constructible<Kv> && requires(const Kv& kv, const KvBatch& batch) {
    kv.write(batch, Durability::synced);
    { kv.cursor() } -> KvCursor;
    kv.compact(std::stop_token{});
    { kv.stored_bytes() } -> std::same_as<std::uint64_t>;
};

/// Optional. Without it, the markers of a delete are one batch in memory.
template <class Kv>
concept LoadsInBulk = requires(const Kv& kv) {
    { kv.begin_load() } -> std::same_as<std::unique_ptr<KvLoad>>;
};

}  // namespace dredge::properties
