#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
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
};

}  // namespace dredge::lake
