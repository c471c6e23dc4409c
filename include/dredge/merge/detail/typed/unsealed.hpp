#pragma once

#include <dredge/merge/detail/typed/markers.hpp>
#include <dredge/merge/detail/typed/policy_calls.hpp>

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

namespace dredge::detail::merging {

template <class Policy>
struct UnsealedStructs {};
template <MergesStructs Policy>
struct UnsealedStructs<Policy> {
    using Struct = typename Policy::Struct;

    template <class... Arguments>
    static constexpr auto merge_structs(Arguments&&... arguments) {
        return Policy::merge_structs(std::forward<Arguments>(arguments)...);
    }
};

/// Acts as the final `Policy` does, and can be derived from.
template <class Policy>
struct Unsealed : UnsealedStructs<Policy> {
    using SealedPolicy = Policy;
    using Reads = merging::Reads<Policy>;
    using NumberMarkedFields = typename NumberMarked<Policy>::type;
    static constexpr std::string_view strategy_id = strategy_id_of<Policy>;
    static constexpr MergeMode merge_mode = merge_mode_of<Policy>;
    static constexpr bool associative = MeansAssociative<Policy>;
    static constexpr auto inner_markers = own_markers<Policy>;

    template <class... Arguments>
        requires CallsDecide<Policy, Arguments...>
    static constexpr Verdict decide(const Arguments&... arguments) {
        return Policy::decide(arguments...);
    }

    template <class... Arguments>
        requires CallsCombine<Policy, Arguments...>
    static constexpr decltype(auto) combine(const Arguments&... arguments) {
        return Policy::combine(arguments...);
    }

    template <class... Arguments>
        requires CallsShouldFlush<Policy, Arguments...>
    static constexpr bool should_flush(const Arguments&... arguments) {
        return Policy::should_flush(arguments...);
    }

    template <class... Arguments>
        requires CallsCanFold<Policy, Arguments...>
    static constexpr bool can_fold(const Arguments&... arguments) {
        return Policy::can_fold(arguments...);
    }

    template <class Inner = Policy, class... Arguments>
    static constexpr auto keep_both(Arguments&&... arguments)
        -> decltype(Inner::keep_both(std::forward<Arguments>(arguments)...)) {
        return Inner::keep_both(std::forward<Arguments>(arguments)...);
    }
};

/// The base class of a policy that adds to `Policy`.
template <class Policy>
using Extending = std::conditional_t<std::is_final_v<Policy>, Unsealed<Policy>, Policy>;

}  // namespace dredge::detail::merging
