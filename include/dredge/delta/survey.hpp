#pragma once

#include <dredge/delta/table.hpp>
#include <dredge/table/inventory.hpp>

namespace dredge::delta {

/// Lists the table's folder, and reads all of its log.
[[nodiscard]] Inventory survey(const Table& table);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/survey.hpp>
#endif
