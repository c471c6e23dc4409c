#pragma once

#include <dredge/merge/detail/typed/markers.hpp>
#include <dredge/merge/detail/typed/policy_calls.hpp>

#include <cstddef>
#include <type_traits>

// Mistakes that each public call looks for first, so that the compiler gives one short error.
namespace dredge::detail::merging {

template <class Marker, class Record>
concept SuitsIfThere =
    !has_field<Record, Marker::name> || Marker::template suits<NonNull<MemberType<Record, Marker::name>>>;

template <class Policy, class Record, std::size_t Index = 0>
constexpr auto first_unfit_marker() {
    if constexpr (Index == delete_markers<Policy>.size()) {
        return std::type_identity<void>{};
    } else if constexpr (SuitsIfThere<MarkerAt<Policy, Index>, Record>) {
        return first_unfit_marker<Policy, Record, Index + 1>();
    } else {
        using Marker = MarkerAt<Policy, Index>;
        return std::type_identity<MarkerDoesNotFitField<Marker::name, MemberType<Record, Marker::name>>>{};
    }
}

/// An incomplete type that names what is wrong with merging `Record`s by `Keys`; or void.
template <class Policy, class Record, class Keys = Fields<>, class Names = UnionOf<Keys, Reads<Policy>>>
using Misuse = typename std::conditional_t<has_fields<Record, Names>, decltype(first_unfit_marker<Policy, Record>()),
                                           FirstMissing<Record, Names>>::type;

template <class Policy, class Record, class Keys = Fields<>>
concept Misused = !std::is_void_v<Misuse<Policy, Record, Keys>>;

}  // namespace dredge::detail::merging
