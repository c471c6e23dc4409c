#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/jobs/delta.hpp>
#include <dredge/lake/jobs/housekeeping.hpp>
#include <dredge/lake/jobs/hudi.hpp>
#include <dredge/lake/jobs/iceberg.hpp>

#include <string_view>
#include <vector>

// The one runner. A single job, a sweep and a saved plan all come through here.
namespace dredge::lake {

/// The jobs of a sweep that names none, in their order and with their default options.
[[nodiscard]] std::vector<AnyJob> standard_jobs();

/// Every job that a policy may name, in a safe order. `rewrites` are those of `rewrite_jobs()`, or none.
[[nodiscard]] std::vector<AnyJob> sweep_jobs(std::span<const AnyJob> rewrites = {});

/// Changes nothing. Throws `invalid_argument` if the table is of another format than the job.
[[nodiscard]] JobPlan plan_job(const AnyJob& job, const JobContext& context);

/// Throws `refused`, naming `table`, for a job whose deletes the trash could not undo.
void require_undoable(const AnyJob& job, std::string_view table);

/// Plans again and acts. A cleaner that has no approved plan and uses the trash is first planned for its journal.
[[nodiscard]] JobReceipt run_job(const AnyJob& job, JobRun run);

/// The job that made a plan, with the options that it had and those that bind it to the plan.
[[nodiscard]] AnyJob job_of(const JobPlan& plan);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/runner.hpp>

#include <span>
#endif
