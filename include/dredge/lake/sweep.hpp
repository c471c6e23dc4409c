#pragma once

#include <dredge/lake/detail/plan_table.hpp>

#include <functional>
#include <mutex>
#include <span>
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
};

namespace detail {

/// Calls `work(i, threads)` for each table in parallel, sharing the threads out among them.
template <class Work>
void for_each_table(std::size_t count, const SweepOptions& options, Work work) {
    const std::size_t threads_each =
        std::max<std::size_t>(1, thread_count(options.threads) / std::max<std::size_t>(1, count));
    std::mutex mutex;
    std::size_t done = 0;
    parallel_for(count, options.threads, [&](std::size_t i) {
        work(i, threads_each);
        const std::scoped_lock lock(mutex);
        if (options.progress) {
            options.progress(++done, count);
        }
    });
}

inline void throw_if_stopped(const std::stop_token& stop) {
    if (stop.stop_requested()) {
        throw Error(ErrorKind::cancelled, "", "stopped before the end; running again is safe");
    }
}

inline void run_jobs(const TablePlan& plan, const std::function<Access()>& open, const AnyClock& clock,
                     const SweepOptions& options, std::size_t threads, TableReceipt& receipt) {
    for (const JobPlan& job : plan.jobs) {
        if (job.job != Job::checkpoint && job.plan.file_count() == 0 && job.plan.versions_lost.empty()) {
            receipt.jobs.push_back({job.job, {job.plan}});
            continue;
        }
        throw_if_stopped(options.stop);
        const JobRunner runner(open(), plan.path, clock, threads);
        receipt.jobs.push_back({job.job, runner.run(job, options.trash_run, {.stop = options.stop})});
        if (!receipt.ok()) {
            return;
        }
    }
}

}  // namespace detail

/// Plans each table's jobs under its own retention, in parallel, and changes nothing. A table that
/// cannot be planned has an `error`. Shared folders, guesses and Hudi tables have a `skip_reason`.
template <Clock C>
[[nodiscard]] std::vector<TablePlan> plan_sweep(const C& clock, std::span<const Table> tables,
                                                const SweepOptions& options = {}) {
    std::vector<TablePlan> plans(tables.size());
    detail::for_each_table(tables.size(), options, [&](std::size_t i, std::size_t threads) {
        detail::throw_if_stopped(options.stop);
        plans[i] = detail::plan_table(tables[i], detail::any_clock(clock), threads);
    });
    return plans;
}

/// Throws `refused` if the plans are larger than `options` allow.
inline void check_limits(std::span<const TablePlan> plans, const SweepOptions& options) {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    for (const TablePlan& plan : plans) {
        files += plan.file_count();
        bytes += plan.bytes();
    }
    if (files > options.max_files.value_or(files) || bytes > options.max_bytes.value_or(bytes)) {
        throw Error(ErrorKind::refused, "",
                    "the plan deletes " + detail::counted(files, "file") + " and " + detail::counted(bytes, "byte") +
                        ", which is more than --max-delete allows; nothing was changed");
    }
}

/// Carries out plans, fresh or saved. Each job is planned again, and deletes only what is in both.
/// `tables[i]` gives access to the table of `plans[i]`. One table's failure does not stop the rest.
template <Clock C>
[[nodiscard]] std::vector<TableReceipt> apply_sweep(const C& clock, std::span<const Table> tables,
                                                    std::span<const TablePlan> plans,
                                                    const SweepOptions& options = {}) {
    if (!std::ranges::equal(tables, plans, {}, &Table::path, &TablePlan::path)) {
        throw Error(ErrorKind::invalid_argument, "", "the plans are not those of these tables");
    }
    check_limits(plans, options);
    std::vector<TableReceipt> receipts(plans.size());
    detail::for_each_table(plans.size(), options, [&](std::size_t i, std::size_t threads) {
        TableReceipt& receipt = receipts[i];
        static_cast<TableOutcome&>(receipt) = plans[i];
        detail::contain(receipt.error, receipt.path, [&] {
            detail::run_jobs(plans[i], tables[i].open, detail::any_clock(clock), options, threads, receipt);
        });
    });
    return receipts;
}

}  // namespace dredge::lake
