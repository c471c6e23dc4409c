#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/table/surroundings.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace dredge::iceberg {

struct ReadOptions {
    std::size_t threads = 0;  ///< 0 is one for each core.
    /// Whether a manifest list with fewer files than its snapshot's summary counts as cut short.
    /// Turn it off only for a table whose summaries are known to be wrong. Jobs and messages call that `ignore_totals`.
    bool check_totals = true;
};

/// A ref's own setting beats these, and these beat the table's `history.expire.*` properties.
struct ExpiryOptions {
    std::optional<Duration> older_than{};
    /// The snapshots that each branch keeps whatever their age, its head included.
    std::optional<std::int64_t> keep_last{};
    /// Also expires these, whatever their age. One that a remaining ref points at is `refused`.
    std::vector<std::int64_t> snapshot_ids{};
    ReadOptions read{};
    Surroundings surroundings{};
    /// Also removes the partition specs and schemas that no kept snapshot needs. The catalog must have `update`.
    bool drop_unused = false;
    /// No snapshot or ref expires by age before this, whatever any other setting says.
    Duration min_retention{};
};

struct OrphanOptions {
    /// 3 days by default. Age is all that protects the files of a write in progress.
    std::optional<Duration> older_than{};
    /// Allows an age under 24 hours.
    bool force = false;
    ReadOptions read{};
    /// Also deletes old orphans of a kind, or in a folder, that Iceberg's writers do not make.
    bool unknown_files = false;
    Surroundings surroundings{};
};

}  // namespace dredge::iceberg
