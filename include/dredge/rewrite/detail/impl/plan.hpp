#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/rewrite/plan.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace dredge::rewrite {

namespace detail {

using namespace dredge::detail;

class Packer {
public:
    explicit Packer(const PackingRules& rules) : rules_(&rules) {}

    /// `files` may be merged, and are in the order of their arrival.
    void add(std::vector<Input> files) { rules_->order.empty() ? pack(std::move(files)) : sort(std::move(files)); }

    Packing finish() && {
        if (rules_->max_bytes) {
            keep_within(*rules_->max_bytes);
        }
        return std::move(result_);
    }

private:
    [[nodiscard]] bool is_small(const Input& file) const { return rules_->is_small(file.live_bytes()); }

    [[nodiscard]] bool needs_purge(const Input& file) const {
        if (rules_->purge) {
            return file.deleted_rows != 0 || file.has_dropped_column || file.is_burdened;
        }
        return file.deleted_rows > file.rows.value_or(0) / 20 || file.is_burdened;
    }

    void pack(std::vector<Input> files) {
        const auto small = std::ranges::count_if(files, [&](const Input& file) { return is_small(file); });
        const bool takes_small = std::cmp_greater_equal(small, rules_->min_files);
        Group bin;
        std::uint64_t live_bytes = 0;
        std::uint64_t bytes = 0;
        for (Input& file : files) {
            if (!needs_purge(file) && !(takes_small && is_small(file))) {
                continue;
            }
            if (live_bytes + file.live_bytes() > rules_->target_bytes ||
                bytes + file.bytes > rules_->max_bytes.value_or(UINT64_MAX)) {
                close(std::exchange(bin, {}));
                live_bytes = bytes = 0;
            }
            live_bytes += file.live_bytes();
            bytes += file.bytes;
            bin.inputs.push_back(std::move(file));
        }
        close(std::move(bin));
    }

    void close(Group bin) {
        const bool is_purge = std::ranges::any_of(bin.inputs, [&](const Input& file) { return needs_purge(file); });
        if (bin.inputs.size() < 2 && !is_purge) {
            return;
        }
        std::vector<std::string> reasons;
        const auto mention = [&](auto applies, const char* noun, const char* what) {
            if (const auto count = static_cast<std::uint64_t>(std::ranges::count_if(bin.inputs, applies)); count != 0) {
                reasons.push_back(counted(count, noun) + what);
            }
        };
        mention([&](const Input& file) { return bin.inputs.size() > 1 && is_small(file); }, "small file", "");
        mention([](const Input& file) { return file.deleted_rows != 0; }, "file", " with deleted rows");
        mention([](const Input& file) { return file.has_dropped_column; }, "file", " with a dropped column");
        bin.reason = joined(reasons, ", ");
        result_.groups.push_back(std::move(bin));
    }

    void sort(std::vector<Input> files) {
        const bool is_sorted = std::ranges::all_of(files, [&](const Input& file) {
            return file.order == rules_->order && file.sorted_with == files.front().sorted_with && !needs_purge(file);
        });
        if (!is_sorted) {
            result_.groups.push_back({std::move(files), "needs a " + rules_->order});
        }
    }

    void keep_within(std::uint64_t budget) {
        std::vector<Group>& groups = result_.groups;
        std::vector<std::pair<std::uint64_t, std::size_t>> by_cost;
        for (const Group& group : groups) {
            by_cost.emplace_back(group.bytes() / group.inputs.size(), by_cost.size());
        }
        std::ranges::sort(by_cost);
        for (const auto& [cost, i] : by_cost) {
            const std::uint64_t bytes = groups[i].bytes();
            if (bytes <= budget) {
                budget -= bytes;
                continue;
            }
            hold(result_.held, {"over_budget"_code, "beyond option `max_rewrite`"}, bytes, groups[i].inputs.size());
            groups[i].inputs.clear();
        }
        std::erase_if(groups, [](const Group& group) { return group.inputs.empty(); });
    }

    const PackingRules* rules_;
    Packing result_;
};

}  // namespace detail

DREDGE_INLINE Packing plan_groups(std::vector<Input> inputs, const PackingRules& rules) {
    if (rules.target_bytes == 0) {
        throw Error(ErrorKind::invalid_argument, "", "option `target_size` must be more than 0");
    }
    std::vector<std::size_t> arrivals(inputs.size());
    std::iota(arrivals.begin(), arrivals.end(), 0);
    std::ranges::sort(arrivals, {}, [&](std::size_t i) { return std::pair(inputs[i].arrived, i); });
    std::map<std::pair<std::string, std::string>, std::vector<Input>> mergeable;
    for (const std::size_t i : arrivals) {
        mergeable[{inputs[i].partition, inputs[i].kind}].push_back(std::move(inputs[i]));
    }
    detail::Packer packer(rules);
    for (auto& [key, files] : mergeable) {
        packer.add(std::move(files));
    }
    return std::move(packer).finish();
}

}  // namespace dredge::rewrite
