#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/table/needs.hpp>

#include <cstddef>
#include <string>
#include <vector>

// Which files and places are a table's, for the cleaners of other tables and for the trash.
namespace dredge::iceberg {

/// Shows the files of every ref, and of the snapshots within the table's retention. Throws if one cannot be read.
void declare_needs(const TableHandle& table, Time now, std::size_t threads, NeedsCollector& needs);

/// Shows every file that a damaged table still names, going by the metadata file that was written last among those that
/// read.
void salvage_needs(const AnyFs& fs, const std::string& root, std::size_t threads, NeedsCollector& needs);

/// A file is needed if any snapshot reaches it. Throws if one cannot be read.
[[nodiscard]] NeedsTest needs_test(const TableHandle& table, std::size_t threads = 0);

/// A plan with no files, for a cleaner of the caller's own. It throws as `plan_expiry` does unless Dredge may delete
/// here.
[[nodiscard]] Plan empty_plan(const TableHandle& table, std::size_t threads = 0);

/// The folders outside its own into which the table's properties send its files.
[[nodiscard]] std::vector<std::string> outside_folders(const Table& table);

/// What shows that another system made this table as a view of its own files; empty if nothing does.
[[nodiscard]] std::string derivation(const Table& table);

/// Throws `refused` if another system owns or shares the table's folder. Every cleaner starts with this.
void require_own_folder(const TableHandle& table, std::size_t threads = 0);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/needs.hpp>
#endif
