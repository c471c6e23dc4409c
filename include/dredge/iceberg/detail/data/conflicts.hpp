#pragma once

#include <dredge/iceberg/compact/plan.hpp>
#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/data/positions.hpp>
#include <dredge/iceberg/detail/writing/file_swap.hpp>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace dredge::iceberg::detail {

/// Compares a plan's inputs with the head of the table. It goes by their state and not by the commits between, so a
/// `replace` by another compactor hides nothing.
class InputCheck {
public:
    /// All must outlive it. `targets` must have learnt the deletes of the wanted files.
    InputCheck(const CompactionPlan& plan, const LiveListing& head, const PositionTargets& targets)
        : plan_(&plan), head_(&head), targets_(&targets) {
        for (const ListedFile* listed : head.files()) {
            if (listed->is_wanted) {
                live_.emplace(listed->file.recorded_path, listed);
            }
        }
        std::map<EntryKey, std::size_t> planned;
        for (std::size_t i = 0; i < plan.deletes.size(); ++i) {
            planned.emplace(plan.deletes[i], i);
        }
        for (const ContentFile& deletes : head.deletes()) {
            const auto found = planned.find(EntryKey(deletes));
            places_in_plan_.push_back(found == planned.end() ? std::nullopt : std::optional(found->second));
        }
    }

    /// Null if the head lacks it.
    [[nodiscard]] const ListedFile* find(std::string_view recorded_path) const {
        const auto found = live_.find(recorded_path);
        return found == live_.end() ? nullptr : found->second;
    }

    /// Why its outputs would not have the rows that it now has; empty if they would.
    [[nodiscard]] std::string change_to(const ListedFile& input) const {
        const ListedFile* now = find(input.file.recorded_path);
        if (now == nullptr || live_.count(input.file.recorded_path) != 1 ||
            now->file.sequence_number != input.file.sequence_number) {
            return "another writer has removed it, or added it again";
        }
        if (now->file.first_row_id != input.file.first_row_id) {
            return "a commit has given its rows their ids";
        }
        RowSet::Builder applying;
        bool has_new = false;
        now->deletes.for_each([&](std::uint64_t i) {
            const ContentFile& deletes = head_->deletes()[i];
            const bool reaches_outputs =
                deletes.content == Content::equality_deletes && deletes.sequence_number > plan_->sequence_number;
            if (!reaches_outputs && targets_->bearing(deletes, now->file).applies) {
                places_in_plan_[i] ? applying.add(*places_in_plan_[i]) : void(has_new = true);
            }
        });
        return has_new || std::move(applying).finish() != input.deletes ? "another writer has changed its deletes" : "";
    }

private:
    const CompactionPlan* plan_;
    const LiveListing* head_;
    const PositionTargets* targets_;
    std::unordered_multimap<std::string_view, const ListedFile*> live_;
    std::vector<std::optional<std::size_t>> places_in_plan_;  ///< For each of the head's deletes.
};

}  // namespace dredge::iceberg::detail
