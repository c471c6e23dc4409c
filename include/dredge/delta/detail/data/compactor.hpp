#pragma once

#include <dredge/delta/detail/data/group_committer.hpp>
#include <dredge/delta/detail/data/plan_text.hpp>
#include <dredge/delta/detail/data/planner.hpp>
#include <dredge/rewrite/rounds.hpp>

#include <memory>
#include <span>
#include <utility>

namespace dredge::delta::detail {

inline rewrite::GroupResult write_planned_group(const FileRules& rules, const CompactionPlan& plan, std::size_t index,
                                                const rewrite::WriteOptions& options) {
    const rewrite::Group& group = plan.packing.group(index, plan.table);
    rewrite::GroupResult result = rewrite::write_group(rules.files(), group, rules.recipe_for(group), options);
    result.group = index;
    return result;
}

struct RoundState {
    CompactionPlan plan;
    FileRules rules;
    GroupCommitter committer;

    RoundState(const AnyFs& fs, CompactionPlan planned, const CommitOptions& commit, const rewrite::RunOptions& run)
        : plan(std::move(planned)), rules(fs, plan), committer(run.clock, plan, rules, commit, run.write.threads) {}
};

inline rewrite::Round round_of(const std::shared_ptr<RoundState>& state) {
    const CompactionPlan& plan = state->plan;
    const bool sorts = !state->rules.order_name().empty();
    const rewrite::Steps steps{
        .write =
            [state](std::size_t group, const rewrite::WriteOptions& how) {
                return write_planned_group(state->rules, state->plan, group, how);
            },
        .commit =
            [state](std::span<const rewrite::GroupResult> results, bool /*is_last*/) {
                return results.empty() ? rewrite::Landing{} : state->committer.commit(results);
            },
        .discard =
            [state](const rewrite::GroupResult& result) {
                if (!result.outputs.empty() && !state->committer.has_seen(result.outputs.front().path)) {
                    rewrite::discard(state->rules.files().fs, state->plan.table, result.outputs);
                }
            },
        .errand = [state](std::size_t group) { return errand_for(state->plan, group); }};
    return {plan.packing, plan.options.target_size.value_or(0), plan.version, plan.notices, steps, sorts, sorts};
}

inline rewrite::Report compact_in_rounds(const Table& table, const CompactOptions& options, CommitOptions commit,
                                         rewrite::RunOptions run) {
    share_stop(commit.stop, run.write.stop);
    const Log& log = table.state().log();
    const auto plan_round = [&](const rewrite::RoundRequest& request) {
        const Table now = request.is_first ? table : Table(log.fs(), log.table(), {log.threads()});
        CompactionPlan plan = CompactionPlanner(now, request.narrowed(options), request.admit).run();
        if (request.is_first && !plan.packing.groups.empty()) {
            require_safe_writers(log, commit);
        }
        return round_of(std::make_shared<RoundState>(log.fs(), std::move(plan), commit, run));
    };
    return rewrite::run_rounds(plan_round, options, run);
}

}  // namespace dredge::delta::detail
