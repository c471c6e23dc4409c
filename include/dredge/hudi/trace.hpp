#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/trace/options.hpp>
#include <dredge/trace/report.hpp>

#include <string>

namespace dredge::hudi {

/// Finds the matching rows in every base file and log block of the table, and their values in its timeline. It changes
/// nothing, and leaves the remedies to `lake::trace_rows`. It needs the component `hudi_rewrite`.
[[nodiscard]] trace::Report trace_rows(const AnyFs& fs, const std::string& table, const trace::Options& options);

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/trace.hpp>
#endif
