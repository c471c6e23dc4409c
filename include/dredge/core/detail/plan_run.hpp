#pragma once

#include <dredge/core/apply_options.hpp>
#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/recovery.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Deletes a plan's files in rounds, with a look at the table on both sides of each.
template <FileSystem Fs>
class PlanRun {
public:
    PlanRun(const Fs& fs, Plan plan, const ApplyOptions& options)
        : fs_(&fs), options_(&options), total_(plan.file_count()), stages_(std::move(plan.stages)) {
        receipt_.places = std::move(plan.places);
        static_cast<Findings&>(receipt_) = std::move(static_cast<Findings&>(plan));
        return_freed_memory(total_);
        receipt_.removed.reserve(total_);
    }

    Receipt run() && {
        const StopScope heeding(options_->stop);
        const std::size_t round_files = round_files_per_thread * thread_count(options_->threads);
        for (Stage& stage : stages_) {
            halted_ = !receipt_.ok();
            for (std::span<PlannedFile> rest = stage; !rest.empty();) {
                const std::size_t count = std::min(round_files, rest.size());
                run_round(rest.first(count));
                rest = rest.subspan(count);
            }
        }
        if (has_deleted_unseen_) {
            const StopScope finishing = StopScope::finishing();
            look_at_table();
        }
        report_retention();
        if (total_ != 0 && !touched_) {
            receipt_.versions_lost.clear();
        }
        return std::move(receipt_);
    }

private:
    static constexpr std::size_t round_files_per_thread = 1000;

    /// Files that one request deletes.
    struct Batch {
        std::string_view root;
        std::vector<std::string_view> paths{};
        std::vector<Removal> results{};  ///< Empty if the run was stopped first.
        bool is_miscounted = false;
    };

    void run_round(std::span<PlannedFile> files) {
        halted_ = halted_ || !may_go_on();
        if (halted_) {
            hold_all(files, receipt_.cancelled ? stopped_reason() : earlier_failure_reason());
            return;
        }
        handled_ += files.size();
        if (!wanted_.empty()) {
            const auto spared = std::ranges::stable_partition(
                files, [&](const PlannedFile& file) { return !wanted_.contains(file.path); });
            hold_all(spared, {"needed_by_new_commit"_code, "a commit made after the plan refers to them"});
            files = files.first(files.size() - spared.size());
        }
        std::vector<Batch> batches = batches_of(files);
        parallel_requests(*fs_, receipt_.root, batches.size(), options_->threads,
                          [&](std::size_t i) { remove(batches[i]); });
        for (Batch& batch : batches) {
            record(files.first(batch.paths.size()), batch);
            files = files.subspan(batch.paths.size());
        }
        if (options_->progress) {
            options_->progress(handled_, total_);
        }
    }

    bool may_go_on() {
        receipt_.cancelled = receipt_.cancelled || is_stopped();
        return !receipt_.cancelled && look_at_table();
    }

    /// False if the table could not be seen, or has lost a file.
    bool look_at_table() {
        const std::size_t known = wanted_.size();
        try {
            for (std::string& path : options_->guard ? options_->guard() : std::vector<std::string>{}) {
                wanted_.insert(std::move(path));
            }
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::cancelled) {
                receipt_.cancelled = true;
            } else if (!std::exchange(has_guard_failed_, true)) {
                receipt_.failed.push_back({"", error.what()});
            }
            return false;
        }
        has_deleted_unseen_ = false;
        if (wanted_.size() != known) {
            const StopScope finishing = StopScope::finishing();
            Recovery(*fs_, receipt_).run([&](const std::string& path) { return wanted_.contains(path); });
        }
        return receipt_.lost.empty();
    }

    [[nodiscard]] std::vector<Batch> batches_of(std::span<const PlannedFile> files) const {
        std::vector<Batch> batches;
        while (!files.empty()) {
            files = files.subspan(batches.emplace_back(first_batch_of(files)).paths.size());
        }
        return batches;
    }

    /// It ends where the root changes, which it can only in a plan with other places.
    [[nodiscard]] Batch first_batch_of(std::span<const PlannedFile> files) const {
        files = files.first(std::min(files.size(), batch_files_));
        Batch batch{.root = receipt_.root};
        if (receipt_.places.empty()) {
            batch.paths.resize(files.size());
            std::ranges::transform(files, batch.paths.begin(), &PlannedFile::path);
            return batch;
        }
        for (const PlannedFile& planned : files) {
            const RootedPath file = rooted_path(receipt_.root, receipt_.places, planned.path);
            if (!batch.paths.empty() && file.root != batch.root) {
                break;
            }
            batch.root = file.root;
            batch.paths.push_back(file.path);
        }
        return batch;
    }

    void remove(Batch& batch) const {
        const auto fail_all = [&](const std::string& cause) {
            batch.results.assign(batch.paths.size(), {Removal::Outcome::failed, cause});
        };
        try {
            require_not_stopped();
            batch.results = fs_->remove(batch.root, batch.paths);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::cancelled) {
                return;
            }
            fail_all(error.message());
        }
        batch.is_miscounted = batch.results.size() != batch.paths.size();
        if (batch.is_miscounted) {
            fail_all("the file system gave " + counted(batch.results.size(), "answer") + " for " +
                     counted(batch.paths.size(), "path") + ", so it is unknown whether the file went");
        }
    }

    void record(std::span<PlannedFile> files, Batch& batch) {
        if (batch.results.empty()) {
            receipt_.cancelled = halted_ = true;
            hold_all(files, stopped_reason());
            return;
        }
        touched_ = true;  // Even a failed delete may have taken effect.
        has_deleted_unseen_ = true;
        halted_ = halted_ || batch.is_miscounted;
        for (std::size_t i = 0; i < files.size(); ++i) {
            record(files[i], batch.results[i]);
        }
    }

    void report_retention() {
        if (std::string notice = receipt_.removed.empty() ? "" : dredge::why_not_freed(*fs_, receipt_.root);
            !notice.empty()) {
            receipt_.is_still_stored = true;
            receipt_.notices.push_back(std::move(notice));
        }
    }

    void record(PlannedFile& file, Removal& result) {
        if (result.outcome == Removal::Outcome::removed) {
            receipt_.removed.push_back(std::move(file));
        } else if (result.outcome == Removal::Outcome::failed) {
            receipt_.failed.push_back({std::move(file.path), std::move(result.error)});
        }
    }

    void hold_all(std::span<const PlannedFile> files, const Reason& reason) {
        for (const PlannedFile& file : files) {
            hold_file(receipt_.held, reason, file.path, file.bytes);
        }
    }

    const Fs* fs_;
    const ApplyOptions* options_;
    std::size_t total_;
    std::size_t batch_files_ = traits_of(*fs_).delete_batch;
    std::vector<Stage> stages_;
    Receipt receipt_;
    std::unordered_set<std::string> wanted_;
    std::size_t handled_ = 0;
    bool halted_ = false;
    bool touched_ = false;
    bool has_deleted_unseen_ = false;  // Files have gone since the last look at the table.
    bool has_guard_failed_ = false;
};

}  // namespace dredge::detail
