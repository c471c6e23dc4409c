#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/delta/table.hpp>
#include <dredge/table/commit_options.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace dredge::delta {

struct TouchReport {
    std::int64_t version = 0;  ///< The one that was committed, or else the latest.
    std::vector<std::string> notices{};
};

/// Throws as `touch` does, except that a doubt about other writers is a notice.
[[nodiscard]] TouchReport plan_touch(const Table& table, const CommitOptions& options = {});

/// Commits a version that changes nothing. No cleanup takes the latest commit, so only this lets one go that holds an
/// erased value, as the predicate of a DELETE does. Throws `refused` where a compaction would be.
TouchReport touch(const Table& table, const AnyClock& clock, const CommitOptions& options = {});

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/touch.hpp>
#endif
