#pragma once

#include <dredge/delta/survey.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/iceberg/survey.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/jobs/open_table.hpp>

namespace dredge::lake::detail {

inline Inventory take_inventory(const OpenTable& table) {
    switch (table.entry().format) {
        case RootKind::delta: return delta::survey(table.as_delta());
        case RootKind::iceberg: return iceberg::survey(table.as_iceberg(), table.threads());
        default: return hudi::survey(table.fs(), table.path(), table.threads());
    }
}

}  // namespace dredge::lake::detail
