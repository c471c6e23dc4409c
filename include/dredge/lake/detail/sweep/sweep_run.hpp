#pragma once

#include <dredge/lake/detail/sweep/plan_lake.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Runs the jobs of many tables, with a look at what all of them need before and after.
class SweepRun {
public:
    SweepRun(std::span<const Table> tables, std::span<const TablePlan> plans, AnyClock clock,
             const SweepOptions& options)
        : cached_(tables, caches_of(plans), clock.now()),
          view_(cached_.tables),
          tables_(cached_.tables),
          plans_(plans),
          clock_(std::move(clock)),
          options_(&options),
          receipts_(plans.size()) {}

    std::vector<TableReceipt> run() && {
        if (std::ranges::any_of(plans_, has_deletes)) {
            claims_ = view_.read_claims({}, plans_.front().claims.get(), clock_.now(), options_->threads);
        }
        for_each_table(tables_, *options_, [&](std::size_t i) {
            static_cast<TableOutcome&>(receipts_[i]) = plans_[i];
            contain(receipts_[i].error, plans_[i].path, [&] { run_jobs(i); });
        });
        if (claims_ && (!is_stopped() || std::ranges::any_of(receipts_, has_touched_files))) {
            const StopScope finishing = StopScope::finishing();
            report_unknown_needs();
            look_again();
            report_unknown_needs();
        }
        for (const auto& cache : cached_.caches) {
            cache->clear();
        }
        return std::move(receipts_);
    }

private:
    static std::vector<std::shared_ptr<ReadCache>> caches_of(std::span<const TablePlan> plans) {
        std::vector<std::shared_ptr<ReadCache>> caches;
        std::ranges::transform(plans, std::back_inserter(caches), &TablePlan::reads);
        return caches;
    }

    static bool has_deletes(const TablePlan& table) {
        return std::ranges::any_of(table.jobs, [](const JobPlan& job) {
            return job.plan.file_count() != 0 || !job.plan.versions_lost.empty();
        });
    }

    static bool has_touched_files(const TableReceipt& table) {
        return std::ranges::any_of(table.jobs, [](const JobReceipt& job) {
            return !job.receipt.removed.empty() || !job.receipt.failed.empty();
        });
    }

    void run_jobs(std::size_t i) {
        TableReceipt& receipt = receipts_[i];
        for (const JobPlan& job : plans_[i].jobs) {
            const AnyJob definition = job_of(job);
            if (!job.has_work()) {
                receipt.jobs.push_back({.job = job.job, .receipt = {job.plan}, .definition = definition});
                continue;
            }
            require_not_stopped();
            cached_.caches[i]->listing.distrust_for(job.plan);
            distrust_reads(*cached_.caches[i], definition.traits());
            const OpenTable table(tables_[i], options_->threads);
            const JobContext context{.table = table,
                                     .now = clock_.now(),
                                     .threads = options_->threads,
                                     .surroundings = view_.surroundings(i, definition.traits(), claims_),
                                     .in_sweep = true};
            const ApplyOptions how{.approved = &job.plan, .stop = options_->stop};
            receipt.jobs.push_back(run_job(definition, {context, clock_, how, options_->trash_run}));
            if (!receipt.ok()) {
                return;
            }
        }
    }

    void distrust_reads(ReadCache& cache, const JobTraits& next) const {
        if (!cache.is_recent(clock_.now())) {
            cache.clear();
        } else if (!next.keeps_log) {
            cache.forget_checkpoints();
        }
    }

    void look_again() {
        claims_ = view_.read_claims({}, claims_.get(), clock_.now(), options_->threads);
        for (std::size_t i = 0; i < receipts_.size() && !claims_->empty(); ++i) {
            for (JobReceipt& job : receipts_[i].jobs) {
                if (!job.receipt.removed.empty() || !job.receipt.failed.empty()) {
                    contain(receipts_[i].error, plans_[i].path, [&] {
                        view_.recover(
                            i, *claims_,
                            storage_of_run(tables_[i].open().fs, plans_[i].path, options_->trash_run, clock_.now()),
                            job.receipt);
                    });
                }
            }
        }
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

    CachedTables cached_;
    LakeView view_;
    std::span<const Table> tables_;
    std::span<const TablePlan> plans_;
    AnyClock clock_;
    const SweepOptions* options_;
    std::vector<TableReceipt> receipts_;
    std::shared_ptr<const Claims> claims_;
};

}  // namespace dredge::lake::detail
