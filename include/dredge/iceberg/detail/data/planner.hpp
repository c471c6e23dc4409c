#pragma once

#include <dredge/iceberg/detail/data/delete_chores.hpp>
#include <dredge/iceberg/detail/data/file_rules.hpp>
#include <dredge/iceberg/filter.hpp>
#include <dredge/rewrite/rounds.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

class CompactionPlanner {
public:
    /// `targets` keeps what it learns, for the commit.
    CompactionPlanner(const TableHandle& table, const CompactOptions& options, const ReadOptions& read,
                      rewrite::Admit admit, PositionTargets& targets)
        : handle_(&table),
          table_(&table.state()),
          read_(read),
          admit_(std::move(admit)),
          targets_(&targets),
          chosen_(choose_snapshot(table_->metadata())),
          pruner_((options.where.empty() ? Filter() : parse_filter(options.where)).expression(), table_->metadata(),
                  *chosen_.schema),
          listing_(selection_by(pruner_, true), read),
          plan_{.table = table_->root(), .options = options} {}

    CompactionPlan run() && {
        record_table();
        const FileRules rules(handle_->fs(), plan_);
        std::ranges::copy(rules.notices(), std::back_inserter(plan_.notices));
        if (chosen_.snapshot != nullptr) {
            listing_.load(handle_->fs(), *table_, *chosen_.snapshot);
        }
        const RowSet admitted = study_deletes();
        std::vector<rewrite::Input> inputs = choose_inputs(rules);
        if (plan_.options.purge) {
            rewrite::find_dropped_columns(rules.files(), inputs, {}, read_.threads);
        }
        const std::vector<Held> held = std::move(plan_.packing.held);
        plan_.packing = rewrite::plan_groups(std::move(inputs), plan_.options.packing_rules(rules.order().name));
        hold_each(plan_.packing.held, held);
        plan_chores(rules, admitted, record_inputs());
        return std::move(plan_);
    }

private:
    /// Readers pay for each equality delete file that may apply, whatever it holds.
    static constexpr std::size_t many_equality_files = 10;

    void record_table() {
        const Metadata& metadata = table_->metadata();
        plan_.notices = require_rewritable(*handle_, read_.threads);
        if (format_of(*table_) != "parquet") {
            plan_.notices.push_back("The table asks for new files in " + in_quotes(format_of(*table_)) +
                                    ", and Dredge writes only Parquet.");
        }
        plan_.snapshot_id = metadata.current_snapshot_id;
        plan_.sequence_number = chosen_.snapshot != nullptr ? chosen_.snapshot->sequence_number : 0;
        plan_.definition = definition_of(metadata);
        const NewPlace folder = data_folder(handle_->fs(), *table_);
        plan_.data_folder = folder.path;
        plan_.recorded_data_folder = folder.recorded;
        if (!plan_.options.target_size) {
            plan_.options.target_size =
                positive_property(*table_, "write.target-file-size-bytes").value_or(512U << 20U);
        }
        plan_.options.only_files.reset();
    }

    /// Returns those that may be dropped or merged.
    RowSet study_deletes() {
        const std::vector<ContentFile>& deletes = listing_.deletes();
        RowSet::Builder admitted;
        for (std::size_t i = 0; i < deletes.size(); ++i) {
            if (deletes[i].sequence_number > plan_.sequence_number) {
                throw Error(ErrorKind::refused, deletes[i].path,
                            "its sequence number is above its snapshot's, so it would delete from new files too");
            }
            if (pruner_.keeps_partition(deletes[i].partition, *table_->metadata().spec(deletes[i].spec_id)) &&
                admit_(shown_path(*table_, deletes[i].path))) {
                admitted.add(i);
            }
        }
        RowSet result = std::move(admitted).finish();
        rows_in_reach_.resize(deletes.size());
        for (const ListedFile* listed : listing_.files()) {
            listed->deletes.for_each(
                [&](std::uint64_t i) { rows_in_reach_[i] += static_cast<double>(listed->file.records); });
        }
        targets_->learn(handle_->fs(), listing_, result, read_.threads);
        return result;
    }

    /// For now, an input's record is its position in the listing.
    std::vector<rewrite::Input> choose_inputs(const FileRules& rules) {
        const std::vector<const ListedFile*>& files = listing_.files();
        std::unordered_map<std::string_view, int> listings;
        std::ranges::for_each(files, [&](const ListedFile* listed) { ++listings[listed->file.path]; });
        const rewrite::PackingRules packing = plan_.options.packing_rules(rules.order().name);
        std::vector<rewrite::Input> inputs;
        for (std::size_t i = 0; i < files.size(); ++i) {
            const ContentFile& file = files[i]->file;
            rewrite::Input input = describe(file, rules.order().name);
            if (!files[i]->is_wanted || !admit_(input.path)) {
                continue;
            }
            input.record = std::to_string(i);
            Reason obstacle =
                listings.at(file.path) > 1 ? not_rewritten("the snapshot lists it twice") : obstacle_to(file);
            weigh_deletes(*files[i], packing, input, obstacle);
            if (obstacle.empty()) {
                inputs.push_back(std::move(input));
            } else if (packing.is_small(input.bytes) || input.deleted_rows != 0 || packing.purge ||
                       !packing.order.empty()) {
                hold(plan_.packing.held, obstacle, input.bytes);
            }
        }
        return inputs;
    }

    [[nodiscard]] rewrite::Input describe(const ContentFile& file, const std::string& order) const {
        const NameTags tags = NameTags::in(file.path);
        rewrite::Input input = input_of(file);
        input.path = shown_path(*table_, file.path);
        input.partition = partition_name(file, table_->metadata());
        input.kind = to_hex(partition_key_of(file)) + " " + tags.kind;
        input.order = tags.order == NameTags::short_name(order) ? order : "";
        input.sorted_with = tags.sorted_with;
        return input;
    }

    static Reason not_rewritten(std::string cause) { return {"not_rewritten"_code, std::move(cause)}; }

    [[nodiscard]] Reason obstacle_to(const ContentFile& file) const {
        const PartitionSpec& spec = *table_->metadata().spec(file.spec_id);
        const auto is_unknown = [](const PartitionField& field) {
            return field.type.kind == TypeKind::other && field.transform.kind != Transform::Kind::none;
        };
        if (const std::string cause = why_unreadable(file); !cause.empty()) {
            return not_rewritten("each " + cause);
        }
        if (!is_in_reach(*table_, file.path)) {
            return {"outside_named_places"_code, "in a store that was not named"};
        }
        if (std::ranges::any_of(spec.fields, is_unknown) || (spec.is_partitioned() && file.partition.empty())) {
            return not_rewritten("Dredge cannot read their partitions");
        }
        return format_of(*table_) == "parquet" ? Reason{} : not_rewritten("write.format.default is not Parquet");
    }

    /// An equality delete is taken to fall evenly on the rows that it can reach.
    void weigh_deletes(const ListedFile& listed, const rewrite::PackingRules& packing, rewrite::Input& input,
                       Reason& obstacle) const {
        double by_equality = 0;
        std::size_t equality_files = 0;
        listed.deletes.for_each([&](std::uint64_t i) {
            const ContentFile& deletes = listing_.deletes()[i];
            const Bearing bearing = targets_->bearing(deletes, listed.file);
            if (deletes.content == Content::equality_deletes) {
                ++equality_files;
                by_equality += static_cast<double>(bearing.rows) * static_cast<double>(listed.file.records) /
                               std::max(rows_in_reach_[i], 1.0);
            } else {
                input.deleted_rows += bearing.rows;
            }
            if (const std::string cause = why_unreadable(deletes); !cause.empty() && obstacle.empty()) {
                obstacle = not_rewritten("each has a delete file that " + cause);
            } else if (bearing.is_disputed) {
                obstacle = not_rewritten(
                    "their position deletes name them with another scheme or host, and engines disagree on whether "
                    "those apply");
            }
        });
        input.deleted_rows += static_cast<std::uint64_t>(std::ceil(std::clamp(by_equality, 0.0, 1e18)));
        input.deleted_rows = std::min(input.deleted_rows, input.rows.value_or(UINT64_MAX));
        input.is_burdened =
            equality_files >= many_equality_files || (equality_files != 0 && packing.is_small(input.bytes));
    }

    /// Returns their recorded paths.
    std::unordered_set<std::string_view> record_inputs() {
        std::unordered_set<std::string_view> paths;
        std::unordered_map<std::uint64_t, std::size_t> positions;
        for (rewrite::Group& group : plan_.packing.groups) {
            for (rewrite::Input& input : group.inputs) {
                const ListedFile& listed = *listing_.files()[parse_integer<std::size_t>(input.record).value()];
                RowSet::Builder applying;
                listed.deletes.for_each([&](std::uint64_t i) {
                    if (!targets_->bearing(listing_.deletes()[i], listed.file).applies) {
                        return;
                    }
                    const auto [position, is_new] = positions.try_emplace(i, plan_.deletes.size());
                    if (is_new) {
                        plan_.deletes.push_back(listing_.deletes()[i]);
                    }
                    applying.add(position->second);
                });
                input.record = input_record(listed.file, std::move(applying).finish(), table_->metadata());
                paths.insert(listed.file.recorded_path);
            }
        }
        return paths;
    }

    void plan_chores(const FileRules& rules, const RowSet& admitted,
                     const std::unordered_set<std::string_view>& inputs) {
        const auto fate_of = [&](const ContentFile& file) {
            return inputs.contains(file.recorded_path) ? Fate::goes : Fate::stays;
        };
        const DeleteChores chores =
            ChoreFinder(rules.table(), listing_, *targets_, admitted, fate_of).run(plan_.options.min_files);
        const auto remove = [&](std::size_t i) {
            plan_.deletes_removed.push_back(shown_path(*table_, listing_.deletes()[i].path));
        };
        std::ranges::for_each(chores.dangling, remove);
        for (const DeleteMerge& merge : chores.merges) {
            std::ranges::for_each(merge.deletes, remove);
            plan_.deletes_added += table_->metadata().format_version >= 3 ? merge.targets.size() : 1;
        }
    }

    const TableHandle* handle_;
    const Table* table_;
    ReadOptions read_;
    rewrite::Admit admit_;
    PositionTargets* targets_;
    ChosenSnapshot chosen_;
    Pruner pruner_;
    LiveListing listing_;
    std::vector<double> rows_in_reach_;  ///< For each delete.
    CompactionPlan plan_;
};

}  // namespace dredge::iceberg::detail
