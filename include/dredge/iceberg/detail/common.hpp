#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <cstdint>

namespace dredge::iceberg {

/// Holds the digits of a `Decimal`.
__extension__ using Int128 = __int128;

}  // namespace dredge::iceberg

namespace dredge::iceberg::detail {

using namespace dredge::detail;

__extension__ using Unsigned128 = unsigned __int128;

/// Rounds towards minus infinity. `divisor` is positive.
template <class Integer>
constexpr Integer floor_divide(Integer value, Integer divisor) {
    return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

/// Sums of figures from metadata, which may be absurd, wrap instead of being undefined.
constexpr std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

}  // namespace dredge::iceberg::detail
