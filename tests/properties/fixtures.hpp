#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/properties.hpp>
#include <dredge/testing/memory_kv.hpp>

#include "support/support.hpp"

namespace dredge::properties::test {

using namespace dredge::test;
using testing::MemoryKv;
using MemoryStore = PropertyStore<MemoryKv, ManualClock>;
using DiskStore = PropertyStore<RocksKv, ManualClock>;

inline Time at(std::int64_t milliseconds) { return Time{Duration{milliseconds}}; }

inline Record record_at(std::int64_t time, std::string entity = "e", NamedValues key = {},
                        NamedValues tags = {{"n", "v"}}) {
    return {"t", std::move(entity), std::move(key), std::move(tags), at(time)};
}

/// Record i is dated i, and a hundred share an entity.
inline std::vector<Record> numbered(int count) {
    std::vector<Record> records;
    records.reserve(count);
    for (int i = 0; i < count; ++i) {
        records.push_back(record_at(i, "e" + std::to_string(i / 100), {{"id", dredge::detail::zero_padded(i, 40)}}));
    }
    return records;
}

inline Query everything() { return {.type = "t", .entities = {"*"}}; }

inline std::string entities_of(const std::vector<Record>& records) {
    std::string names;
    for (const Record& record : records) {
        names += (names.empty() ? "" : " ") + record.entity;
    }
    return names;
}

/// A store in memory whose clock reads 100 ms.
struct WithStore {
    ManualClock clock{at(100)};
    MemoryKv kv;
    MemoryStore store{kv, clock};
};

}  // namespace dredge::properties::test
