#pragma once

#include <dredge/hudi/detail/table_state.hpp>

#include <algorithm>
#include <string>
#include <vector>

// What the instants that have not completed mean to do.
namespace dredge::hudi::detail {

/// Oldest first.
inline std::vector<Instant> pending_instants(const TableState& state, std::string_view action = {}) {
    std::vector<Instant> pending;
    for (const Action& each : state.actions) {
        if (!each.is_completed() && (action.empty() || each.instant.action == action)) {
            pending.push_back(each.instant);
        }
    }
    return pending;
}

inline bool is_service(const Instant& instant) {
    return instant.action.ends_with("compaction") || instant.action == "clustering";
}

inline std::string describe(const Instant& instant) { return "the " + instant.action + " " + instant.time; }

inline std::string plan_path_of(const TableState& state, const Instant& instant) {
    return join_path(state.timeline_folder, instant.time + "." + instant.action + ".requested");
}

/// A file slice as a plan names it.
struct PlannedSlice {
    GroupId group;
    std::vector<std::string> paths;  ///< From the table on.
    std::string base_path;           ///< One of them, or empty.
};

inline PlannedSlice planned_slice(const Json& entry) {
    PlannedSlice slice{{text_of(member(entry, "partitionPath")), text_of(member(entry, "fileId"))}, {}, ""};
    // Some plans have names, and some whole paths.
    const auto path_of = [&](const Json& name) {
        return join_path(slice.group.first, dredge::detail::base_name(text_of(name)));
    };
    std::ranges::transform(member(entry, "deltaFilePaths"), std::back_inserter(slice.paths), path_of);
    if (const Json& base = member(entry, "dataFilePath"); !text_of(base).empty()) {
        slice.base_path = slice.paths.emplace_back(path_of(base));
    }
    return slice;
}

/// A write, or a table service with the slices that it will read.
struct PendingWork {
    Instant instant;
    std::vector<PlannedSlice> slices{};

    [[nodiscard]] bool is_write() const { return slices.empty(); }
};

/// Oldest first. Cleans, rollbacks and savepoints are left out. Throws `corrupt` if a service's plan names nothing.
inline std::vector<PendingWork> read_pending_work(const AnyFs& fs, const TableState& state) {
    std::vector<PendingWork> all;
    for (const Instant& instant : pending_instants(state)) {
        const std::string& action = instant.action;
        const std::string path = plan_path_of(state, instant);
        if (!is_service(instant) && !action.ends_with("commit")) {
            continue;
        }
        // In version 6, only its plan tells a clustering from an overwrite.
        const Json plan =
            is_service(instant) || (action == "replacecommit" && fs.stat(path)) ? read_metadata(fs, path) : Json();
        PendingWork& work = all.emplace_back(PendingWork{instant});
        std::ranges::transform(member(plan, "operations"), std::back_inserter(work.slices), planned_slice);
        for (const Json& inputs : member(member(plan, "clusteringPlan"), "inputGroups")) {
            std::ranges::transform(member(inputs, "slices"), std::back_inserter(work.slices), planned_slice);
        }
        if (is_service(instant) && work.slices.empty()) {
            throw Error(ErrorKind::corrupt, path, "the plan names no file; have Hudi repair or unschedule it");
        }
    }
    return all;
}

}  // namespace dredge::hudi::detail
