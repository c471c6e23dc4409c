#pragma once

#include <dredge/delta/table.hpp>
#include <dredge/table/commit_options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::delta {

struct RestoreReport {
    bool is_needed = false;    ///< The table differs from that version.
    std::int64_t version = 0;  ///< The one that was committed, or else the latest.
    std::uint64_t files_restored = 0;
    std::uint64_t bytes_restored = 0;
    std::uint64_t files_removed = 0;
    std::uint64_t bytes_removed = 0;
    bool changes_metadata = false;
    /// Files that a vacuum deleted while the commit was being made. The new version needs them.
    std::vector<std::string> lost{};
    std::vector<std::string> notices{};
};

/// What `restore` would do. Throws as that does, except that a doubt about other writers is a notice.
[[nodiscard]] RestoreReport plan_restore(const Table& table, std::int64_t version, const CommitOptions& options = {});

/// Commits a new version with the files, the schema and the properties of an older one. It deletes nothing.
///
/// The protocol, identity columns' marks, the highest column id and in-commit timestamps stay as they are.
/// Throws `refused` if a file or a vector of that version is gone or the table is append-only, and `conflict` if
/// anyone else commits meanwhile.
RestoreReport restore(const Table& table, const AnyClock& clock, std::int64_t version,
                      const CommitOptions& options = {});

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/restore.hpp>
#endif
