#pragma once

#include <dredge/core/detail/approval.hpp>
#include <dredge/hudi/detail/clean/policy.hpp>
#include <dredge/hudi/detail/clean/published.hpp>
#include <dredge/hudi/detail/readable.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

struct Cleaning {
    Plan plan;
    std::vector<std::string> paths{};  ///< Those of the plan that Hudi knows: all but the checksums.
    std::optional<Instant> earliest_retained{};
    /// If there are any, the plan is what they have left to delete.
    std::vector<PublishedClean> pending{};
};

/// Chooses whole slices. It is used once.
class CleanPlanner {
public:
    /// `approved` may be null. All must outlive it.
    CleanPlanner(const AnyFs& fs, const TableState& state, const Surroundings& surroundings, const Plan* approved)
        : state_(&state), surroundings_(&surroundings), approved_(approved), protection_(fs, state) {
        Plan& plan = result_.plan;
        plan.root = state.table.path;
        plan.kind = RootKind::hudi;
        plan.needs_guard = true;
        plan.notices = surroundings.notices;
        // Checksums, logs and bases. A log without its base would join an older slice, which a savepoint may keep.
        plan.stages.resize(3);
        if (approved != nullptr) {
            dredge::detail::require_approval_for(plan.root, "", *approved);
            approved_paths_ = dredge::detail::paths_in(*approved);
        }
    }

    Cleaning under(const CleanPolicy& asked) && {
        const std::vector<OldSlice> old_slices = old_slices_of(*state_);
        CleanPolicy policy = asked;
        if (const Instant* replacement = first_held_replacement(old_slices, asked)) {
            policy.stay_behind(*replacement);
        }
        result_.plan.settings.push_back(policy.setting());
        for (const OldSlice& old : old_slices) {
            const Reason obstacle = why_kept(old, asked);
            const Reason why = old.group->is_replaced
                                   ? Reason{"replaced_group"_code, "their file group was replaced"}
                                   : Reason{"superseded_slice"_code, "a newer slice supersedes them"};
            take_or_hold(files_of(*old.slice), obstacle.empty() ? policy.why_kept(old) : obstacle, why);
        }
        result_.earliest_retained = result_.paths.empty() ? std::nullopt : policy.earliest_retained();
        return finish();
    }

    /// Their plans were made under some policy, so only what no policy would delete is held.
    Cleaning rest_of(std::vector<PublishedClean> cleans) && {
        const Reason why{"pending_clean"_code, describe(cleans.front().instant) + " has yet to delete them"};
        std::set<std::string> named;
        for (const PublishedClean& clean : cleans) {
            clean.for_each_file([&](std::string_view /*root*/, const std::string& path) { named.insert(path); });
        }
        const auto take_named = [&](std::vector<DataFile> files, const Reason& obstacle) {
            std::erase_if(files, [&](const DataFile& file) { return !named.contains(file.path); });
            take_or_hold(files, obstacle_to(files, obstacle), why);
        };
        for (const OldSlice& old : old_slices_of(*state_)) {
            take_named(files_of(*old.slice), protection_.why_kept(old));
        }
        for (const FileGroup& group : state_->table.file_groups) {
            take_named(files_of(group.current),
                       {"needed_by_table"_code, "a pending clean names them, but the table reads them"});
        }
        for (const NamedFile& unfinished : state_->loose.unfinished) {
            take_named({unfinished.file}, {});
        }
        result_.pending = std::move(cleans);
        return finish();
    }

private:
    [[nodiscard]] Reason obstacle_to(const std::string& path) const {
        const bool is_approved =
            approved_ == nullptr || approved_paths_.contains(path) || approved_->condensed.contains(path);
        return is_approved ? surroundings_->why_kept(path) : dredge::detail::unapproved_reason();
    }

    /// `known` comes first.
    [[nodiscard]] Reason obstacle_to(const std::vector<DataFile>& files, Reason known) const {
        for (const DataFile& file : files) {
            known = known.empty() ? obstacle_to(file.path) : known;
        }
        return known;
    }

    [[nodiscard]] Reason why_kept(const OldSlice& old, const CleanPolicy& policy) const {
        const Reason retained = policy.why_kept(old);
        return retained.empty() ? obstacle_to(files_of(*old.slice), protection_.why_kept(old)) : retained;
    }

    /// Of a group that Hudi's cleaner would delete and Dredge holds. Hudi's archiver itself stops at a savepoint.
    [[nodiscard]] const Instant* first_held_replacement(const std::vector<OldSlice>& old_slices,
                                                        const CleanPolicy& policy) const {
        const Instant* first = nullptr;
        for (const OldSlice& old : old_slices) {
            const Reason obstacle =
                old.group->is_replaced && policy.why_kept(old).empty() ? why_kept(old, policy) : Reason{};
            if (obstacle.empty() || obstacle.code == "savepoint"_code) {
                continue;
            }
            const Instant& replacement = state_->history().replaced.at({old.group->partition, old.group->id});
            first =
                !replacement.is_archived && (first == nullptr || replacement.time < first->time) ? &replacement : first;
        }
        return first;
    }

    void take_or_hold(const std::vector<DataFile>& files, const Reason& obstacle, const Reason& why) {
        for (const DataFile& file : files) {
            obstacle.empty() ? take(file, why)
                             : dredge::detail::hold_file(result_.plan.held, obstacle, file.path, file.bytes);
        }
    }

    void take(const DataFile& file, const Reason& why) {
        std::vector<Stage>& stages = result_.plan.stages;
        const bool is_log = dredge::detail::base_name(file.path).starts_with('.');
        stages[is_log ? 1 : 2].push_back(dredge::detail::planned_file(file.path, file.bytes, why));
        result_.paths.push_back(file.path);
        take_checksum_of(file.path);
    }

    void take_checksum_of(const std::string& path) {
        const auto found = state_->loose.checksums.find(checksum_path_of(path));
        if (found != state_->loose.checksums.end() && obstacle_to(found->first).empty()) {
            result_.plan.stages.front().push_back(
                {found->first, found->second, "checksum of a deleted file", "checksum_of_deleted_file"_code});
        }
    }

    Cleaning finish() {
        if (!result_.paths.empty()) {
            const Readability readability(*state_);
            const auto left = readability.commits(result_.paths, result_.earliest_retained.value_or(Instant{}).time);
            for (const std::string& time : readability.commits()) {
                if (const auto number = dredge::detail::parse_integer<std::int64_t>(time);
                    number && !left.contains(time)) {
                    result_.plan.versions_lost.push_back(*number);
                }
            }
        }
        return std::move(result_);
    }

    const TableState* state_;
    const Surroundings* surroundings_;
    const Plan* approved_;
    std::unordered_set<std::string_view> approved_paths_;
    Protection protection_;
    Cleaning result_;
};

}  // namespace dredge::hudi::detail
