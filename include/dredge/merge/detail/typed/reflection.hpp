#pragma once

#include <dredge/merge/field.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>

// Reads and builds Hana structs by field name.
namespace dredge::detail::merging {

template <class Key>
struct NameOfKey;
template <char... Letters>
struct NameOfKey<boost::hana::string<Letters...>> {
    static constexpr char letters[] = {Letters..., '\0'};
    static constexpr FieldName<sizeof...(Letters) + 1> name{letters};
};

template <class Accessors>
struct FieldsOfAccessors;
template <class... Keys, class... Getters>
struct FieldsOfAccessors<boost::hana::tuple<boost::hana::pair<Keys, Getters>...>> {
    using type = Fields<NameOfKey<Keys>::name...>;
};

template <class Struct>
using FieldsOf = typename FieldsOfAccessors<decltype(boost::hana::accessors<Struct>())>::type;

template <class T>
concept Described = boost::hana::Struct<T>::value;

template <class Struct, FieldName Name>
inline constexpr bool has_own_field = lists<FieldsOf<Struct>, Field<Name>>;

template <class Struct, FieldName Name>
inline constexpr std::size_t index_of = position_of(FieldsOf<Struct>::names, Name.view());

template <FieldName Name, class Struct>
constexpr decltype(auto) own_member(Struct& record) {
    using Plain = std::remove_const_t<Struct>;
    return boost::hana::second(boost::hana::at_c<index_of<Plain, Name>>(boost::hana::accessors<Plain>()))(record);
}

template <class Struct, FieldName Name>
using OwnMemberType = std::remove_cvref_t<decltype(own_member<Name>(std::declval<const Struct&>()))>;

/// Whether `Struct` has the field, or a nested struct has it under this dotted name.
template <class Struct, FieldName Name>
inline constexpr bool has_field = [] {
    if constexpr (!Described<Struct>) {
        return false;
    } else if constexpr (is_dotted<Name> && has_own_field<Struct, head_of<Name>>) {
        return has_field<NonNull<OwnMemberType<Struct, head_of<Name>>>, tail_of<Name>>;
    } else {
        return has_own_field<Struct, Name>;
    }
}();

// These are never defined. Using one puts the field's name in the first line of the compiler's error.
template <FieldName Name, class Struct>
struct NoSuchField;
template <FieldName Name, class Found, class Expected>
struct FieldTypeMismatch;

template <class Struct, class Names>
inline constexpr bool has_fields = false;
template <class Struct, FieldName... Names>
inline constexpr bool has_fields<Struct, Fields<Names...>> = (has_field<Struct, Names> && ...);

template <class Struct, class Names>
struct FirstMissing;
template <class Struct, FieldName Name, FieldName... Rest>
struct FirstMissing<Struct, Fields<Name, Rest...>>
    : std::conditional_t<has_field<Struct, Name>, FirstMissing<Struct, Fields<Rest...>>,
                         std::type_identity<NoSuchField<Name, Struct>>> {};

/// The error for the first of `Names` that `Struct` lacks. A function that makes one, and does nothing
/// else, gives a single short message.
template <class Struct, class Names>
using MissingField = typename FirstMissing<Struct, Names>::type;

/// A reference to the field; or, through a nested struct that may be null, an optional copy.
template <FieldName Name, class Struct>
constexpr decltype(auto) member(Struct& record) {
    using Plain = std::remove_const_t<Struct>;
    if constexpr (!has_field<Plain, Name>) {
        return NoSuchField<Name, Plain>{};
    } else if constexpr (has_own_field<Plain, Name>) {
        return own_member<Name>(record);
    } else if constexpr (is_optional<OwnMemberType<Plain, head_of<Name>>>) {
        const auto& parent = own_member<head_of<Name>>(record);
        using Value = std::optional<NonNull<decltype(member<tail_of<Name>>(*parent))>>;
        return parent ? Value(member<tail_of<Name>>(*parent)) : Value();
    } else {
        return member<tail_of<Name>>(own_member<head_of<Name>>(record));
    }
}

template <class Struct, FieldName Name>
using MemberType = std::remove_cvref_t<decltype(member<Name>(std::declval<const Struct&>()))>;

/// What a call takes for the field. For a misspelt one that is anything, so that the name is the only error.
struct AnyArgument {
    constexpr AnyArgument(const auto& /*ignored*/) {}
};
template <class Struct, FieldName Name>
struct ArgumentFor : std::type_identity<AnyArgument> {};
template <class Struct, FieldName Name>
    requires has_field<Struct, Name>
struct ArgumentFor<Struct, Name> : std::type_identity<MemberType<Struct, Name>> {};

/// Assigns to a field. Inside a nested struct that is null there is none, and nothing happens; nor
/// does the null that was read from such a struct reach a field that cannot hold it.
template <FieldName Name, class Struct, class Value>
constexpr void set_member(Struct& record, Value&& value) {
    auto& own = own_member<head_of<Name>>(record);
    constexpr bool is_nullable = is_optional<std::remove_cvref_t<decltype(own)>>;
    if constexpr (is_dotted<Name> && is_nullable) {
        if (own) {
            set_member<tail_of<Name>>(*own, std::forward<Value>(value));
        }
    } else if constexpr (is_dotted<Name>) {
        set_member<tail_of<Name>>(own, std::forward<Value>(value));
    } else if constexpr (!is_nullable && is_optional<std::remove_cvref_t<Value>>) {
        if (value) {
            own = *std::forward<Value>(value);
        }
    } else {
        own = std::forward<Value>(value);
    }
}

struct AnyValue {
    template <class T>
    operator T() const;
};

template <class Struct, class... Members>
concept BracesTakeMore = requires { Struct{std::declval<Members>()..., {}}; } ||
                         requires { Struct{std::declval<Members>()..., AnyValue{}}; };

/// Whether braces reach exactly the described members, in their order. An adapted struct may
/// describe its members in any order, and any struct may have more than it describes.
template <class Struct, class Names = FieldsOf<Struct>>
inline constexpr bool is_built_by_braces = false;
template <class Struct, FieldName... Names>
    requires std::is_aggregate_v<Struct> && requires {
        typename Struct::hana_accessors_impl;
        Struct{std::declval<MemberType<Struct, Names>>()...};
    }
inline constexpr bool is_built_by_braces<Struct, Fields<Names...>> =
    !BracesTakeMore<Struct, MemberType<Struct, Names>...>;

/// The most bytes that `Members` and their padding take in `Struct`. An adapted struct may hold them in any order.
template <class Struct, class... Members>
inline constexpr std::size_t described_bytes = [] {
    constexpr bool is_in_order = requires { typename Struct::hana_accessors_impl; };
    const auto aligned = [](std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; };
    std::size_t end = std::is_polymorphic_v<Struct> ? sizeof(void*) : 0;
    ((end = aligned(end, is_in_order ? alignof(Members) : alignof(Struct)) + sizeof(Members)), ...);
    return aligned(end == 0 ? 1 : end, alignof(Struct));
}();

/// Whether `Struct` is seen to be larger than its described members can make it, or to take more of them.
template <class Struct, class Names = FieldsOf<Struct>>
inline constexpr bool has_hidden_members = false;
template <class Struct, FieldName... Names>
inline constexpr bool has_hidden_members<Struct, Fields<Names...>> =
    (std::is_aggregate_v<Struct> && BracesTakeMore<Struct, MemberType<Struct, Names>...>) ||
    sizeof(Struct) > described_bytes<Struct, MemberType<Struct, Names>...>;

template <class Struct, class ValueOf, FieldName... Names>
constexpr Struct build(const ValueOf& value_of, Fields<Names...> /*names*/) {
    if constexpr (is_built_by_braces<Struct>) {
        return Struct{value_of(field<Names>)...};
    } else {
        Struct record{};
        (set_member<Names>(record, value_of(field<Names>)), ...);
        return record;
    }
}

/// A struct whose every field is `value_of(field<name>)`, which has that field's type.
template <class Struct, class ValueOf>
constexpr Struct build(const ValueOf& value_of) {
    return build<Struct>(value_of, FieldsOf<Struct>{});
}

/// `make()` in an optional, without the move that passing it there would cost.
template <class Make>
constexpr auto optional_of(const Make& make) {
    using Result = decltype(make());
    struct Deferred {
        const Make& make;
        constexpr operator Result() const { return make(); }
    };
    return std::optional<Result>(std::in_place, Deferred{make});
}

}  // namespace dredge::detail::merging
