#pragma once

#include <dredge/core/spelling.hpp>
#include <dredge/lake/trash.hpp>

#include <cstddef>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

struct UndoOptions {
    /// Also restores Delta commits whose file times will be wrong, and time travel by date with them.
    bool reset_commit_times = false;
    std::size_t threads = 0;
    std::stop_token stop{};
};

/// What undoing a run did in one table. Whatever is held or failed is still in the trash.
struct UndoReceipt {
    std::string path{};  ///< Of the table.
    std::vector<PlannedFile> restored{};
    std::vector<Held> held{};
    std::vector<Failure> failed{};
    /// For an Iceberg expiry, the metadata file from which the expired snapshots read again.
    std::string metadata_file{};
};

/// Puts the files that `run` moved to the trash back into `tables`, and never overwrites. It is
/// safe to run again after a crash. Throws `not_found` if no table has anything of that run.
[[nodiscard]] std::vector<UndoReceipt> undo(const AnyFs& fs, std::span<const std::string> tables, std::string_view run,
                                            const UndoOptions& options = {});

inline void respell(UndoReceipt& receipt, const Spelling& spelling) {
    spelling.apply_to(receipt.held);
    spelling.apply_to(receipt.failed);
}

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/undo.hpp>
#endif
