#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/lake/jobs/any_job.hpp>
#include <dredge/lake/outcome.hpp>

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
    /// It comes after a rewrite, and may then also delete what that has replaced. A saved plan never does.
    bool is_provisional = false;
    /// What a policy set, and where. These are among the plan's `settings` too.
    std::vector<Setting> from_policy{};

    [[nodiscard]] std::string_view name() const {
        return job == Job::other && definition ? definition->name() : to_string(job);
    }

    [[nodiscard]] std::size_t file_count() const { return plan.file_count(); }

    /// Whether running it could change anything.
    [[nodiscard]] bool has_work() const {
        const bool is_cleaner = job == Job::other && definition ? definition->is_cleaner() : job != Job::checkpoint;
        return !is_cleaner || plan.file_count() != 0 || !plan.versions_lost.empty() || plan.changes_metadata;
    }

    [[nodiscard]] Outcome outcome() const { return has_work() ? Outcome::planned : Outcome::nothing_to_do; }
};

struct JobReceipt {
    Job job = Job::vacuum;
    Receipt receipt{};
    std::optional<AnyJob> definition{};
    std::optional<Change> change{};
    bool changed_metadata = false;  ///< As `Plan::changes_metadata` foresaw.

    [[nodiscard]] std::string_view name() const { return definition ? definition->name() : to_string(job); }
    [[nodiscard]] std::size_t file_count() const { return receipt.removed.size(); }

    [[nodiscard]] Outcome outcome() const {
        const bool has_acted =
            change ? change->is_needed : file_count() != 0 || !receipt.versions_lost.empty() || changed_metadata;
        if (!receipt.ok()) {
            return Outcome::failed;
        }
        return has_acted ? Outcome::done : Outcome::nothing_to_do;
    }

    /// `trashed` is whether its run used the trash.
    [[nodiscard]] bool went_to_trash(bool trashed) const {
        return trashed && !(definition && definition->skips_trash());
    }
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
    /// `error` is that of the first job that failed, or else of the first that was refused.
    std::vector<Setback> setbacks{};

    [[nodiscard]] std::uint64_t deferred_bytes() const {
        std::uint64_t total = 0;
        for (const Setback& setback : setbacks) {
            total += setback.bytes;
        }
        return total;
    }

    /// The table's, given those of the jobs that it has.
    template <class Jobs>
    [[nodiscard]] Outcome outcome_with(const Jobs& jobs) const {
        const auto has = [&](Outcome outcome) {
            return std::ranges::any_of(jobs, [&](const auto& job) { return job.outcome() == outcome; });
        };
        if (has(Outcome::failed) || error) {
            return has(Outcome::failed) ? Outcome::failed : outcome_of(*error);
        }
        if (has(Outcome::done) || has(Outcome::planned)) {
            return has(Outcome::done) ? Outcome::done : Outcome::planned;
        }
        if (std::ranges::count(setbacks, Outcome::deferred, &Setback::outcome) != 0) {
            return Outcome::deferred;
        }
        return skip_reason.empty() && setbacks.empty() ? Outcome::nothing_to_do : Outcome::skipped;
    }
};

struct TablePlan : TableOutcome {
    std::vector<JobPlan> jobs{};
    /// What the lake's tables needed when it was made, so that `apply_sweep` reads only those that changed.
    std::shared_ptr<const dredge::detail::Claims> claims{};
    /// Its metadata as the planning read it, so that `apply_sweep` fetches only what is new.
    std::shared_ptr<dredge::detail::ReadCache> reads{};
    /// What to know before it is applied, as whole sentences. A receipt does not repeat them.
    std::vector<std::string> cautions{};

    [[nodiscard]] Outcome outcome() const { return outcome_with(jobs); }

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

/// The jobs that ran. One that did not is among the `setbacks`.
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

    [[nodiscard]] Outcome outcome() const { return outcome_with(jobs); }

    /// What was deleted, unless the trash or the store still holds it.
    [[nodiscard]] std::uint64_t freed_bytes(bool trashed) const {
        return is_still_stored() ? 0 : bytes() - trashed_bytes(trashed);
    }

    [[nodiscard]] std::uint64_t trashed_bytes(bool trashed) const {
        std::uint64_t total = 0;
        for (const JobReceipt& job : jobs) {
            total += job.went_to_trash(trashed) ? job.receipt.bytes() : 0;
        }
        return total;
    }

    /// What its rewrites have read and replaced.
    [[nodiscard]] std::uint64_t rewritten_bytes() const {
        std::uint64_t total = 0;
        for (const JobReceipt& job : jobs) {
            total += job.change && job.change->rewriting ? job.change->rewriting->bytes_in : 0;
        }
        return total;
    }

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

inline void respell(Setback& setback, const Spelling& spelling) { spelling.apply_to(setback.reason.text); }

template <std::derived_from<TableOutcome> Result>
void respell(Result& table, const Spelling& spelling) {
    spelling.apply_to(table.skip_reason);
    spelling.apply_to(table.notices);
    spelling.apply_to(table.error);
    spelling.apply_to(table.jobs);
    spelling.apply_to(table.setbacks);
}

}  // namespace dredge::lake
