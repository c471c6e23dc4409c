#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/lake/detail/common.hpp>

namespace dredge::lake::detail {

using Json = StoredFormat::Json;

}  // namespace dredge::lake::detail
