#pragma once

#include <dredge/core/plan.hpp>

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge {

/// Looks at the table again, and returns the paths (spelt as in the plan) that commits made since
/// the plan need. Throws `Error` if it cannot tell, which ends the run.
using Guard = std::function<std::vector<std::string>()>;

struct ApplyOptions {
    std::size_t threads = 0;  ///< 0 is one for each core.
    /// Asked before each round of deletes, and after the last. A round is at most 1,000 files for each thread.
    Guard guard{};
    /// A plan that someone reviewed. If set, only what is also in it is deleted or expired.
    const Plan* approved = nullptr;
    std::stop_token stop{};
    /// Called on the caller's thread after each round, with the files handled and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

}  // namespace dredge
