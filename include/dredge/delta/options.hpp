#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/table/surroundings.hpp>

#include <cstddef>
#include <optional>

namespace dredge::delta {

struct CheckpointOptions {
    std::size_t threads = 0;
};

struct CleanupOptions {
    std::optional<Duration> retention{};  ///< Replaces `delta.logRetentionDuration`.
    std::size_t threads = 0;
    /// Lets commits of the last 24 hours go. A writer that is still running can then lose its commit.
    bool force = false;
    Surroundings surroundings{};
};

struct VacuumOptions {
    std::optional<Duration> retention{};  ///< Replaces `delta.deletedFileRetentionDuration`.
    bool force = false;                   ///< Allows a retention shorter than the table's.
    bool log_only = false;                ///< Deletes only files that the log names, so it finds no orphans.
    std::size_t threads = 0;
    /// Also deletes old orphans of a kind, or in a folder, that Delta's writers do not make.
    bool unknown_files = false;
    Surroundings surroundings{};
};

}  // namespace dredge::delta
