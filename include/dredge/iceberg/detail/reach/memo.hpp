#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// What one job has found out about a state of a table, for the next.
struct Memo {
    std::mutex mutex;
    /// Set once the table is known to be the owner of its folder.
    std::optional<std::vector<std::string>> ownership_notices;
    /// Every file that the table's own retention keeps lies in its folder.
    std::atomic<bool> keeps_to_its_folder{false};
};

}  // namespace dredge::iceberg::detail
