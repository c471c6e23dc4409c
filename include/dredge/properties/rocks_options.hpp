#pragma once

#include <cstddef>

namespace dredge::properties {

struct RocksOptions {
    /// Whether a missing or empty folder becomes a new store.
    bool create = true;
    std::size_t cache_bytes = std::size_t{128} << 20U;
};

}  // namespace dredge::properties
