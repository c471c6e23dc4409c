#pragma once

#include <dredge/tier/detail/record/recovery.hpp>
#include <dredge/tier/detail/volume_mark.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/recovery_types.hpp>

#include <string>
#include <vector>

// Rebuilds a volume from its tier alone. `recover_volume` in open.hpp does this for a local folder.
namespace dredge::tier {

/// The volumes at any of `sites`, by id.
template <FileSystem Fs>
[[nodiscard]] std::vector<FoundVolume> find_volumes(const std::vector<Site<Fs>>& sites) {
    return detail::list_volumes(sites);
}

/// What `recover` would bring back. It changes nothing, and works in SQLite's temporary files.
template <Tier T>
[[nodiscard]] RecoveryReport plan_recovery(const T& tier, const RecoveryOptions& options = {}) {
    detail::Recovery recovery(tier, options);
    Sql scratch("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX);
    scratch.script("BEGIN");
    recovery.rebuild(scratch);
    return recovery.report();
}

/// Makes `folder` and the empty `index` the volume as it was at its last offload or compaction; open it as a `Volume`.
/// A warm tier may lack as many sites as it has parity. Unless `options.read_only`, the tier then refuses the old
/// volume. After a failure, run it again with an empty index.
///
/// Throws `refused` rather than take over a tier whose record is damaged, and `conflict` if the old volume is at work.
template <FileSystem Fs, Tier T, Index I>
RecoveryReport recover(const Fs& fs, const std::string& folder, const T& tier, const I& index,
                       const RecoveryOptions& options = {}) {
    detail::require_no_volume(fs, folder);
    detail::Recovery recovery(tier, options);
    index.write([&](Sql& sql) { recovery.rebuild(sql); });
    detail::check_stop(options.stop);
    if (!options.read_only) {
        recovery.take_over();
    }
    write_file(fs, join_path(folder, dredge::detail::volume_mark), detail::format_line(), WriteMode::if_absent);
    RecoveryReport report = recovery.report();
    report.applied = true;
    return report;
}

}  // namespace dredge::tier
