#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/iceberg/compact/plan.hpp>
#include <dredge/iceberg/detail/data/conflicts.hpp>
#include <dredge/iceberg/detail/data/delete_writer.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// One commit of some of a plan's groups, with the chores among the delete files that are then due.
class GroupCommit {
public:
    /// All must outlive it. With `is_last`, no other group of the plan is to come.
    GroupCommit(const CompactionPlan& plan, const FileRules& rules, std::span<const rewrite::GroupResult> results,
                bool is_last, PositionTargets& targets, const ReadOptions& read)
        : plan_(&plan),
          rules_(&rules),
          results_(results),
          targets_(&targets),
          threads_(read.threads),
          head_({[](const Manifest&, const PartitionSpec&) { return true; },
                 [this](const EntryReader& reader, const PartitionSpec&) {
                     return wanted_.contains(reader.entry().path);
                 },
                 {},
                 true},
                read),
          swap_writer_(read) {
        rewrite::require_results_of(plan.packing, results, plan.table);
        for (const rewrite::GroupResult& result : results) {
            for (const rewrite::Input& input : plan.packing.groups[result.group].inputs) {
                wanted_.insert(inputs_[result.group].emplace_back(recorded(input)).file.recorded_path);
            }
            for (const rewrite::Output& output : result.outputs) {
                wanted_.insert(recorded(output, rules.metadata()).recorded_path);
            }
        }
        for (std::size_t group = 0; group < plan.packing.groups.size() && !is_last; ++group) {
            for (const rewrite::Input& input :
                 inputs_.contains(group) ? std::span<const rewrite::Input>() : plan.packing.groups[group].inputs) {
                waiting_.insert(recorded(input).file.recorded_path);
            }
        }
    }

    GroupCommit(const GroupCommit&) = delete;
    GroupCommit& operator=(const GroupCommit&) = delete;
    ~GroupCommit() = default;

    CompactionLanding run(const TableHandle& table, const AnyClock& clock, const std::stop_token& stop) {
        if (results_.empty() && plan_->deletes_removed.empty()) {
            return {};
        }
        transaction_.emplace(table, clock,
                             [this](const TableHandle& base, NewFiles& files) { return build(base, files); });
        if (const std::optional<std::int64_t> committed = transaction_->run(stop)) {
            landing_.version = committed;
        }
        return std::move(landing_);
    }

    /// However `run` ended: whether outputs that it did not report as committed may be.
    [[nodiscard]] bool is_in_doubt() const { return transaction_ && transaction_->is_in_doubt(); }

    /// The delete files that the last try added.
    [[nodiscard]] const std::vector<std::string>& new_deletes() const { return new_deletes_; }

private:
    [[nodiscard]] ListedFile recorded(const rewrite::Input& input) const {
        return input_in(input, rules_->metadata(), plan_->deletes.size());
    }

    static ContentFile recorded(const rewrite::Output& output, const Metadata& metadata) {
        return with_record(output.record, output.path,
                           [&](const JsonValue& record) { return file_in(record, metadata); });
    }

    void require_same_definition(const Table& now) const {
        const Metadata& planned = rules_->metadata();
        if (now.metadata().uuid != planned.uuid || now.root() != plan_->table) {
            throw Error(ErrorKind::conflict, plan_->table, "the plan is of another table");
        }
        if (now.metadata().format_version != planned.format_version || now.metadata().is_encrypted) {
            throw Error(ErrorKind::conflict, plan_->table, "the table has been upgraded or encrypted since the plan");
        }
    }

    std::optional<Replacement> build(const TableHandle& base, NewFiles& files) {
        const Metadata& metadata = base.state().metadata();
        require_same_definition(base.state());
        landing_ = {};
        new_deletes_.clear();
        if (!plan_->snapshot_id || !descends_from(metadata, *plan_->snapshot_id)) {
            for (const rewrite::GroupResult& result : results_) {
                landing_.conflicts.push_back({result.group, plan_->packing.groups[result.group].inputs.front().path,
                                              "main no longer goes back to the snapshot that was read"});
            }
            return std::nullopt;
        }
        head_.load(base.fs(), base.state(), *choose_snapshot(metadata).snapshot);
        const RowSet admitted = study_deletes(base);
        FileSwap swap;
        const InputCheck check(*plan_, head_, *targets_);
        const std::vector<std::string> lost = lost_outputs(base.fs());
        for (std::size_t i = 0; i < results_.size(); ++i) {
            add_group(results_[i], lost[i], check, metadata, swap);
        }
        add_chores(admitted, files, swap);
        return swap.removed.empty() ? std::nullopt
                                    : std::optional(swap_writer_.write(base, head_.manifests(), swap, files));
    }

    /// Returns those that may be dropped or merged. A later delete may apply to the outputs, so it never is.
    RowSet study_deletes(const TableHandle& base) {
        const std::unordered_set<std::string_view> planned(plan_->deletes_removed.begin(),
                                                           plan_->deletes_removed.end());
        RowSet::Builder admitted;
        for (std::size_t i = 0; const ContentFile& deletes : head_.deletes()) {
            if (deletes.sequence_number <= plan_->sequence_number &&
                planned.contains(shown_path(base.state(), deletes.path))) {
                admitted.add(i);
            }
            ++i;
        }
        RowSet result = std::move(admitted).finish();
        targets_->learn(base.fs(), head_, result, threads_);
        return result;
    }

    /// For each result, an output that is not as it was written, or nothing. Until they are committed, a search for
    /// orphans with a short age takes them.
    [[nodiscard]] std::vector<std::string> lost_outputs(const AnyFs& fs) const {
        std::vector<std::string> lost(results_.size());
        parallel_requests(fs, plan_->table, results_.size(), threads_, [&](std::size_t i) {
            for (const rewrite::Output& output : results_[i].outputs) {
                if (const auto file = fs.stat(rules_->files().whole_path(output.path));
                    !file || file->bytes != output.bytes) {
                    lost[i] = output.path;
                }
            }
        });
        return lost;
    }

    void add_group(const rewrite::GroupResult& result, const std::string& lost_output, const InputCheck& check,
                   const Metadata& metadata, FileSwap& swap) {
        for (const rewrite::Output& output : result.outputs) {
            if (const ListedFile* live = check.find(recorded(output, rules_->metadata()).recorded_path)) {
                landing_.version = live->file.snapshot_id;
                return;
            }
        }
        const std::vector<ListedFile>& inputs = inputs_.at(result.group);
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            if (std::string cause = check.change_to(inputs[i]); !cause.empty()) {
                landing_.conflicts.push_back(
                    {result.group, plan_->packing.groups[result.group].inputs[i].path, std::move(cause)});
                return;
            }
        }
        if (!lost_output.empty()) {
            landing_.conflicts.push_back(
                {result.group, lost_output, "it was deleted or changed before it could be committed"});
            return;
        }
        for (const ListedFile& input : inputs) {
            const ListedFile* live = check.find(input.file.recorded_path);
            swap.removed.emplace_back(&live->file, live->manifest);
        }
        for (const rewrite::Output& output : result.outputs) {
            swap.added.push_back(recorded(output, metadata));
        }
    }

    void add_chores(const RowSet& admitted, NewFiles& files, FileSwap& swap) {
        std::unordered_set<const ContentFile*> going;
        std::ranges::copy(std::views::keys(swap.removed), std::inserter(going, going.end()));
        const auto fate_of = [&](const ContentFile& file) {
            return going.contains(&file) ? Fate::goes
                                         : (waiting_.contains(file.recorded_path) ? Fate::waits : Fate::stays);
        };
        const DeleteChores chores =
            ChoreFinder(rules_->table(), head_, *targets_, admitted, fate_of).run(plan_->options.min_files);
        const auto remove = [&](std::size_t i) {
            swap.removed.emplace_back(&head_.deletes()[i], head_.manifest_of_delete(i));
            ++landing_.delete_files_removed;
        };
        std::ranges::for_each(chores.dangling, remove);
        for (const DeleteMerge& merge : chores.merges) {
            // The deletes stay as they are, and the groups still land.
            std::optional<Error> error;
            contain(error, plan_->table, [&] {
                for (const ContentFile& entry : merged(merge, files)) {
                    swap.added.push_back(entry);
                    new_deletes_.push_back(shown_path(rules_->table(), entry.path));
                    ++landing_.delete_files_added;
                }
                std::ranges::for_each(merge.deletes, remove);
            });
            require_not_stopped();
            if (error) {
                landing_.errors.push_back(*error);
            }
        }
    }

    /// What an earlier try wrote for the same deletes and targets serves again.
    const std::vector<ContentFile>& merged(const DeleteMerge& merge, NewFiles& files) {
        std::set<EntryKey> identity;
        std::ranges::for_each(merge.deletes, [&](std::size_t i) { identity.emplace(head_.deletes()[i]); });
        std::ranges::for_each(merge.targets, [&](const ListedFile* target) { identity.emplace(target->file); });
        if (!merges_.contains(identity)) {
            merges_.emplace(identity, DeleteWriter(*rules_, head_.deletes(), merge, threads_).write(files));
        }
        return merges_.at(identity);
    }

    const CompactionPlan* plan_;
    const FileRules* rules_;
    std::span<const rewrite::GroupResult> results_;
    PositionTargets* targets_;
    std::size_t threads_;
    std::map<std::size_t, std::vector<ListedFile>> inputs_;  ///< By group.
    /// Recorded paths: of these groups' inputs and outputs, and of the inputs of those still to come.
    std::set<std::string, std::less<>> wanted_;
    std::unordered_set<std::string> waiting_;
    LiveListing head_;
    SwapWriter swap_writer_;
    std::map<std::set<EntryKey>, std::vector<ContentFile>> merges_;
    CompactionLanding landing_;
    std::vector<std::string> new_deletes_;
    std::optional<ReplaceTransaction> transaction_;
};

}  // namespace dredge::iceberg::detail
