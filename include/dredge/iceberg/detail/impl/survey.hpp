#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/reach/survey.hpp>
#include <dredge/iceberg/survey.hpp>

#include <cstddef>

namespace dredge::iceberg {

DREDGE_INLINE Inventory survey(const TableHandle& table, std::size_t threads) {
    Inventory inventory;
    detail::contain(inventory.error, table.state().root(), [&] { detail::Survey(table, threads, inventory).run(); });
    return inventory;
}

}  // namespace dredge::iceberg
