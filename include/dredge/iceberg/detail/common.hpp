#pragma once

#include <dredge/table/detail/filter/common.hpp>

#include <cstdint>

namespace dredge::iceberg {

using sql::Int128;

}  // namespace dredge::iceberg

namespace dredge::iceberg::detail {

using namespace dredge::detail;
using namespace dredge::sql::detail;

/// Sums of figures from metadata, which may be absurd, wrap instead of being undefined.
constexpr std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

}  // namespace dredge::iceberg::detail
