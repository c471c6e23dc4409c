#pragma once

#include <dredge/lake/jobs/any_job.hpp>
#include <dredge/lake/policy.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace dredge::lake {

struct SweepOptions {
    /// `apply_sweep` refuses, before it changes anything, plans that delete more than these.
    std::optional<std::uint64_t> max_files{};
    std::optional<std::uint64_t> max_bytes{};
    /// With an id from `new_run_id`, files move to each table's trash instead of being deleted.
    std::string trash_run{};
    std::size_t threads = 0;
    std::stop_token stop{};
    /// Called after each table, one call at a time, with the tables done and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
    /// What `plan_sweep` plans, in this order, on each table of a job's format. Empty means `standard_jobs()`.
    std::vector<AnyJob> jobs{};
    /// With one, it chooses each table's jobs and their options in place of `jobs`, and its budget is kept.
    std::shared_ptr<const Policy> policy{};
    /// When the policy's `max_time` began to count. By default, with the call.
    std::optional<Time> started{};
    /// Keeps `Held::named`, which takes as much memory for each file as a plan does.
    bool names_held_files = false;
    /// The plans are for a run with the trash, so a job that it could not undo is refused in them already.
    bool is_for_trash = false;
    /// With them, plans must keep their files.
    std::optional<Workers> workers{};
};

}  // namespace dredge::lake
