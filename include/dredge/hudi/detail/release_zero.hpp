#pragma once

#include <dredge/merge/detail/chunk.hpp>
#include <dredge/merge/strategies.hpp>

namespace dredge::hudi::detail {

/// How Hudi 0.x merges a table of version 6. Its delete blocks lose their ordering values once they are buffered, and
/// its logs are ordered among themselves under every payload. Only the event-time payloads order the base too.
template <MergeMode TableMode>
struct ReleaseZero {
    static Verdict decide(const auto& older, const auto& newer) {
        using dredge::detail::columnar::BatchRole;
        const bool beats_base = TableMode == MergeMode::commit_time || newer.role() == BatchRole::deletes;
        if (older.role() == BatchRole::deletes || (older.role() == BatchRole::base && beats_base)) {
            return Verdict::newer;
        }
        return EventTime<>::decide(older, newer);
    }
};

}  // namespace dredge::hudi::detail
