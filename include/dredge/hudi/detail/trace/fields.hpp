#pragma once

#include <dredge/table/sql/field.hpp>

#include <arrow/type.h>

#include <string>
#include <vector>

namespace dredge::hudi::detail {

inline sql::Field field_of(const arrow::Field& column) {
    const arrow::DataType& type = *column.type();
    sql::Field field{.name = column.name(), .stored_name = column.name()};
    std::string name;
    switch (type.id()) {
        case arrow::Type::BOOL: name = "boolean"; break;
        case arrow::Type::INT32: name = "int"; break;
        case arrow::Type::INT64: name = "long"; break;
        case arrow::Type::FLOAT: name = "float"; break;
        case arrow::Type::DOUBLE: name = "double"; break;
        case arrow::Type::STRING: name = "string"; break;
        case arrow::Type::BINARY: name = "binary"; break;
        case arrow::Type::DATE32: name = "date"; break;
        case arrow::Type::TIMESTAMP:
            name = static_cast<const arrow::TimestampType&>(type).timezone().empty() ? "timestamp" : "timestamptz";
            break;
        case arrow::Type::DECIMAL128:
            field.precision = static_cast<const arrow::DecimalType&>(type).precision();
            name = "decimal(" + std::to_string(field.precision) + ", " +
                   std::to_string(static_cast<const arrow::DecimalType&>(type).scale()) + ")";
            break;
        case arrow::Type::STRUCT:
            field.shape = sql::Shape::record;
            for (const auto& child : type.fields()) {
                field.children.push_back(field_of(*child));
            }
            break;
        default: break;
    }
    field.type = sql::parse_type(name);
    field.precision =
        type.id() == arrow::Type::INT32 || type.id() == arrow::Type::INT64 ? type.bit_width() : field.precision;
    return field;
}

/// As filters know columns. Those that no filter can compare have no type.
inline std::vector<sql::Field> fields_of(const arrow::Schema& schema) {
    std::vector<sql::Field> fields;
    for (const auto& column : schema.fields()) {
        fields.push_back(field_of(*column));
    }
    return fields;
}

}  // namespace dredge::hudi::detail
