#pragma once

#include <dredge/iceberg/detail/common.hpp>
#include <dredge/iceberg/schema.hpp>

#include <string_view>
#include <utility>

namespace dredge::iceberg::detail {

/// The 9 of "decimal(9, 2)" or the 16 of "fixed[16]"; 0 if there is no such number.
inline int precision_of(const Type& type) {
    std::string_view rest = type.name;
    take_while(rest, [](char letter) { return !is_digit(letter); });
    const bool has_one = type.kind == TypeKind::decimal || type.kind == TypeKind::fixed;
    return has_one ? parse_integer<int>(take_while(rest, is_digit)).value_or(0) : 0;
}

/// Every promotion raises it.
inline std::pair<int, int> width_of(const Type& type) {
    return {type.kind == TypeKind::other ? -1 : static_cast<int>(type.kind), precision_of(type)};
}

}  // namespace dredge::iceberg::detail
