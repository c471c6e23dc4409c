#pragma once

#include <dredge/hudi/table.hpp>
#include <dredge/table/inventory.hpp>
#include <dredge/table/needs.hpp>

#include <cstddef>
#include <cstdint>
#include <string>

namespace dredge::hudi {

/// Hudi's default, under which a survey counts `Inventory::cleanable_bytes`.
inline constexpr std::int64_t usual_commits_kept = 10;

/// Lists the table's folder, and reads its timeline. It takes a path, so that a table which does not open still has
/// figures.
[[nodiscard]] Inventory survey(const AnyFs& fs, const std::string& path, std::size_t threads = 0);

/// Shows the files of every slice. A table keeps them in its own folder, so it is read only if that is contested.
void declare_needs(const AnyFs& fs, const std::string& path, std::size_t threads, NeedsCollector& needs);

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/survey.hpp>
#endif
