#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/lake/jobs/any_job.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {
class Claims;
class ReadCache;
}  // namespace dredge::detail

// The plans and receipts of whole tables, as plain values.
namespace dredge::lake {

/// The first five jobs, for programs that know them by number. Any other is `other`.
enum class Job { vacuum, checkpoint, cleanup, expire, orphans, other };

[[nodiscard]] constexpr std::string_view to_string(Job job) {
    switch (job) {
        case Job::vacuum: return "vacuum";
        case Job::checkpoint: return "checkpoint";
        case Job::cleanup: return "cleanup";
        case Job::expire: return "expire";
        case Job::orphans: return "orphans";
        default: return "other";
    }
}

/// Of one of the five.
[[nodiscard]] constexpr RootKind format_of(Job job) {
    return job == Job::expire || job == Job::orphans ? RootKind::iceberg : RootKind::delta;
}

/// Some options of those five. `retention` stands for `older_than` too.
struct JobSettings {
    std::optional<Duration> retention{};
    std::optional<std::int64_t> keep_last{};
    std::vector<std::int64_t> snapshot_ids{};
    bool force = false;
    bool log_only = false;
    bool unknown_files = false;
};

struct JobPlan {
    Job job = Job::vacuum;
    JobSettings settings{};
    Plan plan{};  ///< With a `change`, it has no files.
    /// The job with all its options. For one of the five it may be absent, and `job` and `settings` overrule it.
    std::optional<AnyJob> definition{};
    std::optional<Change> change{};

    [[nodiscard]] std::string_view name() const {
        return job == Job::other && definition ? definition->name() : to_string(job);
    }

    [[nodiscard]] std::size_t file_count() const { return plan.file_count(); }

    /// Whether running it could change anything.
    [[nodiscard]] bool has_work() const {
        const bool is_cleaner = job == Job::other && definition ? definition->is_cleaner() : job != Job::checkpoint;
        return !is_cleaner || plan.file_count() != 0 || !plan.versions_lost.empty() || plan.changes_metadata;
    }
};

struct JobReceipt {
    Job job = Job::vacuum;
    Receipt receipt{};
    std::optional<AnyJob> definition{};
    std::optional<Change> change{};

    [[nodiscard]] std::string_view name() const { return definition ? definition->name() : to_string(job); }
    [[nodiscard]] std::size_t file_count() const { return receipt.removed.size(); }
};

/// What a table's plan and its receipt both tell.
struct TableOutcome {
    std::string path{};
    RootKind format = RootKind::delta;
    std::string catalog_name{};  ///< Empty unless a catalog owns the table.
    std::string skip_reason{};   ///< Why its jobs are deliberately not run, if they are not.
    std::vector<std::string> notices{};
    std::optional<Error> error{};
    ReasonCode skip_code{};
};

struct TablePlan : TableOutcome {
    std::vector<JobPlan> jobs{};
    /// What the lake's tables needed when it was made, so that `apply_sweep` reads only those that changed.
    std::shared_ptr<const dredge::detail::Claims> claims{};
    /// Its metadata as the planning read it, so that `apply_sweep` fetches only what is new.
    std::shared_ptr<dredge::detail::ReadCache> reads{};

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const JobPlan& job : jobs) {
            total += job.plan.bytes();
        }
        return total;
    }

    [[nodiscard]] std::size_t file_count() const {
        std::size_t count = 0;
        for (const JobPlan& job : jobs) {
            count += job.plan.file_count();
        }
        return count;
    }

    /// Those of each stage of each job.
    [[nodiscard]] std::vector<std::span<const PlannedFile>> files() const {
        std::vector<std::span<const PlannedFile>> lists;
        for (const JobPlan& job : jobs) {
            lists.insert(lists.end(), job.plan.stages.begin(), job.plan.stages.end());
        }
        return lists;
    }
};

/// The jobs that ran. After one that fails or is stopped, the table's later jobs do not run.
struct TableReceipt : TableOutcome {
    std::vector<JobReceipt> jobs{};

    [[nodiscard]] bool ok() const {
        return !error && std::ranges::all_of(jobs, [](const JobReceipt& job) { return job.receipt.ok(); });
    }

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const JobReceipt& job : jobs) {
            total += job.receipt.bytes();
        }
        return total;
    }

    /// What was deleted, unless the trash or the store still holds it.
    [[nodiscard]] std::uint64_t freed_bytes(bool trashed) const { return trashed || is_still_stored() ? 0 : bytes(); }

    [[nodiscard]] std::size_t file_count() const {
        std::size_t count = 0;
        for (const JobReceipt& job : jobs) {
            count += job.file_count();
        }
        return count;
    }

    /// Those that each job removed.
    [[nodiscard]] std::vector<std::span<const PlannedFile>> files() const {
        std::vector<std::span<const PlannedFile>> lists;
        for (const JobReceipt& job : jobs) {
            lists.emplace_back(job.receipt.removed);
        }
        return lists;
    }

    /// Whether the store keeps what was deleted, as a versioned bucket does.
    [[nodiscard]] bool is_still_stored() const {
        return std::ranges::any_of(jobs, [](const JobReceipt& job) { return job.receipt.is_still_stored; });
    }
};

inline void respell(JobPlan& job, const Spelling& spelling) { spelling.apply_to(job.plan); }
inline void respell(JobReceipt& job, const Spelling& spelling) { spelling.apply_to(job.receipt); }

template <std::derived_from<TableOutcome> Outcome>
void respell(Outcome& table, const Spelling& spelling) {
    spelling.apply_to(table.skip_reason);
    spelling.apply_to(table.notices);
    spelling.apply_to(table.error);
    spelling.apply_to(table.jobs);
}

}  // namespace dredge::lake
