#pragma once

#include <dredge/properties.hpp>

#include "support/scratch.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::properties::bench {

using Store = PropertyStore<RocksKv>;

inline constexpr std::int64_t records_per_entity = 10;
inline constexpr std::int64_t batch_records = 1000;

inline std::string entity_name(std::int64_t number) { return "host-" + dredge::detail::zero_padded(number, 8); }

inline std::vector<Record> make_batch(std::int64_t first) {
    std::vector<Record> records;
    for (std::int64_t i = first; i < first + batch_records; ++i) {
        records.push_back(
            {"disk",
             entity_name(i / records_per_entity),
             {{"device", "sd" + std::to_string(i % records_per_entity)}},
             {{"fs", "xfs"}, {"serial", std::to_string(static_cast<std::uint64_t>(i) * 0x9E3779B97F4A7C15U)}},
             Time{Duration{1'700'000'000'000 + i}}});
    }
    return records;
}

inline void fill(Store& store, std::int64_t records) {
    for (std::int64_t first = 0; first < records; first += batch_records) {
        store.insert(make_batch(first));
    }
    store.compact();
}

}  // namespace dredge::properties::bench
