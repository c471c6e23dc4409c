#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/iceberg/scan/types.hpp>
#include <dredge/iceberg/table.hpp>

#include <cstdint>
#include <string>
#include <vector>

// The rows of an Iceberg table. These need the component `iceberg_rewrite`.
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

/// The table's rows in the order of their files' arrival, with all three kinds of delete applied. A column is found by
/// its id, or by the name mapping in a file that has no ids. One that a file lacks has its identity partition's value,
/// or its initial default, or null.
///
/// A file that is not Parquet, or is encrypted, is `unsupported`. See `rewrite::read_rows` for what else it refuses.
[[nodiscard]] BatchStream read_rows(const AnyFs& fs, const Table& table, const RowOptions& options = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/read.hpp>
#endif
