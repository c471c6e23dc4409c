#pragma once

#include <dredge/merge/detail/typed/policy_calls.hpp>

#include <concepts>
#include <type_traits>

// What the rules of PerField share, and where two live records can be folded under each.
namespace dredge::detail::merging {

/// Never defined, so that the compiler's error names the field.
template <class Name, class Found>
struct FieldIsNotANumber;

/// A field of a nested struct that may be null comes and goes with that struct, whatever its rule.
template <class Row, FieldName... Names>
concept AlwaysThere = (std::is_reference_v<decltype(std::declval<const Row&>()[field<Names>])> && ...);

template <class Rule, class Chooser, FieldName... Names>
struct PickingFacts {
    using Owner = Rule;
    /// The rule whose `keeps_older` decides this field, or void.
    template <class Name>
    using Picker = Chooser;
    static constexpr bool covers_every_field = true;
    static constexpr bool picks_own_fields = true;

    template <class Row>
    static constexpr bool can_fold(const Row& /*older*/, const Row& /*newer*/) {
        return AlwaysThere<Row, Names...>;
    }
};

/// A rule that takes one side's value, as `Rule::keeps_older` says.
template <class Rule, FieldName... Names>
struct Picking {  // NOLINT(bugprone-crtp-constructor-accessibility): rules stay aggregates.
    using Reads = Fields<Names...>;

    static PickingFacts<Picking, Rule, Names...> combine(AskFacts /*question*/);

    static constexpr decltype(auto) combine(const auto& name, const auto& older, const auto& newer) {
        return Rule::keeps_older(name, older, newer) ? older[name] : newer[name];
    }
};

template <class Rule, FieldName... Names>
struct SumFacts {
    using Owner = Rule;
    template <class Name>
    using Picker = void;
    /// As a policy by itself, it adds the fields that it does not name too.
    static constexpr bool covers_every_field = false;
    static constexpr bool picks_own_fields = true;

    template <class Row>
    static constexpr bool can_fold(const Row& older, const Row& newer) {
        return AlwaysThere<Row, Names...> && (adds_exactly(older[field<Names>], newer[field<Names>]) && ...);
    }

private:
    /// A sum that overflows here may still fit once an older value is added first.
    template <class Value>
    static constexpr bool adds_exactly(const Value& left, const Value& right) {
        if (is_null(left) || is_null(right)) {
            return true;
        }
        if constexpr (std::integral<NonNull<Value>>) {
            NonNull<Value> sum{};
            return !__builtin_add_overflow(non_null(left), non_null(right), &sum);
        } else {
            return false;
        }
    }
};

/// The first of `Rules` that names the field, or else the last.
template <class Name, class Rule, class... Rest>
struct RuleFor
    : std::conditional_t<lists<typename Rule::Reads, Name>, std::type_identity<Rule>, RuleFor<Name, Rest...>> {};
template <class Name, class Rule>
struct RuleFor<Name, Rule> : std::type_identity<Rule> {};

template <class Policy, class Default, class... Rules>
struct PerFieldFacts {
    using Owner = Policy;
    template <class Name>
    using Picker = typename CombineFacts<typename RuleFor<Name, Rules..., Default>::type>::template Picker<Name>;
    static constexpr bool covers_every_field = true;
    static constexpr bool overlaps = has_overlap(UnionOf<typename Rules::Reads...>::names);
    static constexpr bool picks_own_fields = (PicksOwnFields<Rules> && ...);

    template <class Row>
    static constexpr bool can_fold(const Row& older, const Row& newer) {
        return !overlaps && (rule_can_fold<Rules>(older, newer) && ...);
    }

private:
    template <class Rule, class Row>
    static constexpr bool rule_can_fold(const Row& older, const Row& newer) {
        if constexpr (CallsCanFold<Rule, Row, Row>) {
            return Rule::can_fold(older, newer);
        } else if constexpr (HasBuiltInCombine<Rule>) {
            return CombineFacts<Rule>::can_fold(older, newer);
        } else {
            return ClaimsAssociative<Rule>;
        }
    }
};

}  // namespace dredge::detail::merging
