#pragma once

#include <dredge/delta/detail/data/file_rules.hpp>
#include <dredge/rewrite/run.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace dredge::delta::detail {

/// Commits the groups of one plan, in any number of commits.
class GroupCommitter {
public:
    /// `plan` and `rules` must outlive it.
    GroupCommitter(const AnyClock& clock, const CompactionPlan& plan, const FileRules& rules,
                   const CommitOptions& options, std::size_t threads)
        : plan_(&plan),
          rules_(&rules),
          threads_(threads),
          committer_(rules.files().fs, clock, {plan.table, plan.version, plan.stamp, rules.actions()}, options,
                     [this](std::int64_t version, const ActionBatch& commit) { observe(version, commit); }) {}
    GroupCommitter(const GroupCommitter&) = delete;
    GroupCommitter& operator=(const GroupCommitter&) = delete;
    ~GroupCommitter() = default;

    rewrite::Landing commit(std::span<const rewrite::GroupResult> results) {
        rewrite::require_results_of(plan_->packing, results, plan_->table);
        std::ranges::for_each(results, [&](const rewrite::GroupResult& result) { require_planned_deletes(result); });
        rewrite::Landing landing;
        const std::optional<std::int64_t> version = committer_.commit([&] {
            landing = {};
            return compose(results, landing);
        });
        if (version) {
            landing.version = version;
            landing.notices = committer_.checkpoint_after(*version, threads_);
        }
        return landing;
    }

    /// Whether a commit that it has read names the file.
    [[nodiscard]] bool has_seen(const std::string& path) const { return touched_.contains(path); }

private:
    void observe(std::int64_t version, const ActionBatch& commit) {
        TablePaths paths(plan_->table);
        for (const FileAction& file : commit.files) {
            touched_.emplace(paths.of_data(file.path).path, version);
        }
    }

    void require_planned_deletes(const rewrite::GroupResult& result) const {
        if (result.rows_purged != plan_->packing.groups[result.group].deleted_rows()) {
            throw Error(ErrorKind::invalid_argument, plan_->table,
                        "the result for group " + std::to_string(result.group) + " is not of that group's rows");
        }
    }

    std::optional<Draft> compose(std::span<const rewrite::GroupResult> results, rewrite::Landing& landing) {
        look_for_outputs(results);
        Draft draft;
        std::uint64_t bytes_in = 0;
        std::uint64_t bytes_out = 0;
        for (const rewrite::GroupResult& result : results) {
            if (!result.outputs.empty() && has_seen(result.outputs.front().path)) {
                landing.version = touched_.at(result.outputs.front().path);
                continue;
            }
            if (std::optional<rewrite::Conflict> conflict = conflict_of(result)) {
                landing.conflicts.push_back(std::move(*conflict));
                continue;
            }
            for (const rewrite::Input& input : plan_->packing.groups[result.group].inputs) {
                draft.removes.push_back(remove_of(JsonValue::parse(input.record), false));
                bytes_in += input.bytes;
            }
            for (const rewrite::Output& output : result.outputs) {
                draft.adds.push_back(JsonValue::parse(output.record));
                draft.adds.back()["modificationTime"] = found_.at(output.path)->modified.time_since_epoch().count();
                bytes_out += output.bytes;
            }
        }
        draft.info = operation({{"numRemovedFiles", std::to_string(draft.removes.size())},
                                {"numRemovedBytes", std::to_string(bytes_in)},
                                {"numAddedFiles", std::to_string(draft.adds.size())},
                                {"numAddedBytes", std::to_string(bytes_out)}});
        return draft.removes.empty() ? std::nullopt : std::optional(std::move(draft));
    }

    /// Until they are committed, a vacuum with a short retention takes them for orphans.
    void look_for_outputs(std::span<const rewrite::GroupResult> results) {
        std::vector<decltype(found_)::value_type*> entries;
        found_.clear();
        for (const rewrite::GroupResult& result : results) {
            for (const rewrite::Output& output : result.outputs) {
                entries.push_back(&*found_.try_emplace(output.path).first);
            }
        }
        const AnyFs& fs = rules_->files().fs;
        parallel_requests(fs, plan_->table, entries.size(), threads_, [&](std::size_t i) {
            entries[i]->second = fs.stat(join_path(plan_->table, entries[i]->first));
        });
    }

    [[nodiscard]] std::optional<rewrite::Conflict> conflict_of(const rewrite::GroupResult& result) const {
        for (const rewrite::Input& input : plan_->packing.groups[result.group].inputs) {
            if (const auto touch = touched_.find(input.path); touch != touched_.end()) {
                return {{result.group, input.path,
                         "version " + std::to_string(touch->second) + " has changed or removed it"}};
            }
        }
        for (const rewrite::Output& output : result.outputs) {
            if (const std::optional<FileInfo>& file = found_.at(output.path); !file || file->bytes != output.bytes) {
                return {{result.group, output.path, "it was deleted or changed before it could be committed"}};
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] JsonValue operation(JsonValue metrics) const {
        const CompactOptions& options = plan_->options;
        const JsonValue predicate = options.where.empty() ? JsonValue::array() : JsonValue::array({options.where});
        JsonValue parameters{{"predicate", format_json(predicate)}};
        if (options.purge) {
            parameters["applyPurge"] = "true";
        } else {
            parameters.update({{"zOrderBy", format_json(options.zorder_by)}, {"clusterBy", "[]"}, {"auto", "false"}});
        }
        JsonValue info{{"operation", options.purge ? "REORG" : "OPTIMIZE"},
                       {"operationParameters", std::move(parameters)},
                       {"readVersion", plan_->version},
                       {"isolationLevel", "SnapshotIsolation"},
                       {"operationMetrics", std::move(metrics)}};
        if (rules_->keeps_row_ids()) {
            info["tags"] = {{"delta.rowTracking.preserved", "true"}};
        }
        return info;
    }

    const CompactionPlan* plan_;
    const FileRules* rules_;
    std::size_t threads_;
    /// The first commit since the plan that names each file. A new vector or new row ids for an input count too.
    std::unordered_map<std::string, std::int64_t> touched_;
    std::unordered_map<std::string, std::optional<FileInfo>> found_;
    Committer committer_;
};

}  // namespace dredge::delta::detail
