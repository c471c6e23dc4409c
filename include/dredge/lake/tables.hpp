#pragma once

#include <dredge/lake/find_options.hpp>

#include <string_view>

// Finding the tables of a lake.
namespace dredge::lake {

/// The Delta, Iceberg and Hudi tables under `root`, those inside other tables included. A folder that
/// is two formats at once gives two tables. Links are not followed.
[[nodiscard]] Lake find_tables(const AnyFs& fs, std::string_view root, const FindOptions& options = {});

/// The tables of a catalog, wherever they lie.
[[nodiscard]] Lake find_tables(const CatalogSource& source, const FindOptions& options = {});

/// The tables under `root`. Those that the catalog owns are reached through it, so they are no guess.
[[nodiscard]] Lake find_tables(const AnyFs& fs, std::string_view root, const CatalogSource& source,
                               const FindOptions& options = {});

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/tables.hpp>
#endif
