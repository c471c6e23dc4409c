#pragma once

#include <dredge/iceberg/table_handle.hpp>
#include <dredge/trace/options.hpp>
#include <dredge/trace/report.hpp>

namespace dredge::iceberg {

/// Finds the matching rows in every file of the table, and their values in its metadata. It changes nothing, and leaves
/// the remedies to `lake::trace_rows`. It needs the component `iceberg_rewrite`.
[[nodiscard]] trace::Report trace_rows(const TableHandle& table, const trace::Options& options);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/trace.hpp>
#endif
