#pragma once

#include <dredge/iceberg/type.hpp>
#include <dredge/table/sql/value.hpp>

// The table formats share their values.
namespace dredge::iceberg {

using sql::Decimal;
using sql::decode_value;
using sql::encode_value;
using sql::format_value;
using sql::Value;

}  // namespace dredge::iceberg
