#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <cstdint>

namespace dredge::sql {

/// Holds the digits of a `Decimal`.
__extension__ using Int128 = __int128;

}  // namespace dredge::sql

namespace dredge::sql::detail {

using namespace dredge::detail;

__extension__ using Unsigned128 = unsigned __int128;

/// Rounds towards minus infinity. `divisor` is positive.
template <class Integer>
constexpr Integer floor_divide(Integer value, Integer divisor) {
    return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

}  // namespace dredge::sql::detail
