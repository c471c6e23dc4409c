#pragma once

#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/data/positions.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>
#include <dredge/rewrite/plan.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

// Which delete files a commit drops, and which it merges. Deletes are named by their positions in a listing.
namespace dredge::iceberg::detail {

/// Position delete files of one partition that become one file, or from format version 3 a vector for each target.
struct DeleteMerge {
    std::set<std::size_t> deletes{};
    std::vector<const ListedFile*> targets{};
};

struct DeleteChores {
    std::vector<std::size_t> dangling{};
    std::vector<DeleteMerge> merges{};
};

enum class Fate : std::uint8_t {
    stays,
    goes,
    /// A later commit is to replace it, and checks that it still has the very deletes that were applied.
    waits,
};

class ChoreFinder {
public:
    /// `table` need have no snapshots. `targets` must have learnt the admitted deletes.
    ChoreFinder(const Table& table, const LiveListing& listing, const PositionTargets& targets, const RowSet& admitted,
                const std::function<Fate(const ContentFile&)>& fate_of)
        : table_(&table), listing_(&listing), uses_(listing.deletes().size()) {
        admitted.for_each([&](std::uint64_t i) { uses_[i].is_admitted = true; });
        for (const ListedFile* listed : listing.files()) {
            const Fate fate = listed->deletes.size() == 0 ? Fate::stays : fate_of(listed->file);
            listed->deletes.for_each([&](std::uint64_t i) { note(i, *listed, fate, targets); });
        }
    }

    [[nodiscard]] DeleteChores run(std::size_t min_files) const {
        DeleteChores chores;
        for (std::size_t i = 0; i < uses_.size(); ++i) {
            if (uses_[i].is_admitted && !uses_[i].is_needed) {
                chores.dangling.push_back(i);
            }
        }
        chores.merges = table_->metadata().format_version >= 3 ? conversions() : merges(min_files);
        return chores;
    }

private:
    struct Use {
        bool is_admitted = false;
        bool is_needed = false;
        bool must_stay = false;
        std::vector<const ListedFile*> targets{};  ///< Of a position delete file.
    };

    void note(std::size_t i, const ListedFile& listed, Fate fate, const PositionTargets& targets) {
        const ContentFile& deletes = listing_->deletes()[i];
        Use& use = uses_[i];
        if (fate == Fate::goes) {
            use.is_admitted = use.is_admitted || deletes.content == Content::deletion_vector;
            return;
        }
        const Bearing bearing = targets.bearing(deletes, listed.file);
        use.is_needed = use.is_needed || bearing.applies;
        if (bearing.applies && deletes.content == Content::position_deletes) {
            use.targets.push_back(&listed);
            use.must_stay = use.must_stay || fate == Fate::waits || bearing.is_disputed || bearing.is_damaged ||
                            partition_key_of(deletes) != partition_key_of(listed.file);
        }
    }

    [[nodiscard]] bool is_mergeable(std::size_t i) const {
        return uses_[i].is_admitted && !uses_[i].must_stay && why_unreadable(listing_->deletes()[i]).empty();
    }

    void add_to(DeleteMerge& merge, std::size_t i) const {
        merge.deletes.insert(i);
        merge.targets.insert(merge.targets.end(), uses_[i].targets.begin(), uses_[i].targets.end());
    }

    /// A position delete file lists its rows in this order.
    static DeleteMerge with_sorted_targets(DeleteMerge merge) {
        const auto path_of = [](const ListedFile* listed) -> const std::string& { return listed->file.recorded_path; };
        std::ranges::sort(merge.targets, {}, path_of);
        merge.targets.erase(std::ranges::unique(merge.targets, {}, path_of).begin(), merge.targets.end());
        return merge;
    }

    /// A vector hides every position delete of its file, so a partition is converted whole or not at all.
    [[nodiscard]] std::vector<DeleteMerge> conversions() const {
        std::map<std::string, DeleteMerge> by_partition;
        std::set<std::string> blocked;
        for (std::size_t i = 0; i < uses_.size(); ++i) {
            if (is_mergeable(i) && !uses_[i].targets.empty()) {
                add_to(by_partition[partition_key_of(listing_->deletes()[i])], i);
                continue;
            }
            for (const ListedFile* target : uses_[i].targets) {
                blocked.insert(partition_key_of(target->file));
            }
        }
        std::vector<DeleteMerge> found;
        for (auto& [partition, merge] : by_partition) {
            if (!blocked.contains(partition)) {
                found.push_back(with_sorted_targets(std::move(merge)));
            }
        }
        return found;
    }

    [[nodiscard]] std::vector<DeleteMerge> merges(std::size_t min_files) const {
        const PropertyReader properties = properties_of(*table_);
        const bool is_by_file = properties.word("write.delete.granularity") == "file";
        if (properties.word("write.delete.format.default").value_or(format_of(*table_)) != "parquet") {
            return {};
        }
        std::vector<rewrite::Input> inputs;
        for (std::size_t i = 0; i < uses_.size(); ++i) {
            if (is_mergeable(i) && !uses_[i].targets.empty() && (!is_by_file || uses_[i].targets.size() == 1)) {
                const ContentFile& deletes = listing_->deletes()[i];
                inputs.push_back(
                    {.bytes = input_of(deletes).bytes,
                     .partition = is_by_file ? uses_[i].targets[0]->file.recorded_path : partition_key_of(deletes),
                     .record = std::to_string(i)});
            }
        }
        const std::uint64_t target =
            positive_property(*table_, "write.delete.target-file-size-bytes").value_or(64U << 20U);
        std::vector<DeleteMerge> found;
        for (const rewrite::Group& group : rewrite::plan_groups(std::move(inputs), {target, min_files}).groups) {
            DeleteMerge merge;
            for (const rewrite::Input& input : group.inputs) {
                add_to(merge, parse_integer<std::size_t>(input.record).value());
            }
            found.push_back(with_sorted_targets(std::move(merge)));
        }
        return found;
    }

    const Table* table_;
    const LiveListing* listing_;
    std::vector<Use> uses_;
};

}  // namespace dredge::iceberg::detail
