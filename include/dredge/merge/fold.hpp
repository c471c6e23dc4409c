#pragma once

#include <dredge/merge/detail/typed/apply_to_base.hpp>
#include <dredge/merge/detail/typed/folded_changes.hpp>
#include <dredge/merge/merger.hpp>

#include <concepts>
#include <ranges>
#include <utility>
#include <vector>

// Folds of whole ranges. Records are moved out of a container that is given as an rvalue, and out of
// any range that yields rvalues. Keys compare as `KeyLess` does, so NaN is a key of its own.
namespace dredge {

struct FoldOptions {
    /// Asks `should_flush` about the base rows that no change meets too, as a time to live needs.
    bool filter_base = false;
};

/// The live record of each key in `versions`, which come oldest first. Keys are in order of arrival.
template <FieldName... Keys, class Policy, std::ranges::input_range Versions, class Settings = NoSettings>
    requires(sizeof...(Keys) > 0)
[[nodiscard]] auto fold_by_key(Merger<Policy> /*merger*/, Versions&& versions, const Settings& settings = {}) {
    using namespace detail::merging;
    using Record = std::ranges::range_value_t<Versions>;
    if constexpr (Misused<Policy, Record, Fields<Keys...>>) {
        Misuse<Policy, Record, Fields<Keys...>>{};
        return std::vector<Record>();
    } else {
        return FoldedChanges<Policy, Record, Settings, Keys...>(std::forward<Versions>(versions), settings).output();
    }
}

/// Applies `changes`, oldest first, to `base`, whose keys are taken to be unique.
///
/// The order is Hudi's: each key's changes fold left to right, and the base record is merged last.
/// A delete stays in the fold to the end, so that an older record cannot come back. The result has
/// the base's order, then new keys in order of arrival.
///
/// A base record becomes a change's type if it converts to that. Otherwise they are two types, and
/// the result has the type that `Merger::merge` gives.
template <FieldName... Keys, class Policy, std::ranges::input_range Base, std::ranges::input_range Changes,
          class Settings = NoSettings>
    requires(sizeof...(Keys) > 0)
[[nodiscard]] auto apply_changes(Merger<Policy> /*merger*/, Base&& base, Changes&& changes,
                                 const Settings& settings = {}, const FoldOptions& options = {}) {
    using namespace detail::merging;
    static_assert(!std::same_as<Settings, FoldOptions>, "the options follow the settings, which may be {}");
    using Change = std::ranges::range_value_t<Changes>;
    using Stored = std::conditional_t<std::convertible_to<std::ranges::range_reference_t<Base>, const Change&>, Change,
                                      std::ranges::range_value_t<Base>>;
    if constexpr (Misused<Policy, Change, Fields<Keys...>>) {
        Misuse<Policy, Change, Fields<Keys...>>{};
        return std::vector<Stored>();
    } else if constexpr (!has_fields<Stored, Fields<Keys...>>) {
        MissingField<Stored, Fields<Keys...>>{};
        return std::vector<Stored>();
    } else {
        FoldedChanges<Policy, Change, Settings, Keys...> folded(std::forward<Changes>(changes), settings);
        constexpr bool can_copy_changes = !GivesItems<Changes> || can_copy<Change, Doubt::refuse>();
        return AppliedChanges<Policy, Stored, Change, Settings, can_copy_changes>(settings, options.filter_base)
            .run(std::forward<Base>(base), folded);
    }
}

}  // namespace dredge
