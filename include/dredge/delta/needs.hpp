#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/delta/table.hpp>
#include <dredge/table/needs.hpp>

#include <cstddef>
#include <string>

// Which files a table needs, for the cleaners of other tables and for the trash.
namespace dredge::delta {

/// Shows the files of the latest version, of the versions within the table's retention, and of pending commits.
/// Throws if the log cannot be read whole.
void declare_needs(const Table& table, Time now, NeedsCollector& needs);

/// Shows every file that any line or checkpoint of a damaged log still names.
void salvage_needs(const AnyFs& fs, const std::string& table, std::size_t threads, NeedsCollector& needs);

/// A plan with no files, for a cleaner of the caller's own. It throws as `plan_cleanup` does unless Dredge may delete
/// here.
[[nodiscard]] Plan empty_plan(const Table& table);

/// Judges each file by the retention of the run that took it. Throws if the log cannot be read whole.
[[nodiscard]] NeedsTest needs_test(const Table& table, Time now);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/needs.hpp>
#endif
