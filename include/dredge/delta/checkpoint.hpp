#pragma once

#include <dredge/delta/checkpoint_report.hpp>
#include <dredge/delta/options.hpp>
#include <dredge/delta/table.hpp>

#include <string_view>

namespace dredge::delta {

/// Writes a checkpoint of the latest version, classic or V2 as the table asks, unless it has a sound
/// one. Sidecar, checkpoint and `_last_checkpoint` are each published atomically, in that order.
///
/// Throws `refused` for a table that a catalog or another system manages, and `unsupported` for an unknown feature.
CheckpointReport write_checkpoint(const Table& table, Time now);

template <FileSystem Fs, Clock C>
CheckpointReport write_checkpoint(const Fs& fs, const C& clock, std::string_view table,
                                  const CheckpointOptions& options = {}) {
    const Time now = clock.now();
    return write_checkpoint(Table(AnyFs(fs), table, {options.threads}), now);
}

/// Says what `write_checkpoint` would do, and changes nothing.
[[nodiscard]] CheckpointReport plan_checkpoint(const Table& table, Time now);

template <FileSystem Fs, Clock C>
[[nodiscard]] CheckpointReport plan_checkpoint(const Fs& fs, const C& clock, std::string_view table,
                                               const CheckpointOptions& options = {}) {
    const Time now = clock.now();
    return plan_checkpoint(Table(AnyFs(fs), table, {options.threads}), now);
}

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/checkpoint.hpp>
#endif
