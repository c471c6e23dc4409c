#pragma once

#include <dredge/iceberg/scan/types.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::iceberg {

struct RowOptions {
    Filter filter{};
    SnapshotChoice snapshot{};
    /// Top-level ones, or empty for all. `_row_id` and `_last_updated_sequence_number` come only by name.
    std::vector<std::string> columns{};
    /// Equality deletes take a quarter of this at a time, however many there are.
    std::uint64_t memory_bytes = std::uint64_t{1} << 30U;
    ReadOptions read{};
    bool uuids_as_text = false;  ///< For people and for JSON, which would otherwise get their bytes in Base64.
};

}  // namespace dredge::iceberg
