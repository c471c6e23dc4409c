#pragma once

#include <dredge/iceberg/detail/filter/extent.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// Cuts manifests of one spec into batches, so that sorting the entries of each puts all of them nearly in order.
/// Their entries take some ten times their size in memory, so a batch ends early if no later partition falls inside it.
inline std::vector<std::vector<Manifest>> batches_of(std::span<const Manifest> manifests, const PartitionSpec& spec) {
    constexpr std::int64_t least_bytes = std::int64_t{2} << 20U;
    constexpr std::int64_t most_bytes = std::int64_t{32} << 20U;
    std::vector<std::pair<Extent, const Manifest*>> ranges;
    for (const Manifest& manifest : manifests) {
        const bool is_known = !spec.fields.empty() && manifest.partitions.size() == spec.fields.size();
        ranges.emplace_back(is_known ? extent_of(manifest.partitions[0], spec.fields[0]) : Extent{}, &manifest);
    }
    std::ranges::stable_sort(ranges,
                             [](const auto& left, const auto& right) { return left.first.lower < right.first.lower; });

    std::vector<std::vector<Manifest>> batches;
    std::int64_t bytes = most_bytes;
    Value highest;
    bool is_bounded = true;
    for (const auto& [range, manifest] : ranges) {
        const bool is_beyond = spec.fields.empty() || (is_bounded && highest < range.lower);
        if (bytes >= (is_beyond ? least_bytes : most_bytes)) {
            batches.emplace_back();
            bytes = 0;
        }
        batches.back().push_back(*manifest);
        bytes += std::clamp<std::int64_t>(manifest->bytes, 0, most_bytes);
        is_bounded = is_bounded && (range.has_bounds() || !range.may_have_others);
        highest = std::max(highest, range.upper);
    }
    return batches;
}

}  // namespace dredge::iceberg::detail
