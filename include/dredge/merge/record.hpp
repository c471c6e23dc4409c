#pragma once

#include <dredge/merge/detail/reflection.hpp>

#include <cstdint>
#include <tuple>
#include <utility>

namespace dredge {

/// Any Hana struct. Its type is its schema.
template <class T>
concept HanaRecord = boost::hana::Struct<T>::value;

/// A field of any Hana struct, by name.
template <FieldName Name, class Struct>
    requires HanaRecord<std::remove_const_t<Struct>>
[[nodiscard]] constexpr decltype(auto) get(Struct& record) {
    return detail::merging::member<Name>(record);
}

/// A record of which only some fields are present. An absent field differs from a null one: it
/// leaves the stored value alone.
template <HanaRecord Struct>
struct Partial {
    static_assert(detail::merging::FieldsOf<Struct>::names.size() <= 64, "a Partial has at most 64 fields");

    Struct values{};
    std::uint64_t present = 0;  ///< Bit i stands for the i-th field.

    /// Every field present.
    [[nodiscard]] static constexpr Partial whole(Struct record) {
        return {std::move(record), ~std::uint64_t{0} >> (64 - detail::merging::FieldsOf<Struct>::names.size())};
    }

    template <FieldName Name>
    [[nodiscard]] constexpr bool has() const {
        detail::merging::require_field<Struct, Name>();
        return ((present >> detail::merging::index_of<Struct, Name>)&1U) != 0;
    }

    template <FieldName Name>
    constexpr Partial& set(detail::merging::MemberType<Struct, Name> value) {
        get<Name>(values) = std::move(value);
        present |= std::uint64_t{1} << detail::merging::index_of<Struct, Name>;
        return *this;
    }
};

namespace detail::merging {

template <FieldName Name, std::size_t... Index>
constexpr auto hana_key(std::index_sequence<Index...> /*letters*/) {
    return boost::hana::string_c<Name.letters[Index]...>;
}

template <std::size_t Index>
struct TupleGetter {
    template <class Struct>
    constexpr decltype(auto) operator()(Struct&& record) const {
        return std::get<Index>(std::forward<Struct>(record).members);
    }
};

/// A Hana struct made up at compile time, for a result that has no declared type.
template <class Names, class... Types>
struct MadeStruct;
template <FieldName... Names, class... Types>
struct MadeStruct<Fields<Names...>, Types...> {
    std::tuple<Types...> members;

    struct hana_accessors_impl {  // NOLINT(readability-identifier-naming): Hana looks for this name.
        static constexpr auto apply() {
            return boost::hana::make_tuple(
                boost::hana::make_pair(hana_key<Names>(std::make_index_sequence<Names.view().size()>{}),
                                       TupleGetter<position_of(Fields<Names...>::names, Names.view())>{})...);
        }
    };

    bool operator==(const MadeStruct&) const = default;
};

template <class Reader, FieldName... Names>
auto fields_of_reader(Fields<Names...>) -> MadeStruct<Fields<Names...>, MemberType<Reader, Names>...>;

template <class Older, class Newer, FieldName... Names>
auto names_in_either(Fields<Names...>)
    -> UnionOf<std::conditional_t<has_field<Older, Names> || has_field<Newer, Names>, Fields<Names>, Fields<>>...>;

/// The fields of `Reader` that `Older` or `Newer` has, in the reader's order.
template <class Reader, class Older, class Newer,
          class Names = decltype(names_in_either<Older, Newer>(FieldsOf<Reader>{}))>
using Narrowed = std::conditional_t<Names::names.size() == FieldsOf<Reader>::names.size(), Reader,
                                    decltype(fields_of_reader<Reader>(Names{}))>;

template <class Older, class Newer, FieldName Name,
          class First = std::conditional_t<has_field<Older, Name>, Older, Newer>,
          class Second = std::conditional_t<has_field<Newer, Name>, Newer, Older>>
using EitherMemberType =
    std::conditional_t<is_optional<MemberType<Second, Name>>, MemberType<Second, Name>, MemberType<First, Name>>;

template <class Older, class Newer, FieldName... Names>
auto fields_of_both(Fields<Names...>) -> MadeStruct<Fields<Names...>, EitherMemberType<Older, Newer, Names>...>;

/// Every field of `Older`, then the others of `Newer`.
template <class Older, class Newer>
using United = std::conditional_t<std::same_as<Older, Newer>, Older,
                                  decltype(fields_of_both<Older, Newer>(UnionOf<FieldsOf<Older>, FieldsOf<Newer>>{}))>;

}  // namespace detail::merging
}  // namespace dredge
