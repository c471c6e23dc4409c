#pragma once

#include <dredge/merge/detail/typed/reflection.hpp>
#include <dredge/merge/policy.hpp>

#include <concepts>
#include <string_view>
#include <type_traits>

// Finds a policy's members, calls them, and supplies the defaults.
namespace dredge::detail::merging {

template <class Policy>
struct ReadsOf {
    using type = Fields<>;
};
template <class Policy>
    requires requires { typename Policy::Reads; }
struct ReadsOf<Policy> {
    using type = typename Policy::Reads;
};

template <class Policy>
using Reads = typename ReadsOf<Policy>::type;

template <class Policy>
inline constexpr std::string_view strategy_id_of = custom_strategy_id;
template <class Policy>
    requires requires { Policy::strategy_id; }
inline constexpr std::string_view strategy_id_of<Policy> = Policy::strategy_id;

template <class Policy>
inline constexpr MergeMode merge_mode_of = MergeMode::custom;
template <class Policy>
    requires requires { Policy::merge_mode; }
inline constexpr MergeMode merge_mode_of<Policy> = Policy::merge_mode;

template <class Policy>
concept ClaimsAssociative = requires { requires Policy::associative; };

/// The claim of `CommitTime` is about having no functions, so it does not pass to a policy that adds one.
template <class Policy>
concept MeansAssociative = ClaimsAssociative<Policy> && !requires { typename Policy::HadNoFunctions; };

/// A policy that hands whole structs to a function of their own, instead of reading rows.
template <class Policy>
concept MergesStructs = requires { typename Policy::Struct; };

/// Members are found by name, not by trying a call, so that a wrong signature or missing settings
/// is a compile error instead of a silent fall back to the default.
struct MemberNames {
    int decide, combine, should_flush, can_fold;
};
template <class Policy>
struct MemberProbe : Policy, MemberNames {};

/// Nothing can derive from a final policy, so its templates are found by trying calls after all.
template <class Policy>
concept Sealed = std::is_final_v<Policy> || requires { typename Policy::SealedPolicy; };

template <class Policy>
struct Innermost : std::type_identity<Policy> {};
template <class Policy>
    requires requires { typename Policy::SealedPolicy; }
struct Innermost<Policy> : Innermost<typename Policy::SealedPolicy> {};

template <class Policy>
concept NamesDecide =
    (!Sealed<Policy> && !requires { &MemberProbe<Policy>::decide; }) || requires { &Innermost<Policy>::type::decide; };
template <class Policy>
concept NamesCombine = (!Sealed<Policy> && !requires { &MemberProbe<Policy>::combine; }) ||
                       requires { &Innermost<Policy>::type::combine; };
template <class Policy>
concept NamesShouldFlush = (!Sealed<Policy> && !requires { &MemberProbe<Policy>::should_flush; }) ||
                           requires { &Innermost<Policy>::type::should_flush; };
template <class Policy>
concept NamesCanFold = (!Sealed<Policy> && !requires { &MemberProbe<Policy>::can_fold; }) ||
                       requires { &Innermost<Policy>::type::can_fold; };

template <class Policy, class... Arguments>
concept CallsDecide = requires(const Arguments&... arguments) { Policy::decide(arguments...); };
template <class Policy, class... Arguments>
concept CallsCombine = requires(const Arguments&... arguments) { Policy::combine(arguments...); };
template <class Policy, class... Arguments>
concept CallsShouldFlush = requires(const Arguments&... arguments) { Policy::should_flush(arguments...); };
template <class Policy, class... Arguments>
concept CallsCanFold = requires(const Arguments&... arguments) { Policy::can_fold(arguments...); };

// These also find a member that lacks `static`, so that calling it is a compile error.
template <class Policy, class... Arguments>
concept OffersDecide =
    CallsDecide<Policy, Arguments...> ||
    requires(typename Innermost<Policy>::type policy, const Arguments&... arguments) { policy.decide(arguments...); };
template <class Policy, class... Arguments>
concept OffersCombine =
    CallsCombine<Policy, Arguments...> ||
    requires(typename Innermost<Policy>::type policy, const Arguments&... arguments) { policy.combine(arguments...); };
template <class Policy, class... Arguments>
concept OffersShouldFlush = CallsShouldFlush<Policy, Arguments...> ||
                            requires(typename Innermost<Policy>::type policy, const Arguments&... arguments) {
                                policy.should_flush(arguments...);
                            };

// The last call of each finds a member that wants settings which the caller did not give.
template <class Policy, class Older, class Newer, class Settings>
concept Decides =
    NamesDecide<Policy> ||
    (Sealed<Policy> && (OffersDecide<Policy, Older, Newer, Settings> || OffersDecide<Policy, Older, Newer> ||
                        OffersDecide<Policy, Older, Newer, AnyValue>));

template <class Policy, class Older, class Newer, class Settings>
concept Combines = NamesCombine<Policy> ||
                   (Sealed<Policy> && (OffersCombine<Policy, typename Newer::SomeName, Older, Newer, Settings> ||
                                       OffersCombine<Policy, typename Newer::SomeName, Older, Newer> ||
                                       OffersCombine<Policy, typename Newer::SomeName, Older, Newer, AnyValue>));

template <class Policy, class Row, class Settings>
concept FiltersFlushes =
    NamesShouldFlush<Policy> ||
    (Sealed<Policy> && (OffersShouldFlush<Policy, Row, Settings> || OffersShouldFlush<Policy, Row> ||
                        OffersShouldFlush<Policy, Row, AnyValue>));

template <class Policy, class Row, class Settings>
concept JudgesFolds = NamesCanFold<Policy> ||
                      (Sealed<Policy> && (CallsCanFold<Policy, Row, Row, Settings> || CallsCanFold<Policy, Row, Row> ||
                                          CallsCanFold<Policy, Row, Row, AnyValue>));

template <class Policy, class Older, class Newer, class Settings>
constexpr Verdict decide(const Older& older, const Newer& newer, const Settings& settings) {
    constexpr bool combines = Combines<Policy, Older, Newer, Settings>;
    Verdict verdict = combines ? Verdict::combine : Verdict::newer;
    if constexpr (CallsDecide<Policy, Older, Newer, Settings>) {
        verdict = Policy::decide(older, newer, settings);
    } else if constexpr (Decides<Policy, Older, Newer, Settings>) {
        verdict = Policy::decide(older, newer);
    }
    if (verdict == Verdict::combine && (!combines || older.is_delete() || newer.is_delete())) {
        return Verdict::newer;
    }
    return verdict;
}

template <class Policy, class Name, class Older, class Newer, class Settings>
constexpr decltype(auto) combine(const Name& name, const Older& older, const Newer& newer, const Settings& settings) {
    if constexpr (CallsCombine<Policy, Name, Older, Newer, Settings>) {
        return Policy::combine(name, older, newer, settings);
    } else {
        return Policy::combine(name, older, newer);
    }
}

template <class Policy, class Row, class Settings>
constexpr bool should_flush(const Row& row, const Settings& settings) {
    if constexpr (CallsShouldFlush<Policy, Row, Settings>) {
        return Policy::should_flush(row, settings);
    } else if constexpr (FiltersFlushes<Policy, Row, Settings>) {
        return Policy::should_flush(row);
    } else {
        return true;
    }
}

/// What Dredge knows of a built-in `decide` or `combine` is the return type of an overload of it that
/// takes this. The braces keep a user's templates from being tried on it.
struct AskFacts {};

template <class Policy>
using DecideFacts = decltype(Policy::decide({AskFacts{}}));
template <class Policy>
using CombineFacts = decltype(Policy::combine({AskFacts{}}));

/// A name is ambiguous in this unless `Policy` has just what `BuiltIn` has under it. So a policy that
/// replaces a built-in function, or adds an overload to it, inherits no false fact.
template <class BuiltIn>
struct SecondBase : BuiltIn {};
template <class Policy>
struct FirstBase : Policy {};
template <class Policy, class BuiltIn>
struct Beside : FirstBase<Policy>, SecondBase<BuiltIn> {};

template <class Policy>
concept HasBuiltInDecide = !Sealed<Policy> && requires { typename DecideFacts<Policy>::Owner; } &&
                           requires { Beside<Policy, typename DecideFacts<Policy>::Owner>::decide(AskFacts{}); };
template <class Policy>
concept HasBuiltInCombine = !Sealed<Policy> && requires { typename CombineFacts<Policy>::Owner; } &&
                            requires { Beside<Policy, typename CombineFacts<Policy>::Owner>::combine(AskFacts{}); };

/// Whether every reference that `combine` gives is known to be to the field asked for.
template <class Policy>
concept PicksOwnFields = HasBuiltInCombine<Policy> && CombineFacts<Policy>::picks_own_fields;

/// Whether `combine` gives this field, and the struct that holds it, by reference and not as a new value.
template <class Policy, class Row, class Settings, FieldName Name>
concept PicksField = std::is_reference_v<decltype(combine<Policy>(field<Name>, std::declval<Row>(), std::declval<Row>(),
                                                                  std::declval<Settings>()))> &&
                     std::is_reference_v<decltype(combine<Policy>(field<head_of<Name>>, std::declval<Row>(),
                                                                  std::declval<Row>(), std::declval<Settings>()))>;

}  // namespace dredge::detail::merging
