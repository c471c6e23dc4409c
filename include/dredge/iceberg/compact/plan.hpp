#pragma once

#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/rewrite/plan.hpp>
#include <dredge/rewrite/run.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::iceberg {

/// Its default target is the table's `write.target-file-size-bytes`, or else 512 MiB. Without `sort_by` or `zorder_by`,
/// rows follow the table's sort order, or keep their own.
using CompactOptions = rewrite::CompactOptions;

/// All that writing and committing need, so that they can run elsewhere.
struct CompactionPlan {
    std::string table{};
    std::optional<std::int64_t> snapshot_id{};  ///< That was read. Nothing for an empty table.
    std::int64_t sequence_number = 0;           ///< Of that snapshot.
    /// The table's schemas, specs, sort order and write properties, as a metadata file has them.
    std::string definition{};
    std::string data_folder{};
    std::string recorded_data_folder{};
    CompactOptions options{};  ///< With the target size in force.
    rewrite::Packing packing{};
    /// Those that apply to an input. Its record names them by position.
    std::vector<ContentFile> deletes{};
    /// The delete files that the commit drops or merges if every group lands, once for each vector. It takes no other.
    std::vector<std::string> deletes_removed{};
    std::uint64_t deletes_added = 0;  ///< An estimate.
    std::vector<std::string> notices{};

    [[nodiscard]] bool empty() const { return packing.groups.empty() && deletes_removed.empty(); }
};

/// A vector counts as a file.
struct DeleteCounts {
    std::uint64_t delete_files_removed = 0;
    std::uint64_t delete_files_added = 0;
};

/// In both, the `version` is a snapshot's id.
struct CompactionReport : rewrite::Report, DeleteCounts {};
struct CompactionLanding : rewrite::Landing, DeleteCounts {};

}  // namespace dredge::iceberg
