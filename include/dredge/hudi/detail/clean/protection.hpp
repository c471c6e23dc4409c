#pragma once

#include <dredge/core/reason.hpp>
#include <dredge/hudi/detail/services/pending.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// A slice that no snapshot of the present reads.
struct OldSlice {
    const FileGroup* group;
    const FileSlice* slice;
    std::string end;  ///< The instant of the next base, or of the commit that replaced the group.
    std::size_t newer_slices;
};

inline std::vector<OldSlice> old_slices_of(const TableState& state) {
    std::vector<OldSlice> old;
    for (const FileGroup& group : state.table.file_groups) {
        const std::vector<const FileSlice*> slices = slices_of(group);
        for (std::size_t i = 0; i < group.superseded.size(); ++i) {
            const std::size_t newer = slices.size() - i - 1;
            old.push_back(
                {&group, slices[i],
                 newer != 0 ? start_of(*slices[i + 1]) : state.history().replaced.at({group.partition, group.id}).time,
                 newer});
        }
    }
    return old;
}

/// What keeps an old slice under every policy.
class Protection {
public:
    /// `state` must outlive it.
    Protection(const AnyFs& fs, const TableState& state) : state_(&state) {
        for (const Action& action : state.actions) {
            if (action.instant.action == "savepoint" && !action.instant.is_archived) {
                add_savepoint(action, read_metadata(fs, join_path(state.timeline_folder, action.file)));
            }
        }
        for (const PendingWork& work : read_pending_work(fs, state)) {
            for (const PlannedSlice& slice : work.slices) {
                for (const std::string& path : slice.paths) {
                    named_.try_emplace(path, "pending_service"_code, describe(work.instant) + " is to read them");
                }
            }
            if (work.is_write() && !first_write_) {
                first_write_ = work.instant;
            }
        }
    }

    /// Empty if nothing does.
    [[nodiscard]] Reason why_kept(const OldSlice& old) const {
        const History& history = state_->history();
        for (const DataFile& file : files_of(*old.slice)) {
            if (const auto found = named_.find(file.path); found != named_.end()) {
                return found->second;
            }
            if (state_->loose.links.contains(file.path)) {
                return {"symbolic_link"_code, "their slice has a symbolic link"};
            }
        }
        // Some releases name only base files in a savepoint.
        if (const auto savepoint = history.savepoints.lower_bound(start_of(*old.slice));
            savepoint != history.savepoints.end() && *savepoint < old.end) {
            return savepoint_reason(*savepoint);
        }
        if (first_write_ && history.completion_of(old.end) > first_write_->time) {
            return {"pending_write"_code, describe(*first_write_) + " has not completed, and may be reading them"};
        }
        return doubt_about(old);
    }

private:
    static Reason savepoint_reason(const std::string& time) {
        return {"savepoint"_code, "the savepoint " + time + " needs them"};
    }

    void add_savepoint(const Action& savepoint, const Json& metadata) {
        for (const auto& partition : member(metadata, "partitionMetadata").items()) {
            for (const Json& name : member(partition.value(), "savepointDataFile")) {
                named_.try_emplace(join_path(partition.key(), text_of(name)), savepoint_reason(savepoint.instant.time));
            }
        }
    }

    [[nodiscard]] Reason doubt_about(const OldSlice& old) const {
        const History& history = state_->history();
        const FileGroup& group = *old.group;
        const auto is_placed = [&](const DataFile& log) { return history.knows_completion_of(log.instant); };
        if (group.is_replaced) {
            return history.replaced.at({group.partition, group.id}).is_archived
                       ? Reason{"unproven_successor"_code,
                                "the commit that replaced them is archived, so Hudi reads them again"}
                       : Reason{};
        }
        if (!group.missing_paths.empty() || !is_as_committed(group.current.base.value())) {
            return {"unproven_successor"_code, "the slice that supersedes them is not as its commit wrote it"};
        }
        if (history.version() != 6 && !std::ranges::all_of(old.slice->logs, is_placed)) {
            return {"unknown_completion"_code, "the timeline does not show to which slice one of their logs belongs"};
        }
        return {};
    }

    [[nodiscard]] bool is_as_committed(const DataFile& base) const {
        const auto claims = state_->history().claims.find(base.path);
        if (claims == state_->history().claims.end()) {
            return base.bytes != 0 && state_->history().predates_active_timeline(base.instant);
        }
        const ByteRange written = claims->second.back().bytes;
        return base.bytes >= written.offset + written.length;
    }

    const TableState* state_;
    std::map<std::string, Reason> named_;  ///< By path.
    std::optional<Instant> first_write_;
};

}  // namespace dredge::hudi::detail
