#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::delta {

/// A checkpoint that was written, or that would be.
struct CheckpointReport {
    std::int64_t version = 0;
    bool needed = false;  ///< False if the version already has a sound checkpoint.
    bool is_v2 = false;
    std::uint64_t actions = 0;
    std::vector<std::string> written{};  ///< Paths relative to the table. Empty in a plan.
    std::uint64_t written_bytes = 0;
    std::vector<std::string> notices{};
};

}  // namespace dredge::delta
