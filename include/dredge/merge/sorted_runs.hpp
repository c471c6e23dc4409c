#pragma once

#include <dredge/merge/detail/typed/run_merge.hpp>
#include <dredge/merge/key.hpp>
#include <dredge/merge/merger.hpp>

#include <iterator>
#include <ranges>
#include <utility>

namespace dredge {

enum class Compaction {
    /// Older runs remain. Deletes are kept, and `should_flush` is not asked. A key's versions are
    /// folded where `Merger::can_fold` allows, and otherwise come out in order.
    minor,
    /// No run is older. Each key is folded as `fold_by_key` does, and comes out only if it is live.
    major,
};

/// Merges sorted runs into one, as an LSM compaction does, in memory proportional to their number.
///
/// `runs` is a range of input ranges, oldest first. Each is sorted by `less` on `key(record)`, and a
/// key that repeats in one has its versions oldest first. A minor merge must take runs that are
/// neighbours in age. The policy must leave the key as it is.
///
/// Records are moved out of containers that are given as rvalues, and out of runs that yield rvalues.
/// Throws `invalid_argument` on meeting a key out of order, by when part of the output is written.
template <class Policy, std::ranges::input_range Runs, std::weakly_incrementable Out, class Key, class Less = KeyLess,
          class Settings = NoSettings>
    requires std::ranges::input_range<std::ranges::range_reference_t<Runs>>
Out merge_runs(Merger<Policy> /*merger*/, Compaction kind, Runs&& runs, Out out, Key key, Less less = {},
               const Settings& settings = {}) {
    using namespace detail::merging;
    using Record = std::ranges::range_value_t<std::ranges::range_reference_t<Runs>>;
    if constexpr (Misused<Policy, Record, KeyFields<Key>>) {
        Misuse<Policy, Record, KeyFields<Key>>{};
    } else {
        OpenRuns<Runs, Key, Less> open(runs, std::move(key), std::move(less));
        RunMerge<Policy, decltype(open)> merge(open, kind == Compaction::major);
        const auto write = [&]<class Given>(Given&& record) {
            *out = std::forward<Given>(record);
            ++out;
        };
        while (!merge.is_done()) {
            merge.step(write, settings);
        }
    }
    return out;
}

/// What `merge_runs` would write, as an input range that reads the runs only as far as it is read.
/// It yields rvalues, as `std::generator` does, so it can be a run of another merge. It owns `runs` if they are an
/// rvalue.
template <class Policy, std::ranges::input_range Runs, class Key, class Less = KeyLess, class Settings = NoSettings>
    requires std::ranges::input_range<std::ranges::range_reference_t<Runs>>
[[nodiscard]] auto merged_runs(Merger<Policy> /*merger*/, Compaction kind, Runs&& runs, Key key, Less less = {},
                               Settings settings = {}) {
    using namespace detail::merging;
    using Record = std::ranges::range_value_t<std::ranges::range_reference_t<Runs>>;
    if constexpr (Misused<Policy, Record, KeyFields<Key>>) {
        Misuse<Policy, Record, KeyFields<Key>>{};
        return std::views::empty<Record>;
    } else {
        return MergedRuns<Policy, Runs, Key, Less, Settings>(std::forward<Runs>(runs), kind == Compaction::major,
                                                             std::move(key), std::move(less), std::move(settings));
    }
}

}  // namespace dredge
