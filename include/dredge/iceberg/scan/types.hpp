#pragma once

#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/filter.hpp>
#include <dredge/iceberg/metadata.hpp>
#include <dredge/iceberg/options.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::iceberg {

struct ScanOptions {
    Filter filter{};
    SnapshotChoice snapshot{};
    /// Fills `ContentFile::columns` for the files that are kept.
    bool with_statistics = false;
    /// Also reads the manifests that their summaries rule out, only to count their partitions and bytes.
    bool count_skipped = false;
    ReadOptions read{};
    /// Once it is triggered, as by the visitor itself, no task follows and no further manifest is read.
    std::stop_token stop{};
};

/// A data file that may hold a matching row, and the deletes that may remove such rows from it.
struct ScanTask {
    ContentFile file;
    std::vector<std::shared_ptr<const ContentFile>> deletes{};
    /// What the file's partition leaves undecided of the filter. A reader need apply only this to its rows.
    /// Never null in a task that a scan gives.
    std::shared_ptr<const Filter> residual{};
};

/// Data files, and their manifests and partitions. A manifest or a partition counts at the last
/// stage that any of its files reached. A figure is missing if only unread manifests could give it.
struct ScanCounts {
    std::uint64_t manifests = 0;
    std::optional<std::uint64_t> partitions = 0;
    std::optional<std::uint64_t> files = 0;
    std::optional<std::uint64_t> bytes = 0;
};

struct ScanReport {
    std::optional<std::int64_t> snapshot_id{};
    ScanCounts skipped_by_summary{};
    ScanCounts skipped_by_partition{};
    ScanCounts skipped_by_statistics{};
    ScanCounts kept{};
    /// These two count delete manifests as well.
    std::uint64_t manifests_total = 0;
    std::uint64_t manifests_read = 0;
    std::vector<std::string> notices{};
    /// It was stopped, so the tasks and the counts may be only a part.
    bool is_stopped = false;

    /// The snapshot's data files.
    [[nodiscard]] std::optional<std::uint64_t> files_total() const {
        const std::uint64_t seen = *skipped_by_partition.files + *skipped_by_statistics.files + *kept.files;
        return skipped_by_summary.files ? std::optional{*skipped_by_summary.files + seen} : std::nullopt;
    }
};

}  // namespace dredge::iceberg
