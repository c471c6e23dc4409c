#pragma once

#include <dredge/merge/detail/typed/policy_calls.hpp>
#include <dredge/merge/detail/typed/struct_row.hpp>

#include <utility>

// Whether two versions can become one before the older versions of their key are seen.
namespace dredge::detail::merging {

/// Whether two live records might combine into a delete, as a count that reaches 0 can.
template <class Policy, class Record, class Settings, bool CountsHudis = true>
inline constexpr bool computes_a_marker = any_marker<Policy>([]<class Marker>(Marker /*marker*/) {
    if constexpr (has_field<Record, Marker::name> && (CountsHudis || Marker::is_own)) {
        return !PicksField<Policy, StructRow<Policy, Record>, Settings, Marker::name>;
    } else {
        return false;
    }
});

/// The same, of a marker that `DeleteWhen` added, and that the inner policy's claims know nothing of.
template <class Policy, class Record, class Row, class Settings>
concept ComputesAddedMarker = requires { Policy::inner_markers; } && Combines<Policy, Row, Row, Settings> &&
                              computes_a_marker<Policy, Record, Settings, false>;

template <class Policy, class Record, class Row, class Settings>
constexpr bool claims_fold(const Row& older, const Row& newer, const Settings& settings) {
    constexpr bool decides = Decides<Policy, Row, Row, Settings>;
    constexpr bool combines = Combines<Policy, Row, Row, Settings>;
    if constexpr (CallsCanFold<Policy, Row, Row, Settings>) {
        return Policy::can_fold(older, newer, settings);
    } else if constexpr (JudgesFolds<Policy, Row, Settings>) {
        return Policy::can_fold(older, newer);
    } else if constexpr (MeansAssociative<Policy> || (!decides && !combines && !MergesStructs<Policy>)) {
        return true;
    } else if constexpr (HasBuiltInDecide<Policy> && !combines) {
        return DecideFacts<Policy>::can_fold(older, newer);
    } else if constexpr (HasBuiltInCombine<Policy> && !decides) {
        constexpr bool is_known =
            CombineFacts<Policy>::covers_every_field && !computes_a_marker<Policy, Record, Settings>;
        return newer.is_delete() || (is_known && CombineFacts<Policy>::can_fold(older, newer));
    } else {
        return false;
    }
}

/// Whether a record's own function may leave no record, which no run can hold in place of two.
template <class Policy, class Record, class Settings>
concept MayErase =
    MergesStructs<Policy> && is_optional<decltype(Policy::merge_structs(std::declval<Record>(), std::declval<Record>(),
                                                                        std::declval<const Settings&>()))>;

template <class Policy, class Record, class Settings>
constexpr bool can_fold(const Record& older, const Record& newer, const Settings& settings) {
    if constexpr (MayErase<Policy, Record, Settings>) {
        return false;
    } else {
        using Row = StructRow<Policy, Record>;
        const Row older_row(older, newer);
        const Row newer_row(newer, older);
        // Whatever is claimed: without the delete, the newer would be combined with what came before.
        const bool hides_delete =
            Combines<Policy, Row, Row, Settings> && older_row.is_delete() && !newer_row.is_delete();
        const bool may_make_delete = ComputesAddedMarker<Policy, Record, Row, Settings> && !newer_row.is_delete();
        return !hides_delete && !may_make_delete && claims_fold<Policy, Record>(older_row, newer_row, settings);
    }
}

}  // namespace dredge::detail::merging
