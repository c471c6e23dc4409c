#pragma once

#include <dredge/iceberg/catalogs/sql.hpp>

#include <string>

namespace dredge::iceberg {

/// The database in a local file, for `SqlPointer`. Throws `not_found` in place of creating one.
/// It needs the component `iceberg_sqlite`.
[[nodiscard]] SqlDatabase sqlite_database(const std::string& file, const SqlOptions& options = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/sqlite.hpp>
#endif
