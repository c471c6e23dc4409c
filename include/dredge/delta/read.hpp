#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/row_set.hpp>
#include <dredge/delta/scan.hpp>

#include <string>
#include <vector>

// The rows of a Delta table. These need the component `delta_rewrite`.
namespace dredge::delta {

/// The rows that a file's deletion vector marks; none if it has no vector. Throws `corrupt` unless the vector has the
/// size, the checksum and the count that the log gives.
[[nodiscard]] RowSet read_deleted_rows(const Table& table, const ScannedFile& file);

struct ReadOptions {
    /// Its filter is applied to each row too.
    ScanOptions scan{};
    std::vector<std::string> columns{};  ///< Empty for all.
};

/// The table's rows in the order of their files' arrival, with column mapping, widening, partition values and deletion
/// vectors applied. See `rewrite::read_rows` for what it refuses.
[[nodiscard]] BatchStream read_rows(const Table& table, const ReadOptions& options = {});

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/read.hpp>
#endif
