#pragma once

#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

#include <string_view>
#include <utility>

namespace dredge::detail::merging {

template <class T>
inline constexpr bool is_partial = false;
template <class Struct>
inline constexpr bool is_partial<Partial<Struct>> = true;

template <class Record>
constexpr const auto& values_of(const Record& record) {
    if constexpr (is_partial<Record>) {
        return record.values;
    } else {
        return record;
    }
}

template <class Record>
using StructOf = std::remove_cvref_t<decltype(values_of(std::declval<Record>()))>;

template <class T>
constexpr bool is_marked(const T& value, std::string_view marker) {
    if (is_null(value)) {
        return false;
    }
    if constexpr (std::same_as<NonNull<T>, bool>) {
        return non_null(value) == (marker != "false");
    } else {
        return std::string_view(non_null(value)) == (marker.empty() ? "true" : marker);
    }
}

/// The accessor through which a rule reads a struct or a `Partial`. What `own` lacks is read from
/// `other`, and what both lack is blank.
template <class Policy, class Reader, class Own, class Other>
class StructRow {
public:
    static constexpr RecordType record_type = RecordType::hana_struct;

    constexpr StructRow(const Own& own, const Other& other) : own_(own), other_(other) {}

    template <FieldName Name>
    [[nodiscard]] constexpr bool has(Field<Name> /*name*/) const {
        if constexpr (is_partial<Own>) {
            return own_.template has<Name>();
        } else {
            return has_field<Own, Name>;
        }
    }

    template <FieldName Name>
    constexpr decltype(auto) operator[](Field<Name> name) const {
        if constexpr (is_partial<Own>) {
            return member<Name>(has(name) ? own_.values : other_.values);
        } else if constexpr (has_field<Own, Name>) {
            return member<Name>(own_);
        } else if constexpr (has_field<Other, Name>) {
            return member<Name>(other_);
        } else {
            return MemberType<Reader, Name>{};
        }
    }

    [[nodiscard]] constexpr bool is_delete() const {
        return has_any_marker(std::make_index_sequence<delete_markers<Policy>.size()>{});
    }

private:
    template <std::size_t... Marker>
    [[nodiscard]] constexpr bool has_any_marker(std::index_sequence<Marker...> /*markers*/) const {
        return (has_marker<Marker>() || ...);
    }

    template <std::size_t Marker>
    [[nodiscard]] constexpr bool has_marker() const {
        constexpr DeleteMarker marker = delete_markers<Policy>[Marker];
        constexpr std::size_t index = position_of(FieldsOf<StructOf<Own>>::names, marker.field);
        if constexpr (index == FieldsOf<StructOf<Own>>::names.size()) {
            return false;
        } else if constexpr (is_partial<Own>) {
            return ((own_.present >> index) & 1U) != 0 && is_marked(member_at<index>(own_.values), marker.value);
        } else {
            return is_marked(member_at<index>(own_), marker.value);
        }
    }

    const Own& own_;
    const Other& other_;
};

template <class Struct, class Names>
inline constexpr bool has_fields = false;
template <class Struct, FieldName... Names>
inline constexpr bool has_fields<Struct, Fields<Names...>> = (has_field<Struct, Names> && ...);

template <class Struct, FieldName... Names>
constexpr void require_fields(Fields<Names...> /*names*/) {
    (require_field<Struct, Names>(), ...);
}

/// The field must be in `Reader`, with the same type as in `Part` or its optional.
template <class Reader, class Part, FieldName Name>
constexpr void require_fit() {
    if constexpr (!has_field<Reader, Name>) {
        NoSuchField<Name, Reader>{};
    } else {
        using Found = MemberType<Part, Name>;
        using Expected = MemberType<Reader, Name>;
        if constexpr (!std::same_as<Found, Expected> && !std::same_as<std::optional<Found>, Expected>) {
            FieldTypeMismatch<Name, Found, Expected>{};
        }
    }
}

template <class Reader, class Part, FieldName... Names>
constexpr void require_fits(Fields<Names...> /*names*/) {
    (require_fit<Reader, Part, Names>(), ...);
}

}  // namespace dredge::detail::merging
