#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/needs.hpp>
#include <dredge/iceberg/needs.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/jobs/bounds.hpp>
#include <dredge/lake/jobs/job.hpp>
#include <dredge/lake/open_trash.hpp>

#include <utility>

namespace dredge::lake {

DREDGE_INLINE Plan JobContext::empty_plan() const {
    Plan plan;
    switch (table.entry().format) {
        case RootKind::delta: plan = delta::empty_plan(table.as_delta()); break;
        case RootKind::iceberg: plan = iceberg::empty_plan(table.as_iceberg(), threads); break;
        default: throw Error(ErrorKind::unsupported, table.path(), "Dredge deletes nothing in a table of this format");
    }
    plan.notices.insert(plan.notices.end(), surroundings.notices.begin(), surroundings.notices.end());
    return plan;
}

DREDGE_INLINE Receipt JobRun::apply(Plan plan, const Guard& guard) const {
    detail::keep_to_surroundings(plan, table.path(), surroundings);
    plan = approved_part(std::move(plan));
    ApplyOptions options = how;
    options.guard = guard ? detail::both_guards(how.guard, guard) : how.guard;
    const AnyFs fs = plan.is_guess ? table.fs() : storage_for(plan);
    return dredge::apply(fs, std::move(plan), options);
}

DREDGE_INLINE Plan JobRun::approved_part(Plan plan) const {
    if (how.approved != nullptr) {
        detail::keep_only_approved(plan, *how.approved);
    }
    return plan;
}

DREDGE_INLINE AnyFs JobRun::storage_for(const Plan& plan) const {
    return trash_run.empty() ? table.fs() : open_trash(table.fs(), plan, trash_run, clock.now());
}

}  // namespace dredge::lake
