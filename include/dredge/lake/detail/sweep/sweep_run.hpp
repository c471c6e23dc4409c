#pragma once

#include <dredge/lake/detail/sweep/plan_lake.hpp>
#include <dredge/lake/detail/sweep/table_run.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>

#include <numeric>
#include <semaphore>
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
          view_(cached_.tables, least_retention_under(options.policy)),
          tables_(cached_.tables),
          plans_(plans),
          clock_(std::move(clock)),
          options_(&options),
          allowance_(plans, options, clock_.now()),
          cores_(static_cast<std::ptrdiff_t>(thread_count(options.threads))),
          receipts_(plans.size()) {}

    std::vector<TableReceipt> run() && {
        if (std::ranges::any_of(plans_, has_deletes)) {
            claims_ = view_.read_claims({}, plans_.front().claims.get(), clock_.now(), options_->threads);
        }
        const std::vector<std::size_t> order = order_of_tables();
        std::vector<Table> ordered;
        std::ranges::transform(order, std::back_inserter(ordered), [&](std::size_t i) { return tables_[i]; });
        const auto run_turn = [&](std::size_t turn) { run_jobs(order[turn]); };
        for_each_table(ordered, *options_, run_turn, options_->workers ? options_->workers->slots : 0);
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
            return job.plan.file_count() != 0 || !job.plan.versions_lost.empty() || job.is_provisional;
        });
    }

    static bool has_touched_files(const TableReceipt& table) {
        return std::ranges::any_of(table.jobs, [](const JobReceipt& job) {
            return !job.receipt.removed.empty() || !job.receipt.failed.empty();
        });
    }

    /// Against the clock, the tables that only free space come first, the richest before the rest. Then come the
    /// rewrites, by the files that they remove for their bytes.
    [[nodiscard]] std::vector<std::size_t> order_of_tables() const {
        std::vector<std::pair<double, double>> costs(plans_.size());
        for (std::size_t i = 0; i < plans_.size() && allowance_.is_timed(); ++i) {
            costs[i].second = -static_cast<double>(plans_[i].bytes());
            for (const JobPlan& job : plans_[i].jobs) {
                if (const auto figures = job.change ? job.change->rewriting : std::nullopt;
                    figures && figures->files_in != 0) {
                    costs[i].first += static_cast<double>(figures->bytes_in) / static_cast<double>(figures->files_in);
                }
            }
        }
        std::vector<std::size_t> order(plans_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::size_t i) { return costs[i]; });
        return order;
    }

    void run_jobs(std::size_t i) {
        TableReceipt& receipt = receipts_[i];
        static_cast<TableOutcome&>(receipt) = plans_[i];
        const auto surroundings = [this, i](const JobTraits& job) { return view_.surroundings(i, job, claims_); };
        contain(receipt.error, plans_[i].path, [&] {
            TableRun({tables_[i], *cached_.caches[i], surroundings, clock_, *options_, allowance_, cores_}, receipt)
                .run(plans_[i]);
        });
    }

    void look_again() {
        claims_ = view_.read_claims({}, claims_.get(), clock_.now(), options_->threads);
        for (std::size_t i = 0; i < receipts_.size() && !claims_->empty(); ++i) {
            for (JobReceipt& job : receipts_[i].jobs) {
                if (!job.receipt.removed.empty() || !job.receipt.failed.empty()) {
                    contain(receipts_[i].error, plans_[i].path, [&] {
                        view_.recover(i, *claims_,
                                      storage_of_run(tables_[i].open().fs, plans_[i].path,
                                                     job.went_to_trash(true) ? options_->trash_run : "", clock_.now()),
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
    Allowance allowance_;
    std::counting_semaphore<> cores_;
    std::vector<TableReceipt> receipts_;
    std::shared_ptr<const Claims> claims_;
};

}  // namespace dredge::lake::detail
