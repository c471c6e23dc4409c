#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/scan/scan.hpp>
#include <dredge/iceberg/scan.hpp>

#include <functional>

namespace dredge::iceberg {

DREDGE_INLINE ScanReport plan_scan(const AnyFs& fs, const Table& table, const ScanOptions& options,
                                   const std::function<void(ScanTask&&)>& visit) {
    return detail::Scan(fs, table, options).run(visit);
}

}  // namespace dredge::iceberg
