#pragma once

#include <dredge/merge/policy.hpp>

#include <compare>
#include <concepts>
#include <string_view>

namespace dredge {
namespace detail::merging {

/// Never defined, so that the compiler's error names the field.
template <class Name, class Found>
struct FieldIsNotANumber;

}  // namespace detail::merging

/// The rules of `PerField`. Each is a policy for the fields that it names.
namespace rule {

/// Adds the values that are not null.
template <FieldName... Names>
struct Sum {
    using Reads = Fields<Names...>;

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
struct Min {
    using Reads = Fields<Names...>;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        const bool keeps_older =
            is_null(newer[name]) || (!is_null(older[name]) && std::is_lt(compare_values(older[name], newer[name])));
        return keeps_older ? older[name] : newer[name];
    }
};

/// The greatest value that is not null.
template <FieldName... Names>
struct Max {
    using Reads = Fields<Names...>;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        return std::is_gt(compare_values(older[name], newer[name])) ? older[name] : newer[name];
    }
};

/// The first value, even if it is null.
template <FieldName... Names>
struct First {
    using Reads = Fields<Names...>;

    static constexpr auto combine(const auto& name, const auto& older, const auto& /*newer*/) { return older[name]; }
};

/// The last value, even if it is null.
template <FieldName... Names>
struct Last {
    using Reads = Fields<Names...>;

    static constexpr auto combine(const auto& name, const auto& /*older*/, const auto& newer) { return newer[name]; }
};

template <FieldName... Names>
struct LastNonNull {
    using Reads = Fields<Names...>;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        return is_null(newer[name]) ? older[name] : newer[name];
    }
};

/// `Sequence` and `Names` come together from the record with the greater `Sequence`, the newer on a
/// tie. A record whose `Sequence` is null leaves them alone.
template <FieldName Sequence, FieldName... Names>
struct SequenceGroup {
    using Reads = Fields<Sequence, Names...>;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        const auto& incoming = newer[field<Sequence>];
        const bool keeps_older = is_null(incoming) || std::is_gt(compare_values(older[field<Sequence>], incoming));
        return keeps_older ? older[name] : newer[name];
    }
};

}  // namespace rule

/// Merges field by field, as Apache Paimon's aggregation and partial-update engines do. A field that
/// no rule names keeps its last value that is not null. A delete clears the record.
template <class... Rules>
struct PerField {
    using Reads = detail::merging::UnionOf<typename Rules::Reads...>;
    static_assert(Reads::names.size() == (Rules::Reads::names.size() + ... + 0), "a field has two rules");
    /// Except with deletes, and up to rounding in floating-point sums.
    static constexpr bool associative = true;

    static constexpr auto combine(const auto& name, const auto& older, const auto& newer) {
        return apply_first_match<Rules..., rule::LastNonNull<>>(name, older, newer);
    }

private:
    template <class Rule, class... Rest, class Name, class Older, class Newer>
    static constexpr auto apply_first_match(const Name& name, const Older& older, const Newer& newer) {
        if constexpr (sizeof...(Rest) == 0 || detail::merging::lists<typename Rule::Reads, Name>) {
            return Rule::combine(name, older, newer);
        } else {
            return apply_first_match<Rest...>(name, older, newer);
        }
    }
};

}  // namespace dredge
