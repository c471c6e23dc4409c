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

template <class Struct, FieldName Name>
inline constexpr bool has_field = lists<FieldsOf<Struct>, Field<Name>>;

template <class Struct, FieldName Name>
inline constexpr std::size_t index_of = position_of(FieldsOf<Struct>::names, Name.view());

template <std::size_t Index, class Struct>
constexpr decltype(auto) member_at(Struct& record) {
    return boost::hana::second(boost::hana::at_c<Index>(boost::hana::accessors<std::remove_const_t<Struct>>()))(record);
}

// These are never defined. Using one puts the field's name in the first line of the compiler's error.
template <FieldName Name, class Struct>
struct NoSuchField;
template <FieldName Name, class Found, class Expected>
struct FieldTypeMismatch;

template <class Struct, FieldName Name>
constexpr void require_field() {
    if constexpr (!has_field<Struct, Name>) {
        NoSuchField<Name, Struct>{};
    }
}

template <FieldName Name, class Struct>
constexpr decltype(auto) member(Struct& record) {
    require_field<std::remove_const_t<Struct>, Name>();
    return member_at<index_of<std::remove_const_t<Struct>, Name>>(record);
}

template <class Struct, FieldName Name>
using MemberType = std::remove_cvref_t<decltype(member<Name>(std::declval<const Struct&>()))>;

struct AnyValue {
    template <class T>
    operator T() const;
};

/// Whether braces reach exactly the described members, in their order. An adapted struct may
/// describe its members in any order, and any struct may have more than it describes.
template <class Struct, class... Members>
concept BuiltByBraces = std::is_aggregate_v<Struct> && requires { typename Struct::hana_accessors_impl; } &&
                        requires(Members... members) { Struct{members...}; } &&
                        !requires(Members... members) { Struct{members..., AnyValue{}}; };

template <class Struct, class ValueOf, FieldName... Names>
constexpr Struct build(const ValueOf& value_of, Fields<Names...> /*names*/) {
    if constexpr (BuiltByBraces<Struct, MemberType<Struct, Names>...>) {
        return Struct{static_cast<MemberType<Struct, Names>>(value_of(field<Names>))...};
    } else {
        Struct record{};
        ((member<Names>(record) = static_cast<MemberType<Struct, Names>>(value_of(field<Names>))), ...);
        return record;
    }
}

/// A struct whose every field is `value_of(field<name>)`.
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
