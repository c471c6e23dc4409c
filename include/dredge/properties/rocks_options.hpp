#pragma once

#include <cstddef>

namespace dredge::properties {

struct RocksOptions {
    /// Whether a missing or empty folder becomes a new store.
    bool create = true;
    /// Of decompressed blocks. It is the most that reading can add to the process's memory.
    std::size_t cache_bytes = std::size_t{32} << 20U;
};

}  // namespace dredge::properties
