#pragma once

#include <dredge/merge/record.hpp>

#include <optional>
#include <tuple>
#include <utility>

// The type that a merge of two different structs has.
namespace dredge::detail::merging {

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

/// Whether the field of `Part` can be stored in `Whole`: it is there, in the same type or its optional.
template <class Whole, class Part, FieldName Name>
concept HoldsField =
    has_field<Whole, Name> && (std::same_as<MemberType<Whole, Name>, MemberType<Part, Name>> ||
                               std::same_as<MemberType<Whole, Name>, std::optional<MemberType<Part, Name>>>);

/// Whether `Whole` holds every field of `Part` that is not among `Spared`.
template <class Whole, class Part, class Spared = Fields<>, class Names = FieldsOf<Part>>
inline constexpr bool holds = false;
template <class Whole, class Part, class Spared, FieldName... Names>
inline constexpr bool holds<Whole, Part, Spared, Fields<Names...>> =
    ((HoldsField<Whole, Part, Names> || (lists<Spared, Field<Names>> && !has_field<Whole, Names>)) && ...);

/// The type of a merge of two types: one of them if it holds the other, else one that holds both.
template <HanaRecord Older, HanaRecord Newer, class Spared = Fields<>>
using Joined = std::conditional_t<holds<Older, Newer, Spared>, Older,
                                  std::conditional_t<holds<Newer, Older>, Newer, United<Older, Newer>>>;

template <class Whole, class Part, class Spared, FieldName Name, FieldName... Rest>
constexpr void require_held(Fields<Name, Rest...> /*names*/) {
    if constexpr (holds<Whole, Part, Spared, Fields<Name>>) {
        require_held<Whole, Part, Spared>(Fields<Rest...>{});
    } else if constexpr (!has_field<Whole, Name>) {
        NoSuchField<Name, Whole>{};
    } else {
        FieldTypeMismatch<Name, MemberType<Part, Name>, MemberType<Whole, Name>>{};
    }
}

/// A compile error for the first field of `Part` that `Whole` does not hold. There must be one.
template <class Whole, class Part, class Spared = Fields<>>
constexpr void require_held() {
    require_held<Whole, Part, Spared>(FieldsOf<Part>{});
}

/// A compile error if one of `Parts` would lose a member by becoming a `Result`.
template <class Result, class... Parts>
constexpr void require_all_described() {
    static_assert(((std::same_as<Result, Parts> || !has_hidden_members<Parts>) && ...),
                  "a member that Hana does not describe would be lost in a record of another type");
}

}  // namespace dredge::detail::merging
