#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/trace/options.hpp>
#include <dredge/trace/report.hpp>

#include <string>

namespace dredge::delta {

/// Finds the matching rows in every file of the table, and their values in its log. It changes nothing, and leaves the
/// remedies to `lake::trace_rows`. It needs the component `delta_rewrite`.
[[nodiscard]] trace::Report trace_rows(const AnyFs& fs, const std::string& table, const trace::Options& options);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/trace.hpp>
#endif
