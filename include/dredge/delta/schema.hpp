#pragma once

#include <dredge/delta/actions.hpp>
#include <dredge/table/sql/field.hpp>

#include <cstddef>
#include <string_view>
#include <vector>

namespace dredge::delta {

/// A table's columns, with column mapping resolved.
struct TableSchema {
    std::vector<sql::Field> fields{};
    std::vector<std::size_t> partition_fields{};  ///< Positions in `fields`, in the order of the partitioning.
    bool matches_ids = false;                     ///< Column mapping goes by id.
};

/// A table that has no schema yet has no fields. A type that Dredge does not know is `TypeKind::other`.
/// Throws `corrupt`, naming `table`.
[[nodiscard]] TableSchema schema_of(std::string_view table, const Metadata& metadata);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/schema.hpp>
#endif
