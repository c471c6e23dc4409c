#pragma once

#include <dredge/rewrite/plan.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

/// Its default target is the table's `delta.targetFileSize`, or else 256 MiB. Without `sort_by` or `zorder_by`, rows
/// keep their order.
using CompactOptions = rewrite::CompactOptions;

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
