#pragma once

#include <dredge/lake/jobs/any_job.hpp>
#include <dredge/lake/jobs/compact.hpp>
#include <dredge/lake/jobs/compact_hudi.hpp>
#include <dredge/lake/jobs/compact_iceberg.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <vector>

namespace dredge::lake {

/// The rewrites that a sweep may run, for `sweep_jobs`. They need the component `lake_rewrite`.
[[nodiscard]] inline std::vector<AnyJob> rewrite_jobs() {
    return {CompactDelta{}, CompactIceberg{}, CompactManifests{}, CompactHudi{}};
}

/// Those of a sweep, and those that are run only by name.
[[nodiscard]] inline std::vector<AnyJob> all_jobs() {
    std::vector<AnyJob> jobs = sweep_jobs(rewrite_jobs());
    jobs.insert(jobs.end(), {RestoreDelta{}, TouchDelta{}});
    return jobs;
}

}  // namespace dredge::lake
