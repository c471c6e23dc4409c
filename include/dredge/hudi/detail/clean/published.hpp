#pragma once

#include <dredge/hudi/detail/services/pending.hpp>
#include <dredge/hudi/detail/services/records.hpp>

#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

// A clean as the timeline records it. Its plan names files by their whole paths, and its result by their names.
namespace dredge::hudi::detail {

struct PublishedClean {
    Instant instant;
    Json plan;

    [[nodiscard]] bool is_dredges() const { return member(member(plan, "extraMetadata"), planner_key) == planner_name; }

    /// Calls `visit(root, path)` for each file, with the table's location as the plan spells it.
    template <class Visit>
    void for_each_file(Visit visit) const {
        for (const auto& partition : member(plan, "filePathsToBeDeletedPerPartition").items()) {
            for (const Json& file : partition.value()) {
                const std::string whole = text_of(member(file, "filePath"));
                const std::string path = join_path(partition.key(), dredge::detail::base_name(whole));
                std::string_view root = whole;
                visit(dredge::detail::take_suffix(root, "/" + path) ? root : "", path);
            }
        }
    }

    /// `took` is the time since this run began it.
    [[nodiscard]] std::string completion(Duration took) const {
        Json partitions = Json::object();
        std::size_t files = 0;
        for_each_file([&](std::string_view /*root*/, const std::string& path) {
            const std::string folder(dredge::detail::parent_path(path));
            Json& partition = partitions[folder];
            partition.update(
                {{"partitionPath", folder}, {"policy", member(plan, "policy")}, {"isPartitionDeleted", false}});
            partition["deletePathPatterns"].push_back(dredge::detail::base_name(path));
            partition["successDeleteFiles"].push_back(dredge::detail::base_name(path));
            ++files;
        });
        return avro_file_of({{"startCleanTime", instant.time},
                             {"timeTakenInMillis", took.count()},
                             {"totalFilesDeleted", files},
                             {"earliestCommitToRetain", member(member(plan, "earliestInstantToRetain"), "timestamp")},
                             {"lastCompletedCommitTimestamp", member(plan, "lastCompletedCommitTimestamp")},
                             {"partitionMetadata", std::move(partitions)},
                             {"version", 2},
                             {"bootstrapPartitionMetadata", Json::object()},
                             {"extraMetadata", member(plan, "extraMetadata")}},
                            shapes::clean());
    }
};

inline bool is_table_at(std::string_view root, const TableState& state) {
    return !root.empty() &&
           dredge::detail::same_place(dredge::detail::parse_uri(root), dredge::detail::parse_uri(state.table.path));
}

/// Oldest first. Throws `refused` for a plan that names no file, or one outside the table, as after a copy.
inline std::vector<PublishedClean> read_pending_cleans(const AnyFs& fs, const TableState& state) {
    std::vector<PublishedClean> cleans;
    for (const Instant& instant : pending_instants(state, "clean")) {
        const std::string file = plan_path_of(state, instant);
        const PublishedClean& clean = cleans.emplace_back(PublishedClean{instant, read_metadata(fs, file)});
        bool has_files = false;
        clean.for_each_file([&](std::string_view root, const std::string& path) {
            has_files = true;
            if (!is_table_at(root, state) || !dredge::detail::stays_inside(path)) {
                throw Error(ErrorKind::refused, file,
                            "this pending clean names files outside the table, under " +
                                dredge::detail::in_quotes(root) +
                                "; if the table was copied from there, remove the clean's files from its timeline");
            }
        });
        if (!has_files) {
            throw Error(ErrorKind::refused, file, "this pending clean names no file; remove it from the timeline");
        }
    }
    return cleans;
}

/// The table's location in the newest plan of a clean that has the same place.
inline std::optional<std::string> earlier_spelling(const AnyFs& fs, const TableState& state) {
    std::optional<std::string> spelling;
    for (const InstantFile& file : state.instant_files | std::views::reverse) {
        if (spelling || !file.name.ends_with(".clean.requested")) {
            continue;
        }
        const PublishedClean earlier{file.instant, read_metadata(fs, join_path(state.timeline_folder, file.name))};
        earlier.for_each_file([&](std::string_view root, const std::string& /*path*/) {
            spelling = is_table_at(root, state) ? std::string(root) : spelling;
        });
    }
    return spelling;
}

/// `paths` are from the table on, and `root` is its location as the writers spell it.
inline Json new_clean_plan(const TableState& state, const std::string& policy, const std::optional<Instant>& earliest,
                           std::string_view root, const std::vector<std::string>& paths) {
    Json plan{{"lastCompletedCommitTimestamp", state.history().last_commit},
              {"policy", policy},
              {"filesToBeDeletedPerPartition", Json::object()},
              {"version", 2},
              // Hudi would delete these with all that is in them.
              {"partitionsToBeDeleted", Json::array()},
              {"extraMetadata", {{planner_key, planner_name}}}};
    if (earliest) {
        plan["earliestInstantToRetain"] = {
            {"timestamp", earliest->time}, {"action", earliest->action}, {"state", "COMPLETED"}};
    }
    // Hudi visits every partition again once one of them is gone.
    if (const auto& savepoints = state.history().savepoints; !savepoints.empty()) {
        plan["extraMetadata"]["savepointed_timestamps"] =
            dredge::detail::joined(std::vector(savepoints.begin(), savepoints.end()), ",");
    }
    for (const std::string& path : paths) {
        plan["filePathsToBeDeletedPerPartition"][std::string(dredge::detail::parent_path(path))].push_back(
            {{"filePath", join_path(root, path)}, {"isBootstrapBaseFile", false}});
    }
    return plan;
}

}  // namespace dredge::hudi::detail
