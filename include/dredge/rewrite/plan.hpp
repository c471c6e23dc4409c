#pragma once

#include <dredge/core/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The first step of a rewrite: choosing files. It reads nothing, and knows no table format.
namespace dredge::rewrite {

/// A live data file of a table.
struct Input {
    std::string path{};  ///< From the table's root, or whole if it lies outside.
    std::uint64_t bytes = 0;
    std::optional<std::uint64_t> rows{};  ///< Deleted ones included, if the table knows.
    std::uint64_t deleted_rows = 0;
    Time arrived{};
    /// Files are merged only if they agree in both. `kind` is what the `WrittenFile` had, if Dredge wrote it.
    std::string partition{};
    std::string kind{};
    /// The `PackingRules::order` in which it was written, and a name shared by the files that were sorted together.
    std::string order{};
    std::string sorted_with{};
    bool has_dropped_column = false;
    /// Its deletes cost readers so much that it is taken whatever its size.
    bool is_burdened = false;
    /// The format's own entry for it. Only the format reads this.
    std::string record{};

    /// An estimate.
    [[nodiscard]] std::uint64_t live_bytes() const {
        const double deleted =
            rows.value_or(0) == 0 ? 0 : static_cast<double>(deleted_rows) / static_cast<double>(*rows);
        return static_cast<std::uint64_t>(static_cast<double>(bytes) * std::max(0.0, 1 - deleted));
    }
};

/// Files that are replaced together or not at all, oldest first.
struct Group {
    std::vector<Input> inputs{};
    std::string reason{};

    [[nodiscard]] std::uint64_t bytes() const {
        return sum_of([](const Input& input) { return input.bytes; });
    }
    [[nodiscard]] std::uint64_t live_bytes() const {
        return sum_of([](const Input& input) { return input.live_bytes(); });
    }
    [[nodiscard]] std::uint64_t deleted_rows() const {
        return sum_of([](const Input& input) { return input.deleted_rows; });
    }

private:
    template <class Figure>
    [[nodiscard]] std::uint64_t sum_of(Figure figure) const {
        std::uint64_t total = 0;
        for (const Input& input : inputs) {
            total += figure(input);
        }
        return total;
    }
};

struct PackingRules {
    std::uint64_t target_bytes = std::uint64_t{256} << 20U;
    /// The fewest small files worth merging in a partition.
    std::size_t min_files = 2;
    /// Also takes each file that has a deleted row or a dropped column.
    bool purge = false;
    /// Describes the order to put rows in. If it is set, a partition is one group, unless it is already in that order.
    std::string order{};
    /// Of all the groups' inputs. The groups that remove the most files for their bytes go first.
    std::optional<std::uint64_t> max_bytes{};

    [[nodiscard]] bool is_small(std::uint64_t live_bytes) const { return live_bytes < target_bytes / 4 * 3; }
};

/// What a user asks of a compaction, in any format.
struct CompactOptions {
    /// Of new files, in bytes. The default is the format's.
    std::optional<std::uint64_t> target_size{};
    /// The fewest small files worth merging in a partition.
    std::size_t min_files = 2;
    /// A WHERE clause. It chooses files, never rows.
    std::string where{};
    /// Also rewrites every file that holds a deleted row or a dropped column. That takes reading each footer.
    bool purge = false;
    /// Either one has whole partitions rewritten.
    std::vector<std::string> sort_by{};
    std::vector<std::string> zorder_by{};
    /// The most bytes to rewrite.
    std::optional<std::uint64_t> max_rewrite{};
    /// If set, no other file is taken, apart from those that the same run writes.
    std::optional<std::vector<std::string>> only_files{};

    /// Without what only chooses files.
    [[nodiscard]] CompactOptions for_writing() const {
        return {.target_size = target_size, .purge = purge, .sort_by = sort_by, .zorder_by = zorder_by};
    }

    /// Once the target size is set.
    [[nodiscard]] PackingRules packing_rules(std::string order) const {
        return {target_size.value_or(0), min_files, purge, std::move(order), max_rewrite};
    }
};

struct Packing {
    std::vector<Group> groups{};
    std::vector<Held> held{};

    /// Throws `invalid_argument`, naming `table`, if there is no such group.
    [[nodiscard]] const Group& group(std::size_t index, std::string_view table) const {
        if (index >= groups.size() || groups[index].inputs.empty()) {
            throw Error(ErrorKind::invalid_argument, table, "the plan has no group " + std::to_string(index));
        }
        return groups[index];
    }
};

/// Packs small files into groups of at most the target, in the order of their arrival, and among equals in that of
/// `inputs`. A file is small under three quarters of the target. One that has lost over 5% of its rows, or an unknown
/// share of them, is taken whatever its size, and even alone.
[[nodiscard]] Packing plan_groups(std::vector<Input> inputs, const PackingRules& rules);

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/plan.hpp>
#endif
