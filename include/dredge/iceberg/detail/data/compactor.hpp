#pragma once

#include <dredge/iceberg/detail/data/group_committer.hpp>
#include <dredge/iceberg/detail/data/plan_text.hpp>
#include <dredge/iceberg/detail/data/planner.hpp>
#include <dredge/rewrite/rounds.hpp>
#include <dredge/table/commit_options.hpp>

#include <memory>
#include <span>
#include <string>
#include <unordered_set>
#include <utility>

namespace dredge::iceberg::detail {

/// Runs rounds of the three steps.
class Compactor {
public:
    Compactor(TableHandle table, CompactOptions options, CommitOptions commit, rewrite::RunOptions run,
              const ReadOptions& read)
        : table_(std::move(table)),
          options_(std::move(options)),
          commit_(std::move(commit)),
          run_(std::move(run)),
          read_(read) {
        share_stop(commit_.stop, run_.write.stop);
        read_.threads = read.threads != 0 ? read.threads : run_.write.threads;
        if (commits_once()) {
            run_.commit_after = Duration::max();
            run_.commit_inputs = SIZE_MAX;
        }
    }

    CompactionReport run() && {
        require_certain(table_.state());
        rewrite::Report report = rewrite::run_rounds(
            [this](const rewrite::RoundRequest& request) { return plan_round(request); }, options_, run_);
        return {std::move(report), counts_};
    }

private:
    struct RoundState {
        CompactionPlan plan;
        FileRules rules;

        RoundState(const AnyFs& fs, CompactionPlan planned) : plan(std::move(planned)), rules(fs, plan) {}
    };

    /// A writer that looks and then writes may overwrite a commit, which loses nothing. A second one on top of that
    /// would hide the writer's own.
    [[nodiscard]] bool commits_once() const {
        const Table& state = table_.state();
        const bool is_path_table = table_.catalog().writes_metadata() && path_version(base_name(state.metadata_file()));
        return is_path_table && has_blind_writers(state.root()) && !commit_.conditional_writers && !commit_.no_writers;
    }

    std::shared_ptr<RoundState> plan_on(const TableHandle& now, const rewrite::RoundRequest& request) {
        const auto admit = [&](const std::string& path) { return own_deletes_.contains(path) || request.admit(path); };
        return std::make_shared<RoundState>(
            table_.fs(), CompactionPlanner(now, request.narrowed(options_), read_, admit, targets_).run());
    }

    static bool lacks_row_ids(const RoundState& state) {
        const Metadata& metadata = state.rules.metadata();
        return metadata.format_version >= 3 &&
               std::ranges::any_of(state.plan.packing.groups, [&](const rewrite::Group& group) {
                   return !input_in(group.inputs.front(), metadata, state.plan.deletes.size()).file.first_row_id;
               });
    }

    /// The first commit after an upgrade gives every row its id, and so would conflict with every group. This is one
    /// that does nothing else.
    void give_row_ids() const {
        const auto build = [&](const TableHandle& base, NewFiles& /*files*/) -> std::optional<Replacement> {
            const Snapshot* head = choose_snapshot(base.state().metadata()).snapshot;
            if (head == nullptr) {
                return std::nullopt;
            }
            std::vector<Manifest> manifests = read_manifests(base.fs(), base.state(), *head, read_);
            const auto lacks_ids = [](const Manifest& each) { return !each.holds_deletes && !each.first_row_id; };
            return std::ranges::any_of(manifests, lacks_ids) ? std::optional(Replacement{std::move(manifests)})
                                                             : std::nullopt;
        };
        ReplaceTransaction(table_, run_.clock, build).run(commit_.stop);
    }

    rewrite::Round plan_round(const rewrite::RoundRequest& request) {
        auto state = plan_on(request.is_first ? table_ : table_.newest(), request);
        if (!commits_once() && lacks_row_ids(*state)) {
            give_row_ids();
            // A plan records its inputs' ids.
            state = plan_on(table_.newest(), request);
        }
        const rewrite::Steps steps{
            .write = [state](std::size_t group,
                             const rewrite::WriteOptions& how) { return state->rules.write_group(group, how); },
            .commit = [this, state](std::span<const rewrite::GroupResult> results,
                                    bool is_last) { return commit(*state, results, is_last); },
            .discard =
                [this](const rewrite::GroupResult& result) {
                    if (!is_in_doubt_) {
                        rewrite::discard(table_.fs(), table_.state().root(), result.outputs);
                    }
                },
            .errand = [state](std::size_t group) { return errand_for(state->plan, group, state->rules.metadata()); }};
        const CompactionPlan& plan = state->plan;
        const rewrite::Order& order = state->rules.order();
        return {.packing = plan.packing,
                .target_bytes = plan.options.target_size.value_or(0),
                .version = plan.snapshot_id,
                .notices = plan.notices,
                .steps = steps,
                .sorts = !order.keys.empty(),
                .is_last = !order.name.empty() || commits_once()};
    }

    rewrite::Landing commit(const RoundState& state, std::span<const rewrite::GroupResult> results, bool is_last) {
        GroupCommit commit(state.plan, state.rules, results, is_last, targets_, read_);
        CompactionLanding landing;
        try {
            landing = commit.run(table_, run_.clock, commit_.stop);
        } catch (...) {
            is_in_doubt_ = commit.is_in_doubt();
            throw;
        }
        is_in_doubt_ = commit.is_in_doubt();
        counts_.delete_files_removed += landing.delete_files_removed;
        counts_.delete_files_added += landing.delete_files_added;
        own_deletes_.insert(commit.new_deletes().begin(), commit.new_deletes().end());
        return std::move(static_cast<rewrite::Landing&>(landing));
    }

    TableHandle table_;
    CompactOptions options_;
    CommitOptions commit_;
    rewrite::RunOptions run_;
    ReadOptions read_;
    PositionTargets targets_;
    std::unordered_set<std::string> own_deletes_;
    DeleteCounts counts_;
    bool is_in_doubt_ = false;  ///< Of the last commit. No output is offered to two.
};

}  // namespace dredge::iceberg::detail
