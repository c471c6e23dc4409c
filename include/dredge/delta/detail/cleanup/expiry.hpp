#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/delta/detail/log/log_files.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

// Delta Kernel's log cleanup, on plain values. Its pending list and last-seen checkpoint come to
// this: read the log in name order up to the first file younger than the cutoff; the last complete
// checkpoint among those files makes every commit and checkpoint of an earlier version needless.
namespace dredge::delta::detail {

/// Where the listing starts. Hidden files sort before it, and play no part.
inline constexpr std::string_view first_log_name = "00000000000000000000.";

inline Time retention_cutoff(Time now, Duration retention) {
    if (retention < Duration::zero()) {
        throw Error(ErrorKind::invalid_argument, "", "a retention cannot be negative");
    }
    return time_before(now, retention);
}

constexpr bool is_expired(const FileInfo& file, Time cutoff) { return file.modified <= cutoff; }

/// The checkpoints that may license a deletion, oldest first. `log` is the listing from
/// `first_log_name`, up to at least its first unexpired file.
inline std::vector<Checkpoint> expired_checkpoints(std::span<const LogFile> log, Time cutoff) {
    // Kernel acts on a checkpoint only on seeing another entry, so the last one never counts.
    const auto followed = log.first(log.empty() ? 0 : log.size() - 1);
    const auto young =
        std::ranges::find_if_not(followed, [&](const LogFile& file) { return is_expired(file, cutoff); });
    return complete_checkpoints({followed.begin(), young});
}

/// The newest version whose candidates are all trusted. Readers may pick any checkpoint of a
/// version, so one damaged twin rules it out.
template <class Trust>
std::optional<std::int64_t> newest_trusted(std::span<const Checkpoint> candidates, Trust trusts) {
    while (!candidates.empty()) {
        const std::int64_t version = candidates.back().version;
        const auto twins = std::ranges::equal_range(candidates, version, {}, &Checkpoint::version);
        if (std::ranges::all_of(twins, trusts)) {
            return version;
        }
        candidates = candidates.first(candidates.size() - twins.size());
    }
    return std::nullopt;
}

inline constexpr std::size_t commit_stage = 0;
inline constexpr std::size_t checkpoint_stage = 1;

/// The commits, and then the checkpoints, of the versions before `first_kept`. In that order, a
/// crash never leaves old commits without the checkpoint that they build on.
inline std::vector<Stage> superseded_files(std::span<const LogFile> log, std::int64_t first_kept) {
    std::vector<Stage> stages(2);
    stages[commit_stage].reserve(log.size());
    for (const LogFile& file : log) {
        if (file.parsed.version >= first_kept || file.kind != FileKind::file) {
            continue;
        }
        if (file.is(LogKind::commit) || file.is(LogKind::staged_commit)) {
            stages[commit_stage].push_back({in_log(file.name), file.bytes, "expired commit", "expired_commit"_code});
        } else if (file.is(LogKind::checkpoint)) {
            stages[checkpoint_stage].push_back(
                {in_log(file.name), file.bytes, "expired checkpoint", "expired_checkpoint"_code});
        }
    }
    return stages;
}

}  // namespace dredge::delta::detail
