#pragma once

#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/schema.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// A column that is not a struct.
struct TableColumn {
    std::vector<std::string> path{};  ///< Physical names, which statistics and partition values use.
    std::string type{};               ///< "long" or "decimal(10,2)", say. Empty for an array or a map.
    bool is_partition = false;
};

inline void add_columns(const sql::Field& field, TableColumn column, std::vector<TableColumn>& columns) {
    column.path.push_back(field.stored_name);
    if (field.shape != sql::Shape::record) {
        column.type = field.children.empty() ? field.type.name : "";
        columns.push_back(std::move(column));
        return;
    }
    for (const sql::Field& child : field.children) {
        add_columns(child, {column.path}, columns);
    }
}

inline std::vector<TableColumn> table_columns(std::string_view table, const Metadata& metadata) {
    const TableSchema schema = schema_of(table, metadata);
    std::vector<TableColumn> columns;
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
        add_columns(schema.fields[i], {.is_partition = std::ranges::count(schema.partition_fields, i) != 0}, columns);
    }
    return columns;
}

}  // namespace dredge::delta::detail
