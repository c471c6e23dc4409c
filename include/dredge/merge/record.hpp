#pragma once

#include <dredge/merge/detail/typed/reflection.hpp>

#include <cstdint>
#include <utility>

namespace dredge {

/// Any Hana struct, or a reference to one. Its type is its schema.
template <class T>
concept HanaRecord = boost::hana::Struct<T>::value;

/// A field of any Hana struct, by name. Through a nested struct that may be null, it is an optional copy.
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

    /// A field of a nested struct is present if that struct is.
    template <FieldName Name>
    [[nodiscard]] constexpr bool has() const {
        using namespace detail::merging;
        if constexpr (!has_field<Struct, Name>) {
            NoSuchField<Name, Struct>{};
        }
        return ((present >> index_of<Struct, head_of<Name>>)&1U) != 0;
    }

    template <FieldName Name>
    constexpr Partial& set([[maybe_unused]] typename detail::merging::ArgumentFor<Struct, Name>::type value) {
        using namespace detail::merging;
        static_assert(!is_dotted<Name>, "a nested struct is present or absent as a whole");
        if constexpr (!has_field<Struct, Name>) {
            NoSuchField<Name, Struct>{};
        } else {
            get<Name>(values) = std::move(value);
            present |= std::uint64_t{1} << index_of<Struct, Name>;
        }
        return *this;
    }
};

}  // namespace dredge
