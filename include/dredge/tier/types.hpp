#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/plan.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::tier {

inline constexpr std::uint64_t default_object_bytes = std::uint64_t{8} << 20U;

/// Which files a volume-level offload takes. A file must meet both conditions; `{}` takes them all.
struct OffloadRule {
    Duration min_age{0};  ///< Since the file last changed.
    std::uint64_t min_bytes = 0;

    bool operator==(const OffloadRule&) const = default;
};

struct Settings {
    /// The compactor leaves the tier alone until at least this share of it is stale.
    int threshold_percent = 30;
    /// "auto", or a cron `Schedule`.
    std::string schedule = "auto";
    /// How long recalled data that is unchanged keeps its local copy.
    Duration recall_expiry = std::chrono::days{1};
    OffloadRule rule{.min_age = std::chrono::days{1}};
    /// Whether a read keeps a local copy of what it fetches from the tier.
    bool recall_on_read = true;

    bool operator==(const Settings&) const = default;
};

struct FileStatus {
    std::string name;
    std::uint64_t bytes = 0;
    Time modified{};
    /// Recalled data counts in both, and a hole in neither.
    std::uint64_t local_bytes = 0;
    std::uint64_t offloaded_bytes = 0;
};

struct SnapshotStatus {
    std::string name;
    Time created{};
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

struct VolumeStatus {
    std::uint64_t files = 0;
    std::uint64_t snapshots = 0;
    std::uint64_t objects = 0;
    /// The data of all files and snapshots. What they share counts once.
    std::uint64_t live_bytes = 0;
    /// The live data that has a local copy, and the part of that which is on the tier too.
    std::uint64_t local_bytes = 0;
    std::uint64_t recalled_bytes = 0;
    /// The data in the tier's objects, and the part of that which nothing refers to any more.
    std::uint64_t offloaded_bytes = 0;
    std::uint64_t stale_bytes = 0;
    /// The objects with their parity.
    std::uint64_t tier_bytes = 0;
    /// What a listing of the volume's folder adds up to: the segments, a crashed job's too, and all else.
    std::uint64_t segment_bytes = 0;
    std::uint64_t index_bytes = 0;
    /// The record from which `recover` rebuilds the volume: its size over all sites, and the time that it shows.
    std::uint64_t record_bytes = 0;
    std::optional<Time> recorded{};
    std::string id{};
    bool read_only = false;
};

struct JobOptions {
    /// 0 is enough to use every core. Fewer run if their buffers would not fit the memory limit.
    std::size_t threads = 0;
    /// A stopped job keeps what it has committed.
    std::stop_token stop{};
    /// Called on the caller's thread with the work done and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

struct TransferReport {
    std::uint64_t bytes = 0;
    /// The objects that an offload wrote, or the local segments that a recall wrote.
    std::uint64_t objects = 0;
    /// Recalled data that an offload only had to drop, because the tier still has it.
    std::uint64_t purged_bytes = 0;
};

struct CopyReport {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    /// Links, devices and volumes inside a folder, which `put` leaves out.
    std::vector<std::string> skipped_paths{};
};

struct CompactionOptions {
    /// Purges unchanged recalled data, however young.
    bool force_recall_expiry = false;
    /// The most live data that coalescing may move.
    std::uint64_t max_rewrite_bytes = std::numeric_limits<std::uint64_t>::max();
    /// Younger objects are not coalesced, for storage classes that bill a minimum duration.
    Duration min_object_age{0};
};

struct CompactionFigures {
    /// Objects deleted as they are: dead ones, and those left by earlier runs.
    std::uint64_t objects_deleted = 0;
    /// Partly dead objects whose live data moves to `objects_written` new ones.
    std::uint64_t objects_rewritten = 0;
    std::uint64_t objects_written = 0;
    std::uint64_t moved_bytes = 0;
    /// Space on the tier: what is deleted, less what is written.
    std::uint64_t freed_bytes = 0;
    /// Recalled data that loses its local copy.
    std::uint64_t purged_bytes = 0;
};

/// Lists the objects that a compaction would delete, with their size over all sites. It is for
/// showing: `Volume::compact` plans again under its lock, and `apply` refuses this plan.
struct CompactionPlan : Plan {
    CompactionFigures figures{};
    /// An estimate of the reads, writes and batch deletes of objects on the tier.
    std::uint64_t requests = 0;
};

struct CompactionReceipt : Receipt {
    CompactionFigures figures{};
};

struct Damage {
    std::string path;
    std::string problem;
    bool repaired = false;
};

struct VerifyReport {
    std::uint64_t objects = 0;  ///< Objects and local segments checked.
    std::uint64_t bytes = 0;
    std::vector<Damage> damage{};
    /// Files with data that no copy can supply, as "name" or "name@snapshot".
    std::vector<std::string> lost_files{};
    /// The full paths of files that could not be read, as during an outage. They may be sound, and are left alone.
    std::vector<Failure> unread{};

    /// Whether the volume is known to be sound now.
    [[nodiscard]] bool ok() const {
        return lost_files.empty() && unread.empty() && std::ranges::all_of(damage, &Damage::repaired);
    }
};

}  // namespace dredge::tier
