#pragma once

#include <dredge/lake/detail/sweep/plan_lake.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Runs the jobs of many tables, with a look at what all of them need before and after.
class SweepRun {
public:
    SweepRun(std::span<const Table> tables, std::span<const TablePlan> plans, AnyClock clock,
             const SweepOptions& options)
        : view_(tables),
          tables_(tables),
          plans_(plans),
          clock_(std::move(clock)),
          options_(&options),
          receipts_(plans.size()) {}

    std::vector<TableReceipt> run() && {
        if (std::ranges::any_of(plans_, has_deletes)) {
            claims_ = view_.read_claims({}, plans_.front().claims.get(), clock_.now(), options_->threads);
        }
        for_each_table(plans_.size(), *options_, [&](std::size_t i, std::size_t threads) {
            static_cast<TableOutcome&>(receipts_[i]) = plans_[i];
            contain(receipts_[i].error, plans_[i].path, [&] { run_jobs(i, threads); });
        });
        if (claims_) {
            report_unknown_needs();
            look_again();
            report_unknown_needs();
        }
        return std::move(receipts_);
    }

private:
    static bool has_work(const JobPlan& job) { return job.plan.file_count() != 0 || !job.plan.versions_lost.empty(); }
    static bool has_deletes(const TablePlan& table) { return std::ranges::any_of(table.jobs, has_work); }

    void run_jobs(std::size_t i, std::size_t threads) {
        TableReceipt& receipt = receipts_[i];
        for (const JobPlan& job : plans_[i].jobs) {
            if (job.job != Job::checkpoint && !has_work(job)) {
                receipt.jobs.push_back({job.job, {job.plan}});
                continue;
            }
            throw_if_stopped(options_->stop);
            const JobRunner runner(tables_[i].open(), plans_[i].path, view_.surroundings(i, job.job, claims_), clock_,
                                   threads);
            receipt.jobs.push_back({job.job, runner.run(job, options_->trash_run, {.stop = options_->stop})});
            if (!receipt.ok()) {
                return;
            }
        }
    }

    void look_again() {
        claims_ = view_.read_claims({}, claims_.get(), clock_.now(), options_->threads);
        for (std::size_t i = 0; i < receipts_.size() && !claims_->empty(); ++i) {
            for (JobReceipt& job : receipts_[i].jobs) {
                if (!job.receipt.removed.empty() || !job.receipt.failed.empty()) {
                    contain(receipts_[i].error, plans_[i].path,
                            [&] { view_.recover(i, *claims_, storage_of(i), job.receipt); });
                }
            }
        }
    }

    [[nodiscard]] AnyFs storage_of(std::size_t i) const {
        const AnyFs fs = tables_[i].open().fs;
        return options_->trash_run.empty() ? fs : AnyFs(TrashFs(fs, plans_[i].path, options_->trash_run, clock_.now()));
    }

    /// Adds those that the plans do not mention.
    void report_unknown_needs() {
        for (const Needs& needs : claims_->tables()) {
            const std::string notice = LakeView::notice_of(needs);
            const auto has_it = [&](const TableReceipt& table) {
                return std::ranges::count(table.notices, notice) != 0;
            };
            if (!notice.empty() && std::ranges::none_of(receipts_, has_it)) {
                receipts_.front().notices.push_back(notice);
            }
        }
    }

    LakeView view_;
    std::span<const Table> tables_;
    std::span<const TablePlan> plans_;
    AnyClock clock_;
    const SweepOptions* options_;
    std::vector<TableReceipt> receipts_;
    std::shared_ptr<const Claims> claims_;
};

}  // namespace dredge::lake::detail
