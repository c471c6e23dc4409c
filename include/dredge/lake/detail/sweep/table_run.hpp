#pragma once

#include <dredge/lake/detail/cluster/cleaning.hpp>
#include <dredge/lake/detail/sweep/allowance.hpp>
#include <dredge/lake/detail/sweep/busy_mark.hpp>
#include <dredge/lake/detail/sweep/plan_table.hpp>
#include <dredge/lake/detail/sweep/read_cache.hpp>

#include <memory>
#include <optional>
#include <semaphore>
#include <stop_token>
#include <string>
#include <utility>

namespace dredge::lake::detail {

/// Runs one table's jobs in their order. A failure stops only those that depend on it.
class TableRun {
public:
    /// All must outlive it.
    struct Means {
        const Table& table;
        ReadCache& cache;
        SurroundingsFor surroundings;
        const AnyClock& clock;
        const SweepOptions& options;
        Allowance& allowance;
        /// This machine's. With workers, more tables than that are under way at once.
        std::counting_semaphore<>& cores;
    };

    TableRun(Means means, TableReceipt& receipt) : means_(std::move(means)), receipt_(&receipt) {}

    void run(const TablePlan& plan) && {
        for (const JobPlan& job : plan.jobs) {
            const AnyJob definition = job_of(job);
            if (is_halted_) {
                receipt_->setbacks.push_back({std::string(job.name()), Outcome::skipped, earlier_failure_reason()});
            } else if (!job.has_work() && !(job.is_provisional && has_rewritten_)) {
                receipt_->jobs.push_back({.job = job.job, .receipt = {job.plan}, .definition = definition});
            } else if (!lacks_its_dependency(*receipt_, definition)) {
                const std::shared_ptr<void> core = core_for(definition.traits());
                try_to_run(job, definition);
            }
        }
    }

private:
    /// A rewrite that the workers cannot take waits for its turn, because each has memory of its own.
    [[nodiscard]] std::shared_ptr<void> core_for(const JobTraits& job) const {
        if (!means_.options.workers || !job.rewrites || job.writes_by_workers) {
            return nullptr;
        }
        means_.cores.acquire();
        return {nullptr, [cores = &means_.cores](void* /*none*/) { cores->release(); }};
    }

    [[nodiscard]] bool is_too_late_for(const AnyJob& job) const {
        return means_.allowance.is_too_late_for(job.traits(), means_.clock);
    }

    void defer_rest(const JobPlan& job, std::uint64_t files_done, std::uint64_t bytes_done) const {
        const bool rewrites = job.change && job.change->rewriting;
        const std::uint64_t files = rewrites ? job.change->rewriting->files_in : job.file_count();
        const std::uint64_t bytes = rewrites ? job.change->rewriting->bytes_in : job.plan.bytes();
        defer(*receipt_, job.name(), "max_time", files - std::min(files, files_done),
              bytes - std::min(bytes, bytes_done));
    }

    void try_to_run(const JobPlan& job, const AnyJob& definition) {
        std::stop_source stop;
        const std::stop_callback relay(means_.options.stop, [&] { stop.request_stop(); });
        const auto is_out_of_time = [&] { return stop.stop_requested() && !means_.options.stop.stop_requested(); };
        const auto watch_clock = [&](std::size_t done, std::size_t total) {
            if (done < total && is_too_late_for(definition)) {
                stop.request_stop();
            }
        };
        watch_clock(0, 1);
        std::optional<Error> error;
        contain(error, means_.table.path, [&] {
            const StopScope heeding(stop.get_token());
            require_not_stopped();
            JobReceipt done = run_one(job, definition, {.stop = stop.get_token(), .progress = watch_clock});
            if (done.receipt.cancelled && is_out_of_time()) {
                done.receipt.cancelled = false;
                const Rewriting rewritten = done.change ? done.change->rewriting.value_or(Rewriting{}) : Rewriting{};
                defer_rest(job, done.file_count() + rewritten.files_in, done.receipt.bytes() + rewritten.bytes_in);
            }
            record(std::move(done), job);
        });
        if (error && error->kind() == ErrorKind::cancelled && is_out_of_time()) {
            defer_rest(job, 0, 0);
        } else if (error && (definition.is_cleaner() || !record_as_notice(*receipt_, definition, *error))) {
            record_error(*receipt_, job.name(), *error);
            is_halted_ = halts_table(*error);
        }
    }

    [[nodiscard]] JobContext context_for(const OpenTable& table, const AnyJob& job) const {
        return {.table = table,
                .now = means_.clock.now(),
                .threads = means_.options.threads,
                .surroundings = means_.surroundings(job.traits()),
                .in_sweep = true};
    }

    JobReceipt run_one(const JobPlan& job, const AnyJob& definition, ApplyOptions how) {
        const std::optional<Plan> wider =
            job.is_provisional && has_rewritten_ ? plan_again(job, definition) : std::nullopt;
        const Plan& approved = wider ? *wider : job.plan;
        means_.cache.listing.distrust_for(approved);
        distrust_reads(definition.traits());
        const OpenTable table(means_.table, means_.options.threads);
        JobContext context = context_for(table, definition);
        if (approved.file_count() != 0) {
            BusyMark::heed_others(table.fs(), table.path(), context.now, context.surroundings);
        }
        std::optional<BusyMark> mark;
        if (needs_mark(table, definition, approved)) {
            mark.emplace(table.fs(), table.path(), context.now);
        }
        how.approved = &approved;
        const Workers* workers = means_.options.workers ? &*means_.options.workers : nullptr;
        JobRun run{context, means_.clock, std::move(how), means_.options.trash_run, workers};
        if (workers != nullptr && definition.traits().only_deletes) {
            const JobPlan task{.job = job.job, .settings = job.settings, .plan = approved, .definition = definition};
            return {.job = job.job, .receipt = RemoteCleaning(task, run).run(), .definition = definition};
        }
        JobReceipt done = run_job(definition, std::move(run));
        done.changed_metadata = approved.changes_metadata;
        return done;
    }

    /// Nothing if the limits do not allow for it.
    [[nodiscard]] std::optional<Plan> plan_again(const JobPlan& job, const AnyJob& definition) const {
        const OpenTable table(means_.table, means_.options.threads);
        Plan fresh = plan_job(definition, context_for(table, definition)).plan;
        require_approval_for(fresh.root, fresh.base.table_id, job.plan);
        if (means_.allowance.allows_in_place_of(fresh, job.plan)) {
            return fresh;
        }
        receipt_->setbacks.push_back(
            {std::string(job.name()),
             Outcome::deferred,
             {"over_budget"_code, "the limit on deletes leaves what the rewrite has replaced for the next run"}});
        return std::nullopt;
    }

    /// Hudi's cleaner takes no orphans, and where a catalog forbids deletes nothing does.
    [[nodiscard]] bool needs_mark(const OpenTable& table, const AnyJob& job, const Plan& approved) const {
        if (table.entry().format != RootKind::iceberg) {
            return table.entry().format == RootKind::delta && job.traits().rewrites;
        }
        const bool writes = job.traits().rewrites || (means_.options.policy && approved.changes_metadata);
        return writes && table.as_iceberg().state().bans().deletes.empty();
    }

    void distrust_reads(const JobTraits& next) const {
        if (!means_.cache.is_recent(means_.clock.now())) {
            means_.cache.clear();
        } else if (!next.keeps_log) {
            means_.cache.forget_checkpoints();
        }
    }

    void record(JobReceipt done, const JobPlan& job) {
        const Receipt& receipt = done.receipt;
        is_halted_ = receipt.cancelled || !receipt.lost.empty() || (done.change && done.change->is_in_doubt);
        if (!receipt.failed.empty()) {
            const std::string failures =
                counted(receipt.failed.size(), "failure") + ", such as: " + receipt.failed.front().error;
            receipt_->setbacks.push_back({std::string(job.name()), Outcome::failed, {.text = failures}});
        }
        if (done.definition->traits().rewrites && done.change && done.change->is_needed) {
            has_rewritten_ = true;
            means_.cache.listing.clear();
        }
        credit_policy(done.receipt.settings, job.from_policy);
        if (!means_.options.names_held_files) {
            forget_held_names(done.receipt);
        }
        receipt_->jobs.push_back(std::move(done));
    }

    Means means_;
    TableReceipt* receipt_;
    bool has_rewritten_ = false;
    bool is_halted_ = false;
};

}  // namespace dredge::lake::detail
