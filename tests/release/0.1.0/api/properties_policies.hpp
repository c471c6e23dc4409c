#pragma once

#include <dredge/properties.hpp>
#include <dredge/testing/key_value_laws.hpp>
#include <dredge/testing/memory_kv.hpp>

#include "core_models.hpp"

namespace pin {

// A user's models. Never add a member to one.

struct OwnCursor {
    OwnCursor(const OwnCursor&) = delete;
    OwnCursor& operator=(const OwnCursor&) = delete;

    void seek(std::string_view from, std::string_view limit);
    void next();
    bool valid() const;
    std::string_view key() const;
    std::string_view value() const;
};

struct OwnKv {
    OwnKv(const OwnKv&);
    OwnKv(OwnKv&&) noexcept;
    OwnKv& operator=(const OwnKv&) = delete;

    void write(const properties::KvBatch& batch, properties::Durability durability) const;
    OwnCursor cursor() const;
    void compact(const std::stop_token& stop) const;
    std::uint64_t stored_bytes() const;
};

static_assert(properties::KvCursor<OwnCursor>);
static_assert(properties::KeyValueStore<OwnKv>);
static_assert(std::semiregular<properties::KvBatch>);

PIN_FIELDS(properties::RocksOptions, FIELD(create, bool), FIELD(cache_bytes, std::size_t));

inline void key_value_batches(properties::KvBatch& batch, const properties::KvBatch& full) {
    enumerators({properties::Durability::synced, properties::Durability::buffered});
    batch.put(text, text);
    batch.erase(text);
    returns<bool>(full.empty());
    returns<std::size_t>(full.size());
    returns<std::size_t>(full.bytes());
    full.for_each([](std::string_view /*key*/, std::optional<std::string_view> /*value*/) {});
}

/// What a program may call on any of the library's key-value stores.
template <properties::KeyValueStore Kv>
void key_value_members(const Kv& kv) {
    kv.write(given<properties::KvBatch>(), properties::Durability::synced);
    kv.compact(given<std::stop_token>());
    returns<std::uint64_t>(kv.stored_bytes());

    typename Kv::Cursor cursor = kv.cursor();
    cursor.seek(text, text);
    cursor.next();
    returns<bool>(std::as_const(cursor).valid());
    returns<std::string_view>(std::as_const(cursor).key());
    returns<std::string_view>(std::as_const(cursor).value());
}

inline void key_value_stores() {
    key_value_members(properties::RocksKv(string));
    const properties::RocksKv rocks(string, given<properties::RocksOptions>());
    returns<properties::RocksKv::Cursor>(properties::RocksKv::Cursor(rocks));

    const testing::MemoryKv memory;
    key_value_members(memory);
    returns<testing::MemoryKv::Cursor>(testing::MemoryKv::Cursor(given<std::shared_ptr<const TextMap>>()));
    returns<testing::MemoryKv>(memory.reopened());
    returns<testing::MemoryKv>(memory.reopened(given<testing::FaultScript>()));
    returns<Names>(testing::check_key_value_laws(given<OwnKv>()));
}

}  // namespace pin
