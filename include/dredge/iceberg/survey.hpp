#pragma once

#include <dredge/iceberg/table_handle.hpp>
#include <dredge/table/inventory.hpp>

#include <cstddef>

namespace dredge::iceberg {

/// Lists the table's folder, and reads the manifests of every snapshot.
[[nodiscard]] Inventory survey(const TableHandle& table, std::size_t threads = 0);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/survey.hpp>
#endif
