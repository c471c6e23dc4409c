#pragma once

#include <dredge/lake/detail/sweep/plan_table.hpp>
#include <dredge/lake/sweep_options.hpp>

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Calls `work(i, threads)` for each table in parallel, sharing the threads out among them.
template <class Work>
void for_each_table(std::size_t count, const SweepOptions& options, Work work) {
    std::mutex mutex;
    std::size_t done = 0;
    parallel_for(count, options.threads, [&](std::size_t i) {
        work(i, threads_each(options.threads, count));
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

/// Plans each table as if it were alone, which shows its needs on the way. Only a table whose plan
/// then turns out to touch another's needs is planned again, so most are read once.
class LakePlanner {
public:
    LakePlanner(const LakeView& view, std::span<const Table> tables, Time now, const SweepOptions& options)
        : view_(&view), tables_(tables), now_(now), options_(&options), plans_(tables.size()) {}

    std::vector<TablePlan> run() && {
        std::vector<std::optional<Needs>> needs(tables_.size());
        for_each_table(tables_.size(), *options_,
                       [&](std::size_t i, std::size_t threads) { std::tie(plans_[i], needs[i]) = plan(i, threads); });
        std::vector<std::optional<Needs>> by_position(view_->sight().tables.size());
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            by_position[view_->position(i)] = std::move(needs[i]);
        }
        claims_ = view_->read_claims(std::move(by_position), nullptr, now_, options_->threads);
        for_each_table(tables_.size(), {.threads = options_->threads}, [&](std::size_t i, std::size_t threads) {
            if (takes_a_claimed_file(i)) {
                plans_[i] = plan(i, threads).first;
            }
            plans_[i].claims = claims_;
        });
        plan_shared_orphans_once();
        report_unknown_needs();
        return std::move(plans_);
    }

private:
    [[nodiscard]] std::pair<TablePlan, std::optional<Needs>> plan(std::size_t i, std::size_t threads) const {
        throw_if_stopped(options_->stop);
        const auto surroundings = [this, i](Job job) { return view_->surroundings(i, job, claims_); };
        return TablePlanner(tables_[i], surroundings, view_->collector_for(view_->position(i)), now_, threads).run();
    }

    [[nodiscard]] bool takes_a_claimed_file(std::size_t i) const {
        for (const JobPlan& job : plans_[i].jobs) {
            const Surroundings surroundings = view_->surroundings(i, job.job, claims_);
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
    std::span<const Table> tables_;
    Time now_;
    const SweepOptions* options_;
    std::vector<TablePlan> plans_;
    std::shared_ptr<const Claims> claims_;
};

}  // namespace dredge::lake::detail
