#pragma once

#include <dredge/lake/detail/sweep/cached_tables.hpp>
#include <dredge/lake/detail/sweep/delete_budget.hpp>
#include <dredge/lake/detail/sweep/plan_table.hpp>
#include <dredge/lake/detail/sweep/rewrite_budget.hpp>
#include <dredge/lake/sweep_options.hpp>

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// `for_each_by_weight`, with a report of progress. With `worker_slots`, a table mostly waits for those.
template <class Work>
void for_each_table(std::span<const Table> tables, const SweepOptions& options, Work work,
                    std::size_t worker_slots = 0) {
    constexpr std::size_t most_waiting_tables = 32;  // Each holds its metadata in memory.
    std::mutex mutex;
    std::size_t done = 0;
    const auto work_and_report = [&](std::size_t i) {
        work(i);
        const std::scoped_lock lock(mutex);
        if (options.progress) {
            options.progress(++done, tables.size());
        }
    };
    if (worker_slots == 0) {
        for_each_by_weight(tables, options.threads, work_and_report);
        return;
    }
    Executor::current(options.threads)
        .for_each(dredge::Work::waiting, tables.size(), work_and_report, std::min(worker_slots, most_waiting_tables));
}

/// Plans each table as if it were alone, which shows its needs on the way. Only a table whose plan
/// then turns out to touch another's needs is planned again, so most are read once.
class LakePlanner {
public:
    /// The view's subjects are `cached.tables`.
    LakePlanner(const LakeView& view, const CachedTables& cached, Time now, const SweepOptions& options)
        : view_(&view),
          cached_(&cached),
          tables_(cached.tables),
          now_(now),
          options_(&options),
          plans_(tables_.size()) {}

    /// For a caller that goes on to read the tables with nothing to do, and wants to see all the work, whatever the
    /// budget.
    LakePlanner&& for_a_report() && {
        is_for_report_ = true;
        return std::move(*this);
    }

    std::vector<TablePlan> run() && {
        std::vector<std::optional<Needs>> needs(tables_.size());
        for_each_table(tables_, *options_, [&](std::size_t i) {
            const OpenTable table(tables_[i], options_->threads);
            plans_[i] = plan(i, table);
            // Nothing asks for the needs of a table that is alone in the sweep.
            if (tables_.size() > 1) {
                needs[i] = view_->needs_of(table, view_->position(i), nullptr, now_);
            }
            if (!is_for_report_ && std::ranges::none_of(plans_[i].jobs, &JobPlan::has_work)) {
                cached_->caches[i]->clear();
            }
        });
        std::vector<std::optional<Needs>> by_position(view_->sight().tables.size());
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            by_position[view_->position(i)] = std::move(needs[i]);
        }
        claims_ = view_->read_claims(std::move(by_position), nullptr, now_, options_->threads);
        for_each_table(tables_, {.threads = options_->threads}, [&](std::size_t i) {
            if (takes_a_claimed_file(i)) {
                plans_[i] = plan(i, OpenTable(tables_[i], options_->threads));
            }
            plans_[i].claims = claims_;
            plans_[i].reads = cached_->caches[i];
        });
        require_not_stopped();  // A table that was cut short has only recorded that.
        plan_shared_orphans_once();
        report_unknown_needs();
        if (options_->policy && !is_for_report_) {
            keep_to(options_->policy->budget);
        }
        return std::move(plans_);
    }

private:
    [[nodiscard]] TablePlan plan(std::size_t i, const OpenTable& table) const {
        require_not_stopped();
        const auto surroundings = [this, i](const JobTraits& job) { return view_->surroundings(i, job, claims_); };
        return TablePlanner(table, *options_, surroundings, now_).run();
    }

    void keep_to(const Budget& budget) {
        const auto plan_again = [&](std::size_t i, const AnyJob& job) {
            const OpenTable table(tables_[i], options_->threads);
            return plan_job(job, {table, now_, options_->threads, view_->surroundings(i, job.traits(), claims_), true});
        };
        if (budget.max_rewrite) {
            RewriteBudget(plans_, *budget.max_rewrite, plan_again).spend();
        }
        if (budget.max_deleted_files) {
            DeleteBudget(plans_, *budget.max_deleted_files).spend();
        }
        require_not_stopped();
    }

    [[nodiscard]] bool takes_a_claimed_file(std::size_t i) const {
        for (const JobPlan& job : plans_[i].jobs) {
            const Surroundings surroundings = view_->surroundings(i, job.definition->traits(), claims_);
            const auto is_claimed = [&](const PlannedFile& file) { return !surroundings.why_kept(file.path).empty(); };
            for (const Stage& stage : job.plan.stages) {
                if (surroundings.reason_to_keep && std::ranges::any_of(stage, is_claimed)) {
                    return true;
                }
            }
        }
        return false;
    }

    /// Each table that writes to a shared folder finds the same orphans there.
    void plan_shared_orphans_once() {
        std::set<std::string> planned;
        const auto is_repeat = [&](const PlannedFile& file) {
            return !stays_inside(file.path) && !planned.insert(file.path).second;
        };
        for (TablePlan& table : plans_) {
            for (JobPlan& job : table.jobs) {
                for (Stage& stage : job.plan.places.empty() ? std::span<Stage>{} : job.plan.stages) {
                    std::erase_if(stage, is_repeat);
                }
            }
        }
    }

    /// Once each: with the table's own plan if it has one, and otherwise with the first.
    void report_unknown_needs() {
        std::vector<std::size_t> subject_at(claims_->tables().size());
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            subject_at[view_->position(i)] = i;
        }
        for (std::size_t position = 0; position < subject_at.size(); ++position) {
            if (const Needs& needs = claims_->tables()[position]; !needs.problem.empty()) {
                plans_[subject_at[position]].notices.push_back(LakeView::notice_of(needs));
            }
        }
    }

    const LakeView* view_;
    const CachedTables* cached_;
    std::span<const Table> tables_;
    Time now_;
    const SweepOptions* options_;
    std::vector<TablePlan> plans_;
    std::shared_ptr<const Claims> claims_;
    bool is_for_report_ = false;
};

}  // namespace dredge::lake::detail
