#pragma once

#include <dredge/lake/trash.hpp>
#include <dredge/lake/undo/types.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// Puts the files that `run` moved to the trash back into `tables`, and never overwrites. An Iceberg expiry's snapshots
/// then go back into the table: see `iceberg::reinstate`. It is safe to run again after a crash. Throws `not_found` if
/// no table has anything of that run.
[[nodiscard]] std::vector<UndoReceipt> undo(const AnyFs& fs, std::span<const std::string> tables, std::string_view run,
                                            const UndoOptions& options = {});

inline void respell(UndoReceipt& receipt, const Spelling& spelling) {
    spelling.apply_to(receipt.held);
    spelling.apply_to(receipt.failed);
    spelling.apply_to(receipt.notices);
}

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/undo.hpp>
#endif
