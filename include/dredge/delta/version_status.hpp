#pragma once

#include <dredge/core/clock.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace dredge::delta {

struct VersionStatus {
    std::int64_t version = 0;
    std::optional<Time> timestamp{};  ///< Absent if its commit is gone.
    std::size_t missing_files = 0;
    std::string problem{};  ///< Why it cannot be read; empty if it can.

    [[nodiscard]] bool readable() const { return problem.empty(); }
};

}  // namespace dredge::delta
