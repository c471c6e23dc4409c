#pragma once

#include <dredge/iceberg/catalogs/sql.hpp>

#include <string>

namespace dredge::iceberg {

/// A PostgreSQL database, for `SqlPointer`. `url` is libpq's "postgresql://...", and libpq's variables and password
/// file apply. The password appears in no message. It needs the component `iceberg_postgres`.
[[nodiscard]] SqlDatabase postgres_database(const std::string& url, const SqlOptions& options = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/postgres.hpp>
#endif
