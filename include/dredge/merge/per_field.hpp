#pragma once

#include <dredge/merge/detail/typed/rules.hpp>
#include <dredge/merge/policy.hpp>

#include <compare>
#include <concepts>
#include <string_view>

namespace dredge {

/// The rules of `PerField`. Each is a policy for the fields that it names.
namespace rule {

/// Adds the values that are not null.
template <FieldName... Names>
struct Sum {
    using Reads = Fields<Names...>;

    static detail::merging::SumFacts<Sum, Names...> combine(detail::merging::AskFacts /*question*/);

    template <class Name>
    static constexpr auto combine(const Name& name, const auto& older, const auto& newer) {
        using Value = detail::merging::NonNull<decltype(newer[name])>;
        if constexpr (std::convertible_to<Value, std::string_view> || std::same_as<Value, bool>) {
            detail::merging::FieldIsNotANumber<Name, Value>{};
            return newer[name];
        } else {
            return add_values(older[name], newer[name]);
        }
    }
};

/// The least value that is not null.
template <FieldName... Names>
struct Min : detail::merging::Picking<Min<Names...>, Names...> {
    static constexpr bool keeps_older(const auto& name, const auto& older, const auto& newer) {
        return is_null(newer[name]) || (!is_null(older[name]) && std::is_lt(compare_values(older[name], newer[name])));
    }
};

/// The greatest value that is not null.
template <FieldName... Names>
struct Max : detail::merging::Picking<Max<Names...>, Names...> {
    static constexpr bool keeps_older(const auto& name, const auto& older, const auto& newer) {
        return std::is_gt(compare_values(older[name], newer[name]));
    }
};

/// The first value, even if it is null.
template <FieldName... Names>
struct First : detail::merging::Picking<First<Names...>, Names...> {
    static constexpr bool keeps_older(const auto&... /*name_and_rows*/) { return true; }
};

/// The last value, even if it is null.
template <FieldName... Names>
struct Last : detail::merging::Picking<Last<Names...>, Names...> {
    static constexpr bool keeps_older(const auto&... /*name_and_rows*/) { return false; }
};

template <FieldName... Names>
struct LastNonNull : detail::merging::Picking<LastNonNull<Names...>, Names...> {
    static constexpr bool keeps_older(const auto& name, const auto& /*older*/, const auto& newer) {
        return is_null(newer[name]);
    }
};

/// `Sequence` and `Names` come together from the record with the greater `Sequence`, the newer on a
/// tie. A record whose `Sequence` is null leaves them alone.
template <FieldName Sequence, FieldName... Names>
struct SequenceGroup : detail::merging::Picking<SequenceGroup<Sequence, Names...>, Sequence, Names...> {
    static constexpr bool keeps_older(const auto& /*name*/, const auto& older, const auto& newer) {
        const auto& incoming = newer[field<Sequence>];
        return is_null(incoming) || std::is_gt(compare_values(older[field<Sequence>], incoming));
    }
};

}  // namespace rule

/// Merges field by field, as Apache Paimon's aggregation and partial-update engines do. A field that
/// no rule names keeps its last value that is not null. A delete clears the record.
///
/// A nested struct is one field. A rule with a dotted name then sets that part of it.
template <class... Rules>
struct PerField {
    using Reads = detail::merging::UnionOf<typename Rules::Reads...>;
    static_assert(Reads::names.size() == (Rules::Reads::names.size() + ... + 0), "a field has two rules");
    /// Deletes spoil it, as does rounding in a sum. `Merger::can_fold` knows where they cannot.
    static constexpr bool associative = false;

    static detail::merging::PerFieldFacts<PerField, rule::LastNonNull<>, Rules...> combine(
        detail::merging::AskFacts /*question*/);

    template <class Name>
    static constexpr decltype(auto) combine(const Name& name, const auto& older, const auto& newer) {
        return detail::merging::RuleFor<Name, Rules..., rule::LastNonNull<>>::type::combine(name, older, newer);
    }
};

}  // namespace dredge
