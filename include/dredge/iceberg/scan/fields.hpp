#pragma once

#include <dredge/iceberg/table.hpp>
#include <dredge/table/sql/field.hpp>

#include <cstdint>
#include <vector>

namespace dredge::iceberg {

using sql::Field;
using sql::Shape;

/// One of the table's schemas as a tree, with its defaults, and with the table's name mapping as `aliases`.
/// Throws `not_found` for another id, and `corrupt` for a default or a mapping that cannot be read.
[[nodiscard]] std::vector<Field> fields_of(const Table& table, std::int32_t schema_id);

/// The two columns of row lineage, from format version 3.
[[nodiscard]] inline std::vector<Field> lineage_fields() {
    const auto field = [](const char* name, std::int32_t id) {
        return Field{.name = name, .stored_name = name, .id = id, .type = parse_type("long")};
    };
    return {field("_row_id", 2147483540), field("_last_updated_sequence_number", 2147483539)};
}

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/fields.hpp>
#endif
