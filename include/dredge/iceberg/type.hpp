#pragma once

#include <dredge/iceberg/detail/common.hpp>
#include <dredge/table/sql/type.hpp>

// The table formats share their types.
namespace dredge::iceberg {

using sql::parse_type;
using sql::Type;
using sql::TypeKind;

}  // namespace dredge::iceberg
