#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/detail/checkpoint/job.hpp>

namespace dredge::delta {

DREDGE_INLINE CheckpointReport write_checkpoint(const Table& table, Time now) {
    return detail::CheckpointJob(table.state(), now).write();
}

DREDGE_INLINE CheckpointReport plan_checkpoint(const Table& table, Time now) {
    return detail::CheckpointJob(table.state(), now).plan();
}

}  // namespace dredge::delta
