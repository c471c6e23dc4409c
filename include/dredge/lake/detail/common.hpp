#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/fs/detail/uri.hpp>

namespace dredge::lake::detail {

using namespace dredge::detail;

}  // namespace dredge::lake::detail
