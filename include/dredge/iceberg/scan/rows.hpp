#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/iceberg/scan/row_options.hpp>
#include <dredge/iceberg/table.hpp>

// The rows of an Iceberg table. These need the component `iceberg_rewrite`.
namespace dredge::iceberg {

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
