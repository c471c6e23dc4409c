#pragma once

#include <dredge/rewrite/plan.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

struct CompactOptions {
    /// Of new files, in bytes. The default is the table's `delta.targetFileSize`, or else 256 MiB.
    std::optional<std::uint64_t> target_size{};
    /// The fewest small files worth merging in a partition.
    std::size_t min_files = 2;
    /// A WHERE clause. It chooses files, never rows.
    std::string where{};
    /// Also rewrites every file that holds a deleted row or a dropped column. That takes reading each footer.
    bool purge = false;
    /// Without either, rows keep their order.
    std::vector<std::string> sort_by{};
    std::vector<std::string> zorder_by{};
    /// The most bytes to rewrite.
    std::optional<std::uint64_t> max_rewrite{};
    /// If set, no other file is taken, apart from those that the same run writes.
    std::optional<std::vector<std::string>> only_files{};
};

/// All that writing and committing need, so that they can run elsewhere.
struct CompactionPlan {
    std::string table{};
    std::int64_t version = 0;
    std::string stamp{};          ///< Tells that version's commit from any other.
    std::string table_actions{};  ///< Its protocol, metadata and domains, as lines of the log.
    CompactOptions options{};     ///< With the target size in force.
    rewrite::Packing packing{};
    std::vector<std::string> notices{};
};

}  // namespace dredge::delta
