#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/lake/detail/jobs/bounds.hpp>
#include <dredge/lake/detail/jobs/numbered.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace dredge::lake {

namespace detail {

inline void require_format(const AnyJob& job, const Table& table) {
    if (job.format() != table.format) {
        throw Error(ErrorKind::invalid_argument, table.path,
                    "the job " + in_quotes(job.name()) + " is for " + std::string(to_string(job.format())) + " tables");
    }
}

/// It takes the change's notices, and what it holds.
inline Findings findings_of(Change& change, const Table& table) {
    return {.root = table.path,
            .kind = table.format,
            .version = change.version,
            .held = std::exchange(change.held, {}),
            .notices = std::exchange(change.notices, {})};
}

/// On an opening of its own, so that a run which follows still sees what was committed meanwhile.
inline Plan plan_apart(const AnyJob& job, const JobContext& context) {
    const OpenTable table(context.table.entry(), context.table.threads());
    const JobContext apart{.table = table,
                           .now = context.now,
                           .threads = context.threads,
                           .surroundings = context.surroundings,
                           .in_sweep = context.in_sweep,
                           .earlier_jobs = context.earlier_jobs};
    return plan_job(job, apart).plan;
}

}  // namespace detail

DREDGE_INLINE std::vector<AnyJob> standard_jobs() { return {Vacuum{}, Checkpoint{}, Cleanup{}, Expire{}, Orphans{}}; }

DREDGE_INLINE std::vector<AnyJob> sweep_jobs(std::span<const AnyJob> rewrites) {
    // What frees space at once comes before what needs space, and a rewrite before what cleans up after it.
    std::vector<AnyJob> jobs{EmptyTrash<RootKind::delta>{},  EmptyTrash<RootKind::iceberg>{},
                             EmptyTrash<RootKind::hudi>{},   Leftovers<RootKind::delta>{},
                             Leftovers<RootKind::iceberg>{}, Leftovers<RootKind::hudi>{}};
    std::ranges::copy(rewrites, std::back_inserter(jobs));
    std::ranges::copy(standard_jobs(), std::back_inserter(jobs));
    jobs.emplace_back(CleanHudi{});
    return jobs;
}

DREDGE_INLINE JobPlan plan_job(const AnyJob& job, const JobContext& context) {
    const Table& table = context.table.entry();
    detail::require_format(job, table);
    std::variant<Plan, Change> result = job.plan(context);
    JobPlan planned{.job = detail::number_of(job), .definition = job};
    if (planned.job != Job::other) {
        planned.settings = detail::settings_of(job);
    }
    if (Change* change = std::get_if<Change>(&result)) {
        planned.plan = {detail::findings_of(*change, table)};
        planned.change = std::move(*change);
        return planned;
    }
    planned.plan = std::get<Plan>(std::move(result));
    if (!job.traits().heeds_surroundings) {
        detail::keep_to_surroundings(planned.plan, table.path, context.surroundings);
    }
    return planned;
}

DREDGE_INLINE void require_undoable(const AnyJob& job, std::string_view table) {
    if (const std::string_view why = job.traits().why_no_trash; !why.empty() && !job.skips_trash()) {
        throw Error(ErrorKind::refused, table,
                    std::string(why) + "; leave out option `trash`, or set no_trash in a policy");
    }
}

DREDGE_INLINE JobReceipt run_job(const AnyJob& job, JobRun run) {
    const Table& table = run.table.entry();
    detail::require_format(job, table);
    if (!run.trash_run.empty()) {
        require_undoable(job, table.path);
    }
    run.trash_run = job.skips_trash() ? "" : run.trash_run;
    const detail::StopScope heeding(run.how.stop);
    std::optional<Plan> journalled;
    if (job.is_cleaner() && run.how.approved == nullptr && !run.trash_run.empty()) {
        run.how.approved = &journalled.emplace(detail::plan_apart(job, run));
    }
    run.how.threads = run.threads;
    std::variant<Receipt, Change> result = job.run(run);
    JobReceipt done{.job = detail::number_of(job), .definition = job};
    if (Change* change = std::get_if<Change>(&result)) {
        done.receipt = {detail::findings_of(*change, table)};
        done.receipt.failed = std::exchange(change->failed, {});
        done.receipt.cancelled = change->cancelled;
        done.change = std::move(*change);
    } else {
        done.receipt = std::get<Receipt>(std::move(result));
    }
    return done;
}

DREDGE_INLINE AnyJob job_of(const JobPlan& plan) {
    if (plan.job == Job::other && plan.definition) {
        return plan.change ? plan.definition->with_options(plan.change->approval) : *plan.definition;
    }
    const bool is_defined = plan.definition && detail::number_of(*plan.definition) == plan.job;
    return detail::with_settings(is_defined ? *plan.definition : detail::numbered_job(plan.job), plan.settings);
}

}  // namespace dredge::lake
