#pragma once

#include <dredge/delta/detail/data/group_committer.hpp>
#include <dredge/delta/detail/data/planner.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace dredge::delta::detail {

inline rewrite::GroupResult write_planned_group(const FileRules& rules, const CompactionPlan& plan, std::size_t index,
                                                const rewrite::WriteOptions& options) {
    if (index >= plan.packing.groups.size() || plan.packing.groups[index].inputs.empty()) {
        throw Error(ErrorKind::invalid_argument, plan.table, "the plan has no group " + std::to_string(index));
    }
    const rewrite::Group& group = plan.packing.groups[index];
    rewrite::GroupResult result = rewrite::write_group(rules.files(), group, rules.recipe_for(group), options);
    result.group = index;
    return result;
}

/// Runs rounds of the three steps. Small files shrink when they are merged, so a round's outputs may be small in turn.
class Compactor {
public:
    Compactor(CompactOptions options, const CommitOptions& commit, const rewrite::RunOptions& run)
        : options_(std::move(options)), commit_(commit), run_(run) {
        commit_.stop = run_.write.stop = commit.stop.stop_possible() ? commit.stop : run.write.stop;
        run_.sorts = !options_.sort_by.empty() || !options_.zorder_by.empty();
    }

    rewrite::Report run(const Table& table) && {
        const StopScope heeding(commit_.stop);
        const Log& log = table.state().log();
        const CompactionPlan plan = CompactionPlanner(table, options_, first_admission()).run();
        if (!plan.packing.groups.empty()) {
            require_safe_writers(log, commit_);
        }
        report_ = {.applied = true, .version = plan.version, .notices = plan.notices};
        bool goes_on = run_round(log.fs(), plan);
        while (goes_on) {
            std::optional<Error> error;
            contain(error, table.path(), [&] { goes_on = run_round(log.fs(), plan_again(log)); });
            if (error) {
                error->kind() == ErrorKind::cancelled ? void(report_.cancelled = true)
                                                      : report_.errors.push_back(*error);
                break;
            }
        }
        if (commit_error_ && report_.groups.empty()) {
            throw Error(*commit_error_);
        }
        return std::move(report_);
    }

private:
    [[nodiscard]] Admit first_admission() {
        return [this, is_allowed = admission_of(options_)](const std::string& path) {
            const bool is_admitted = is_allowed(path);
            if (is_admitted) {
                admitted_.insert(path);
            }
            return is_admitted;
        };
    }

    CompactionPlan plan_again(const Log& log) {
        CompactOptions options = options_;
        options.purge = false;
        options.max_rewrite = options.max_rewrite
                                  ? std::optional(*options.max_rewrite - std::min(spent_bytes_, *options.max_rewrite))
                                  : std::nullopt;
        const auto admit = [&](const std::string& path) { return admitted_.contains(path); };
        CompactionPlan plan = CompactionPlanner(Table(log.fs(), log.table(), {log.threads()}), options, admit).run();
        plan.packing.held.clear();
        return plan;
    }

    /// Returns whether another could find work.
    bool run_round(const AnyFs& fs, const CompactionPlan& plan) {
        const FileRules rules(fs, plan);
        GroupCommitter committer(run_.clock, plan, rules, commit_, run_.write.threads);
        const rewrite::Steps steps{
            .write = [&](std::size_t group,
                         const rewrite::WriteOptions& how) { return write_planned_group(rules, plan, group, how); },
            .commit =
                [&](std::span<const rewrite::GroupResult> results) {
                    try {
                        return committer.commit(results);
                    } catch (const Error& error) {
                        commit_error_ = error.kind() == ErrorKind::cancelled ? std::nullopt : std::optional(error);
                        throw;
                    }
                },
            .discard =
                [&](const rewrite::GroupResult& result) {
                    if (!result.outputs.empty() && !committer.has_seen(result.outputs.front().path)) {
                        rewrite::discard(fs, plan.table, result.outputs);
                    }
                }};
        rewrite::Report round = rewrite::run_groups(plan.packing, steps, run_);
        const bool has_progressed = !round.groups.empty() && !round.cancelled && !commit_error_;
        for (const rewrite::Group& group : plan.packing.groups) {
            spent_bytes_ += group.bytes();
            for (const rewrite::Input& input : group.inputs) {
                admitted_.erase(input.path);
            }
        }
        count_once(plan, round);
        report_.add(std::move(round));
        return has_progressed && !run_.sorts && admitted_.size() > 1;
    }

    /// A file that an earlier round wrote, and this one has merged, is neither an input nor an output of the whole.
    void count_once(const CompactionPlan& plan, rewrite::Report& round) {
        std::unordered_set<std::string_view> merged;
        for (const rewrite::GroupReport& group : round.groups) {
            merged.insert(group.inputs.begin(), group.inputs.end());
        }
        for (const rewrite::Group& group : plan.packing.groups) {
            for (const rewrite::Input& input : group.inputs) {
                if (written_.contains(input.path) && merged.contains(input.path)) {
                    --round.files_in;
                    --report_.files_out;
                    round.bytes_in -= input.bytes;
                    report_.bytes_out -= input.bytes;
                }
            }
        }
        const rewrite::PackingRules rules{.target_bytes = plan.options.target_size.value_or(0)};
        for (const rewrite::GroupReport& group : round.groups) {
            written_.insert(group.outputs.begin(), group.outputs.end());
            if (group.outputs.size() > 1 || rules.is_small(group.bytes_out)) {
                admitted_.insert(group.outputs.begin(), group.outputs.end());
            }
        }
    }

    CompactOptions options_;
    CommitOptions commit_;
    rewrite::RunOptions run_;
    /// The files that were there at the start and have not been tried, and those of its own that may be small.
    std::unordered_set<std::string> admitted_;
    std::unordered_set<std::string> written_;
    std::uint64_t spent_bytes_ = 0;
    std::optional<Error> commit_error_;
    rewrite::Report report_;
};

}  // namespace dredge::delta::detail
