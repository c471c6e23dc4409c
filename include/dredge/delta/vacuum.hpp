#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/delta/options.hpp>
#include <dredge/delta/table.hpp>

#include <string_view>
#include <utility>

namespace dredge::delta {

/// Plans the removal of data files that no version within the retention needs. It keeps hidden
/// folders, UniForm metadata, nested tables, the files of pending commits, and files that are too
/// young or not Delta's.
///
/// Throws `refused` for a retention that is too short or that the log cannot honour, and for a table
/// that is shared or that a catalog or another system manages; `unsupported` for an unknown feature.
[[nodiscard]] Plan plan_vacuum(const Table& table, Time now, const VacuumOptions& options = {});

template <FileSystem Fs, Clock C>
[[nodiscard]] Plan plan_vacuum(const Fs& fs, const C& clock, std::string_view table,
                               const VacuumOptions& options = {}) {
    const Time now = clock.now();
    return plan_vacuum(Table(AnyFs(fs), table, {options.threads}), now, options);
}

/// Carries out a vacuum's plan. Around each round of deletes it reads the commits made since the
/// plan, and spares the files that they add, as a restore does. If one has already gone, it is
/// brought back from the trash, or else listed as `lost`.
[[nodiscard]] Receipt apply_vacuum(const AnyFs& fs, Plan plan, ApplyOptions options = {});

template <FileSystem Fs>
[[nodiscard]] Receipt apply_vacuum(const Fs& fs, Plan plan, ApplyOptions options = {}) {
    return apply_vacuum(AnyFs(fs), std::move(plan), std::move(options));
}

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/vacuum.hpp>
#endif
