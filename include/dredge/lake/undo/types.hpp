#pragma once

#include <dredge/core/spelling.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/lake/trash.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::lake {

struct UndoOptions {
    /// Also restores Delta commits whose file times will be wrong, and time travel by date with them.
    bool reset_commit_times = false;
    std::size_t threads = 0;
    std::stop_token stop{};
    /// Opens the Iceberg table in a folder, to put an expiry's snapshots back. By default it is a path table.
    std::function<iceberg::TableHandle(const std::string&)> open_iceberg{};
    AnyClock clock{};
};

/// What undoing a run did in one table. Whatever is held or failed is still in the trash.
struct UndoReceipt {
    std::string path{};  ///< Of the table.
    std::vector<PlannedFile> restored{};
    std::vector<Held> held{};
    std::vector<Failure> failed{};
    /// For an Iceberg expiry, the metadata file from before it, if that is still there.
    std::string metadata_file{};
    std::vector<std::int64_t> snapshots_restored{};
    std::vector<std::string> refs_restored{};
    /// How to read the snapshots, where Dredge does not write the table's metadata and so cannot put them back.
    std::vector<std::string> steps{};
    std::vector<std::string> notices{};

    /// Whether the undo was whole.
    [[nodiscard]] bool ok() const { return failed.empty() && held.empty(); }
};

}  // namespace dredge::lake
