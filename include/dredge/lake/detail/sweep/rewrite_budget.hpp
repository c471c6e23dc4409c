#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/lake/detail/policy/table_policy.hpp>
#include <dredge/lake/detail/sweep/setbacks.hpp>
#include <dredge/lake/jobs/runner.hpp>

#include <algorithm>
#include <functional>
#include <ranges>
#include <span>
#include <vector>

namespace dredge::lake::detail {

/// Shares the bytes that may be rewritten among the tables' compactions. The groups that remove the most files for
/// their bytes come first, whichever table they are in.
class RewriteBudget {
public:
    /// Plans a job on the table of that position.
    using Planner = std::function<JobPlan(std::size_t table, const AnyJob& job)>;

    RewriteBudget(std::span<TablePlan> plans, std::uint64_t bytes, Planner planner)
        : plans_(plans), total_(bytes), left_(bytes), planner_(std::move(planner)) {}

    void spend() && {
        find_claimants();
        std::ranges::stable_sort(groups_, {}, [](const Wish& wish) { return wish.bytes_per_file(); });
        for (const Wish& wish : groups_) {
            Claimant& claimant = claimants_[wish.claimant];
            if (!claimant.is_cut && wish.group.bytes <= left_) {
                left_ -= wish.group.bytes;
                claimant.granted += wish.group.bytes;
            } else if (!claimant.is_cut) {
                cut(claimant, wish);
            }
        }
        for (const Claimant& claimant : claimants_ | std::views::reverse) {
            settle(claimant);
        }
    }

private:
    struct Claimant {
        std::size_t table;
        std::size_t job;
        std::uint64_t granted = 0;
        bool is_cut = false;
    };

    struct Wish {
        Rewriting::Group group;
        std::size_t claimant;

        [[nodiscard]] std::uint64_t bytes_per_file() const {
            return group.bytes / std::max<std::uint64_t>(group.files, 1);
        }
    };

    static const Rewriting& figures_of(const JobPlan& job) { return job.change.value().rewriting.value(); }

    void find_claimants() {
        for (std::size_t table = 0; table < plans_.size(); ++table) {
            for (std::size_t job = 0; job < plans_[table].jobs.size(); ++job) {
                const JobPlan& planned = plans_[table].jobs[job];
                if (planned.change && planned.change->rewriting &&
                    planned.definition->options().contains("max_rewrite")) {
                    for (const Rewriting::Group& group : figures_of(planned).groups) {
                        groups_.push_back({group, claimants_.size()});
                    }
                    claimants_.push_back({table, job});
                }
            }
        }
    }

    /// The job gets all that is left, since it may be able to take a part of the group, and gives back the rest.
    void cut(Claimant& claimant, const Wish& wish) {
        TablePlan& table = plans_[claimant.table];
        JobPlan& job = table.jobs[claimant.job];
        const Rewriting whole = figures_of(job);
        const std::uint64_t offer = claimant.granted + left_;
        std::optional<JobPlan> smaller;
        std::optional<Error> error;
        if (claimant.granted != 0 || offer >= wish.bytes_per_file() / 2) {
            contain(error, table.path, [&] {
                smaller = planner_(claimant.table, job.definition->with_options({{"max_rewrite", offer}}));
            });
        }
        const Rewriting part = smaller && figures_of(*smaller).bytes_in <= offer ? figures_of(*smaller) : Rewriting{};
        claimant.is_cut = true;
        claimant.granted = part.bytes_in;
        left_ = offer - part.bytes_in;
        if (error) {
            record_error(table, job.name(), *error);
            return;
        }
        defer(table, job.name(), "max_rewrite", whole.files_in - std::min(whole.files_in, part.files_in),
              whole.bytes_in - std::min(whole.bytes_in, part.bytes_in));
        if (part.bytes_in != 0) {
            smaller->from_policy = job.from_policy;
            credit_policy(smaller->plan.settings, smaller->from_policy);
            job = std::move(*smaller);
        } else if (offer == total_) {
            table.notices.push_back("No run within the budget's max_rewrite can compact it: a group of it needs " +
                                    format_bytes(wish.group.bytes) + ".");
        }
    }

    /// The option also binds the run, which would otherwise merge its own outputs again.
    void settle(const Claimant& claimant) const {
        std::vector<JobPlan>& jobs = plans_[claimant.table].jobs;
        if (claimant.is_cut && claimant.granted == 0) {
            jobs.erase(jobs.begin() + static_cast<std::ptrdiff_t>(claimant.job));
        } else {
            jobs[claimant.job].definition =
                jobs[claimant.job].definition->with_options({{"max_rewrite", claimant.granted}});
        }
    }

    std::span<TablePlan> plans_;
    std::uint64_t total_;
    std::uint64_t left_;
    Planner planner_;
    std::vector<Claimant> claimants_;
    std::vector<Wish> groups_;
};

}  // namespace dredge::lake::detail
