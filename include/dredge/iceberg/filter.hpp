#pragma once

#include <dredge/iceberg/value.hpp>
#include <dredge/table/sql/filter.hpp>

// The table formats share their filters.
namespace dredge::iceberg {

using sql::column;
using sql::ColumnTerm;
using sql::Filter;
using sql::Literal;
using sql::parse_filter;

}  // namespace dredge::iceberg
