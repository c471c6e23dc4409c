#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/delta/options.hpp>
#include <dredge/delta/table.hpp>

#include <string_view>

namespace dredge::delta {

/// Plans the removal of expired log files, obeying the table's properties and features. It relies
/// on a checkpoint only after decoding all of it, and keeps the last day of commits unless forced.
/// When nothing can go, `held` says why.
///
/// Throws `refused` for a table that a catalog or another system manages or a property that it cannot
/// read, and `unsupported` for an unknown feature. Carry the plan out with `dredge::apply`.
[[nodiscard]] Plan plan_cleanup(const Table& table, Time now, const CleanupOptions& options = {});

template <FileSystem Fs, Clock C>
[[nodiscard]] Plan plan_cleanup(const Fs& fs, const C& clock, std::string_view table,
                                const CleanupOptions& options = {}) {
    const Time now = clock.now();
    return plan_cleanup(Table(AnyFs(fs), table, {options.threads}), now, options);
}

/// What `plan_cleanup` will find once `write_checkpoint` has run at `now`. Nothing is written.
/// With no retention the new checkpoint expires at once and frees the log, and then the plan `needs_checkpoint`.
[[nodiscard]] Plan preview_cleanup_after_checkpoint(const Table& table, Time now, const CleanupOptions& options = {});

/// Throws `refused` for a retention under 24 hours without `force`. Call it on options that a person
/// typed, who would otherwise find that `plan_cleanup` keeps more than they asked.
void require_safe_retention(std::string_view table, const CleanupOptions& options);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/cleanup.hpp>
#endif
