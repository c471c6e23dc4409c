#pragma once

#include <dredge/core/apply_options.hpp>
#include <dredge/core/detail/approval.hpp>
#include <dredge/core/detail/plan_run.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/core/plan.hpp>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

namespace dredge {

/// Deletes the files of a plan. It is the only function in Dredge that deletes what users stored.
///
/// Failed deletes are listed in the receipt, not thrown. So is a file that went and that the guard
/// then names, unless the file system can bring it back.
///
/// It throws `refused`, before deleting anything, if the plan is a guess or a preview, needs a guard and has
/// none, has a path that leaves its root and places, or was approved for another table.
template <FileSystem Fs>
[[nodiscard]] Receipt apply(const Fs& fs, Plan plan, const ApplyOptions& options = {}) {
    if (plan.is_guess) {
        throw Error(ErrorKind::refused, plan.root,
                    "this plan is a guess at the table's current state, so it may be read but not carried out");
    }
    if (plan.needs_checkpoint) {
        throw Error(ErrorKind::refused, plan.root,
                    "this plan relies on a checkpoint that had not been written; write that, and plan again");
    }
    if (plan.condensed.size() != 0) {
        throw Error(ErrorKind::refused, plan.root, "this plan no longer lists its files; plan again");
    }
    if (plan.needs_guard && !options.guard) {
        throw Error(ErrorKind::refused, plan.root,
                    "a later commit could revive files in this plan; apply it with its table's guard");
    }
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            detail::rooted_path(plan.root, plan.places, file.path);
        }
    }
    if (options.approved != nullptr) {
        detail::keep_only_approved(plan, *options.approved);
    }
    return detail::PlanRun<Fs>(fs, std::move(plan), options).run();
}

namespace detail {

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

/// `apply` for callers that have no receipt to give. Returns how many files it deleted, or throws `io` or `cancelled`.
template <FileSystem Fs>
std::size_t apply_or_throw(const Fs& fs, std::string_view root, std::vector<Stage> stages,
                           const ApplyOptions& options = {}) {
    Plan plan;
    plan.root = root;
    plan.stages = std::move(stages);
    const Receipt receipt = dredge::apply(fs, std::move(plan), options);
    if (receipt.cancelled && receipt.failed.empty()) {
        throw Error(ErrorKind::cancelled, root,
                    "stopped after " + counted(receipt.removed.size(), "delete") + "; run it again to finish");
    }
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
