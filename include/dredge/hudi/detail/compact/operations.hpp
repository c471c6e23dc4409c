#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/hudi/detail/services/pending.hpp>
#include <dredge/hudi/detail/services/records.hpp>

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

// A compaction's plan, from the table's slices to the timeline and back.
namespace dredge::hudi::detail {

/// The files of one group that become one base file.
struct Operation {
    GroupId group;
    FileSlice slice{};

    [[nodiscard]] std::string name() const { return join_path(group.first, group.second); }
    [[nodiscard]] std::uint64_t bytes() const { return slice.base_bytes() + slice.log_bytes(); }

    /// Text that tells these files from any others, or from the same after an append or a commit.
    [[nodiscard]] std::string fingerprint(const History& history) const {
        std::string text;
        for (const DataFile& file : files_of(slice)) {
            text += "\n" + file.path + ":" + std::to_string(file.bytes);
            const auto claims = history.claims.find(file.path);
            text += claims == history.claims.end() ? "" : ":" + std::to_string(claims->second.size());
        }
        return text;
    }
};

/// Null if the table has no file of it.
inline const FileGroup* find_group(const Table& table, const GroupId& id) {
    const auto key_of = [](const FileGroup& group) { return std::tie(group.partition, group.id); };
    const auto found = std::ranges::lower_bound(table.file_groups, std::tie(id.first, id.second), {}, key_of);
    return found != table.file_groups.end() && found->partition == id.first && found->id == id.second ? &*found
                                                                                                      : nullptr;
}

/// What the compaction at `instant` must merge for one slice of its plan. That is every file that its base will
/// supersede, whether or not the plan names it: a log that was left out would be lost for good.
inline Operation operation_for(const TableState& state, const std::string& instant, const PlannedSlice& planned) {
    Operation operation{planned.group};
    std::set<std::string> present;
    const FileGroup* group = find_group(state.table, planned.group);
    for (const FileSlice* slice : group != nullptr ? slices_of(*group) : std::vector<const FileSlice*>{}) {
        for (const DataFile& file : files_of(*slice)) {
            present.insert(file.path);
        }
        operation.slice = {slice->base, slice->logs};
    }
    std::erase_if(operation.slice.logs,
                  [&](const DataFile& log) { return state.history().slice_time(log) >= instant; });
    for (const NamedFile& unfinished : state.loose.unfinished) {
        if (unfinished.group == planned.group) {
            present.insert(unfinished.file.path);
        }
    }
    for (const std::string& path : planned.paths) {
        if (!present.contains(path)) {
            throw Error(
                ErrorKind::not_found, join_path(state.table.path, path),
                "the compaction " + instant + " is to read this file, but it is gone; restore it from a backup");
        }
    }
    if (planned.paths.empty() || operation.slice.base.value_or(DataFile{}).path != planned.base_path) {
        throw Error(ErrorKind::refused, join_path(state.table.path, operation.name()),
                    "the compaction " + instant +
                        " is not for this file group's newest slice; have Hudi repair or unschedule it");
    }
    return operation;
}

/// The groups that have logs, and that no pending service is to read. Those with the most log bytes come first.
inline std::vector<Operation> possible_operations(const TableState& state, const std::vector<PendingWork>& pending,
                                                  std::vector<Held>& held) {
    std::map<GroupId, const Instant*> taken;
    for (const PendingWork& work : pending) {
        for (const PlannedSlice& slice : work.slices) {
            taken.emplace(slice.group, &work.instant);
        }
    }
    std::vector<Operation> operations;
    for (const FileGroup& group : state.table.file_groups) {
        Operation operation{{group.partition, group.id}, {group.current.base, group.current.logs}};
        if (group.current.logs.empty()) {
            continue;
        }
        if (const auto found = taken.find(operation.group); found != taken.end()) {
            dredge::detail::hold(held, {"pending_service"_code, describe(*found->second) + " is to read them"},
                                 operation.bytes(), files_of(operation.slice).size());
        } else {
            operations.push_back(std::move(operation));
        }
    }
    std::ranges::stable_sort(operations, std::greater{}, [](const Operation& each) { return each.slice.log_bytes(); });
    return operations;
}

inline Json operation_json(const Operation& operation) {
    using dredge::detail::base_name;
    constexpr double mib = 1 << 20;
    const FileSlice& slice = operation.slice;
    const double read = static_cast<double>(operation.bytes()) / mib;
    const double written = static_cast<double>(slice.base_bytes()) / mib;
    Json json{{"baseInstantTime", start_of(slice)},
              {"dataFilePath", slice.base ? Json(base_name(slice.base->path)) : Json()},
              {"fileId", operation.group.second},
              {"partitionPath", operation.group.first},
              {"metrics",
               {{"TOTAL_LOG_FILES", slice.logs.size()},
                {"TOTAL_LOG_FILES_SIZE", slice.log_bytes()},
                {"TOTAL_IO_READ_MB", read},
                {"TOTAL_IO_WRITE_MB", written},
                {"TOTAL_IO_MB", read + written}}}};
    for (const DataFile& log : slice.logs) {
        json["deltaFilePaths"].push_back(base_name(log.path));
    }
    return json;
}

inline std::string format_compaction_plan(const TableState& state, const std::vector<Operation>& operations) {
    Json plan{{"version", 2}, {"extraMetadata", {{planner_key, planner_name}}}};
    std::set<GroupId> planned;
    for (const Operation& operation : operations) {
        plan["operations"].push_back(operation_json(operation));
        planned.insert(operation.group);
    }
    // Hudi's next plan looks only at these, and at the partitions that are written after this one.
    std::set<std::string> left;
    for (const FileGroup& group : state.table.file_groups) {
        if (!group.current.logs.empty() && !planned.contains({group.partition, group.id})) {
            left.insert(group.partition);
        }
    }
    plan["missingSchedulePartitions"] = left;
    return avro_file_of(plan, shapes::compaction_plan());
}

/// A new base file, and how its rows came about.
struct NewBase {
    DataFile file{};
    std::uint64_t rows = 0;
    std::uint64_t log_rows = 0;
    std::uint64_t inserted = 0;
    std::uint64_t updated = 0;
    std::uint64_t deleted = 0;
};

/// `bases` has one for each operation.
inline std::string format_compaction_commit(const Config& config, const std::string& schema,
                                            const std::vector<Operation>& operations,
                                            const std::vector<NewBase>& bases) {
    Json commit{{"compacted", true}, {"operationType", "COMPACT"}, {"extraMetadata", {{"schema", schema}}}};
    for (std::size_t i = 0; i < operations.size(); ++i) {
        const auto& [group, slice] = operations[i];
        const NewBase& base = bases[i];
        commit["partitionToWriteStats"][group.first].push_back(
            {{"fileId", group.second},
             {"path", base.file.path},
             {"partitionPath", group.first},
             {"prevCommit", slice.base ? slice.base->instant : "null"},
             {"prevBaseFile", slice.base ? Json(dredge::detail::base_name(slice.base->path)) : Json()},
             {"numWrites", base.rows},
             {"numInserts", base.inserted},
             {"numUpdateWrites", base.updated},
             {"numDeletes", base.deleted},
             {"totalWriteBytes", base.file.bytes},
             {"fileSizeInBytes", base.file.bytes},
             {"totalWriteErrors", 0},
             {"totalLogRecords", base.log_rows},
             {"totalLogFilesCompacted", slice.logs.size()},
             {"totalLogSizeCompacted", slice.log_bytes()}});
    }
    if (config.version == 6) {
        return commit.dump(2);
    }
    commit["version"] = 1;
    return avro_file_of(commit, shapes::commit());
}

}  // namespace dredge::hudi::detail
