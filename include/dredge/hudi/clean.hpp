#pragma once

#include <dredge/core/apply_options.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/hudi/clean_options.hpp>

#include <string_view>

// Deletes the file slices that Hudi's own cleaner would, and records that on the timeline as Hudi does.
namespace dredge::hudi {

/// Changes nothing. `versions_lost` holds instants. If a clean is pending, the plan is what that has left to delete.
///
/// Throws `refused` without a policy, for another system's view, and while a savepoint, restore or rollback is pending.
[[nodiscard]] Plan plan_clean(const AnyFs& fs, std::string_view table, Time now, const CleanOptions& options);

/// Plans, publishes the plan, and deletes. It then completes the clean, unless the metadata table is on: only Hudi can
/// update that, and its next clean does. There is no undo, because Hudi would delete restored files again.
[[nodiscard]] Receipt clean(const AnyFs& fs, const AnyClock& clock, std::string_view table, const CleanOptions& options,
                            const ApplyOptions& how = {});

template <ReadableFileSystem Fs, Clock C>
[[nodiscard]] Plan plan_clean(const Fs& fs, const C& clock, std::string_view table, const CleanOptions& options) {
    return plan_clean(AnyFs(fs), table, clock.now(), options);
}

template <FileSystem Fs, Clock C>
[[nodiscard]] Receipt clean(const Fs& fs, const C& clock, std::string_view table, const CleanOptions& options,
                            const ApplyOptions& how = {}) {
    return clean(AnyFs(fs), AnyClock(clock), table, options, how);
}

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/clean.hpp>
#endif
