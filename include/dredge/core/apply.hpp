#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/core/plan.hpp>

#include <algorithm>
#include <functional>
#include <iterator>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge {

/// Looks at the table again, and returns the paths (relative to the plan's root) that commits
/// made since the plan refer to. Throws `Error` if it cannot tell, which ends the run.
using Guard = std::function<std::vector<std::string>()>;

struct ApplyOptions {
    std::size_t threads = 0;  ///< 0 is one for each core.
    /// Asked before each round of deletes. A round is at most 1,000 files for each thread.
    Guard guard{};
    /// A plan that someone reviewed. If set, only what is also in it is deleted or expired.
    const Plan* approved = nullptr;
    std::stop_token stop{};
    /// Called on the caller's thread after each round, with the files handled and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

namespace detail {

/// The most keys that S3 deletes in one request.
inline constexpr std::size_t delete_batch_files = 1000;

inline void keep_only_approved(Plan& plan, const Plan& approved) {
    std::unordered_set<std::string_view> paths;
    for (const Stage& stage : approved.stages) {
        for (const PlannedFile& file : stage) {
            paths.insert(file.path);
        }
    }
    for (Stage& stage : plan.stages) {
        std::erase_if(stage, [&](const PlannedFile& file) {
            const bool is_new = !paths.contains(file.path);
            if (is_new) {
                hold(plan.held, "not in the approved plan", file.bytes);
            }
            return is_new;
        });
    }
}

/// Spares what either guard names. `callers` may be empty.
inline Guard both_guards(Guard callers, Guard own) {
    if (!callers) {
        return own;
    }
    return [callers = std::move(callers), own = std::move(own)] {
        std::vector<std::string> wanted = callers();
        std::ranges::move(own(), std::back_inserter(wanted));
        return wanted;
    };
}

template <FileSystem Fs>
class PlanRun {
public:
    PlanRun(const Fs& fs, Plan plan, const ApplyOptions& options)
        : fs_(&fs), options_(&options), total_(plan.file_count()), stages_(std::move(plan.stages)) {
        static_cast<Findings&>(receipt_) = std::move(static_cast<Findings&>(plan));
        receipt_.removed.reserve(total_);
    }

    Receipt run() && {
        const std::size_t round_files = delete_batch_files * thread_count(options_->threads);
        for (Stage& stage : stages_) {
            halted_ = !receipt_.ok();
            for (std::span<PlannedFile> rest = stage; !rest.empty();) {
                const std::size_t count = std::min(round_files, rest.size());
                run_round(rest.first(count));
                rest = rest.subspan(count);
            }
        }
        if (total_ != 0 && !touched_) {
            receipt_.versions_lost.clear();
        }
        return std::move(receipt_);
    }

private:
    void run_round(std::span<PlannedFile> files) {
        halted_ = halted_ || !may_go_on();
        if (halted_) {
            hold_all(files,
                     receipt_.cancelled ? "not tried: the run was stopped" : "not tried: an earlier step failed");
            return;
        }
        handled_ += files.size();
        if (!wanted_.empty()) {
            const auto spared = std::ranges::stable_partition(
                files, [&](const PlannedFile& file) { return !wanted_.contains(file.path); });
            hold_all(spared, "a commit made after the plan refers to them");
            files = files.first(files.size() - spared.size());
        }
        std::vector<std::vector<Removal>> results((files.size() + delete_batch_files - 1) / delete_batch_files);
        parallel_for(results.size(), options_->threads, [&](std::size_t batch) {
            const auto rest = files.subspan(batch * delete_batch_files);
            results[batch] = remove_batch(rest.first(std::min(delete_batch_files, rest.size())));
        });
        auto file = files.begin();
        for (std::vector<Removal>& batch : results) {
            for (Removal& result : batch) {
                record(*file++, result);
            }
        }
        if (options_->progress) {
            options_->progress(handled_, total_);
        }
    }

    bool may_go_on() {
        receipt_.cancelled = options_->stop.stop_requested();
        if (receipt_.cancelled || !options_->guard) {
            return !receipt_.cancelled;
        }
        try {
            for (std::string& path : options_->guard()) {
                wanted_.insert(std::move(path));
            }
            return true;
        } catch (const Error& error) {
            receipt_.failed.push_back({"", error.what()});
            return false;
        }
    }

    [[nodiscard]] std::vector<Removal> remove_batch(std::span<const PlannedFile> files) const {
        std::vector<std::string_view> paths;
        paths.reserve(files.size());
        for (const PlannedFile& file : files) {
            paths.emplace_back(file.path);
        }
        try {
            return fs_->remove(receipt_.root, paths);
        } catch (const Error& error) {
            return std::vector(files.size(), Removal{Removal::Outcome::failed, error.message()});
        }
    }

    void record(PlannedFile& file, Removal& result) {
        touched_ = true;  // Even a failed delete may have taken effect.
        if (result.outcome == Removal::Outcome::removed) {
            receipt_.removed.push_back(std::move(file));
        } else if (result.outcome == Removal::Outcome::failed) {
            receipt_.failed.push_back({std::move(file.path), std::move(result.error)});
        }
    }

    void hold_all(std::span<const PlannedFile> files, std::string_view reason) {
        for (const PlannedFile& file : files) {
            hold(receipt_.held, reason, file.bytes);
        }
    }

    const Fs* fs_;
    const ApplyOptions* options_;
    std::size_t total_;
    std::vector<Stage> stages_;
    Receipt receipt_;
    std::unordered_set<std::string> wanted_;
    std::size_t handled_ = 0;
    bool halted_ = false;
    bool touched_ = false;
};

}  // namespace detail

/// Deletes the files of a plan. It is the only function in Dredge that deletes what users stored.
///
/// Failed deletes are listed in the receipt, not thrown. It throws `refused`, before deleting
/// anything, if a path leaves the root or if the plan needs a guard and has none.
template <FileSystem Fs>
[[nodiscard]] Receipt apply(const Fs& fs, Plan plan, const ApplyOptions& options = {}) {
    if (plan.needs_guard && !options.guard) {
        throw Error(ErrorKind::refused, plan.root,
                    "a later commit could revive files in this plan; apply it with its table's guard");
    }
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            detail::require_inside(plan.root, file.path);
        }
    }
    if (options.approved != nullptr) {
        detail::keep_only_approved(plan, *options.approved);
    }
    return detail::PlanRun<Fs>(fs, std::move(plan), options).run();
}

namespace detail {

/// `apply` for callers that have no receipt to give. Returns how many files it deleted, or throws `io`.
template <FileSystem Fs>
std::size_t apply_or_throw(const Fs& fs, std::string_view root, std::vector<Stage> stages) {
    Plan plan;
    plan.root = root;
    plan.stages = std::move(stages);
    const Receipt receipt = dredge::apply(fs, std::move(plan));
    if (!receipt.ok()) {
        const Failure& first = receipt.failed.front();
        throw Error(ErrorKind::io, join_path(root, first.path),
                    "cannot delete: " + first.error + " (" + std::to_string(receipt.removed.size()) + " deleted, " +
                        std::to_string(receipt.failed.size()) + " failed)");
    }
    return receipt.removed.size();
}

}  // namespace detail

}  // namespace dredge
