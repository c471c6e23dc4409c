#pragma once

#include <dredge/iceberg/manifests.hpp>
#include <dredge/iceberg/scan/types.hpp>

#include <functional>

namespace dredge::iceberg {

/// Calls `visit` for each data file that may hold a row matching the filter.
///
/// Manifests are read in parallel, and tasks stream out one at a time, in the manifests' order, from
/// any of the threads. Memory does not grow with the files skipped. If it throws, the tasks so far
/// are not a plan: `corrupt` for a damaged file, `invalid_argument` for a filter that does not fit.
ScanReport plan_scan(const AnyFs& fs, const Table& table, const ScanOptions& options,
                     const std::function<void(ScanTask&&)>& visit);

template <ReadableFileSystem Fs>
ScanReport plan_scan(const Fs& fs, const Table& table, const ScanOptions& options,
                     const std::function<void(ScanTask&&)>& visit) {
    return plan_scan(AnyFs(fs), table, options, visit);
}

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/scan.hpp>
#endif
