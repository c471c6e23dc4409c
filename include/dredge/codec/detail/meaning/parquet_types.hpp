#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/codec/detail/meaning/type_notes.hpp>

#include <parquet/arrow/schema.h>
#include <parquet/schema.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

// Turns Parquet's types into notes on Arrow fields, and those back into Parquet's types.
namespace dredge::detail {

struct PlainLogicalType {
    std::string_view note;
    std::shared_ptr<const parquet::LogicalType> (*make)();
};

/// Those that have no parameters, and that Arrow reads as mere bytes or text.
inline const std::array plain_logical_types{
    PlainLogicalType{"UUID", parquet::LogicalType::UUID}, PlainLogicalType{"JSON", parquet::LogicalType::JSON},
    PlainLogicalType{"BSON", parquet::LogicalType::BSON}, PlainLogicalType{"ENUM", parquet::LogicalType::Enum},
    PlainLogicalType{"INTERVAL", parquet::LogicalType::Interval}};

inline constexpr std::string_view unknown_type_note = "a logical type that is newer than this Arrow";

inline std::string logical_type_of(const parquet::LogicalType& type) {
    const auto crs_note = [](const std::string& crs) { return crs == "OGC:CRS84" ? "" : crs; };
    if (type.is_geometry()) {
        return "GEOMETRY::" + crs_note(static_cast<const parquet::GeometryLogicalType&>(type).crs());
    }
    if (type.is_geography()) {
        const auto& geography = static_cast<const parquet::GeographyLogicalType&>(type);
        return "GEOGRAPHY:" + std::to_string(static_cast<int>(geography.algorithm())) + ":" + crs_note(geography.crs());
    }
    if (type.is_variant()) {
        return "VARIANT:" + std::to_string(static_cast<const parquet::VariantLogicalType&>(type).spec_version()) + ":";
    }
    for (const PlainLogicalType& plain : plain_logical_types) {
        if (plain.make()->type() == type.type()) {
            return std::string(plain.note);
        }
    }
    return std::string(type.is_valid() ? "" : unknown_type_note);
}

/// The type that `logical_type_of` made this note from, or null.
inline std::shared_ptr<const parquet::LogicalType> logical_type_from(std::string_view note) {
    const auto is_not_colon = [](char letter) { return letter != ':'; };
    const std::string_view name = take_while(note, is_not_colon);
    take_prefix(note, ":");
    const int number = parse_integer<int>(take_while(note, is_not_colon)).value_or(0);
    take_prefix(note, ":");
    if (name == "GEOMETRY") {
        return parquet::LogicalType::Geometry(std::string(note));
    }
    if (name == "GEOGRAPHY") {
        return parquet::LogicalType::Geography(std::string(note),
                                               static_cast<parquet::LogicalType::EdgeInterpolationAlgorithm>(number));
    }
    if (name == "DECIMAL") {  // On bytes that are already as they are to be stored.
        return parquet::LogicalType::Decimal(number, parse_integer<int>(note).value_or(0));
    }
    if (name == "VARIANT") {
        return parquet::LogicalType::Variant(static_cast<std::int8_t>(number));
    }
    const auto* plain = std::ranges::find(plain_logical_types, name, &PlainLogicalType::note);
    return plain == plain_logical_types.end() ? nullptr : plain->make();
}

inline std::string stored_as(const parquet::ColumnDescriptor& column) {
    const parquet::LogicalType& logical = *column.logical_type();
    if (logical.is_time()) {
        return static_cast<const parquet::TimeLogicalType&>(logical).is_adjusted_to_utc() ? "UTC" : "LOCAL";
    }
    const bool is_integer =
        column.physical_type() == parquet::Type::INT32 || column.physical_type() == parquet::Type::INT64;
    const bool has_choice = column.physical_type() == parquet::Type::INT96 || (logical.is_decimal() && is_integer);
    return has_choice ? parquet::TypeToString(column.physical_type()) : "";
}

/// The type in which `column` is to be read, where Arrow's is `type` and its writer's was `written`.
inline std::shared_ptr<arrow::DataType> truer_type(const parquet::ColumnDescriptor& column,
                                                   const std::shared_ptr<arrow::DataType>& type,
                                                   const arrow::DataType* written) {
    if (column.physical_type() == parquet::Type::INT96 && type->id() == arrow::Type::TIMESTAMP) {
        // It is an instant, unless Arrow wrote it from something else.
        const bool is_known = written != nullptr && written->id() == arrow::Type::TIMESTAMP;
        return arrow::timestamp(static_cast<const arrow::TimestampType&>(*type).unit(),
                                is_known ? static_cast<const arrow::TimestampType*>(written)->timezone() : "UTC");
    }
    return column.logical_type()->is_enum() && type->id() == arrow::Type::BINARY ? arrow::utf8() : type;
}

/// The field as Arrow reads it, with notes. `written` is its type in the file's own Arrow schema, or null.
inline std::shared_ptr<arrow::Field> noted_field(const parquet::arrow::SchemaField& read,
                                                 const parquet::SchemaDescriptor& columns,
                                                 const arrow::DataType* written) {
    const auto& type = read.field->type();
    if (read.is_leaf()) {
        const parquet::ColumnDescriptor& column = *columns.Column(read.column_index);
        const auto field =
            with_note(read.field->WithType(truer_type(column, type, written)), stored_as_note, stored_as(column));
        return with_note(field, logical_type_note, logical_type_of(*column.logical_type()));
    }
    const bool is_as_written = written != nullptr && written->fields().size() == read.children.size();
    arrow::FieldVector children;
    std::string logical;
    for (const parquet::arrow::SchemaField& child : read.children) {
        children.push_back(
            noted_field(child, columns, is_as_written ? written->fields()[children.size()]->type().get() : nullptr));
        if (child.is_leaf() && storage_type(type)->id() == arrow::Type::STRUCT) {
            logical = logical_type_of(*columns.Column(child.column_index)->schema_node()->parent()->logical_type());
        }
    }
    return with_note(read.field->WithType(with_fields(type, children)), logical_type_note, logical);
}

/// Gives Arrow's Parquet schema the types that the fields' notes ask for.
class NotedNodes {
    using Node = parquet::schema::NodePtr;
    using Group = parquet::schema::GroupNode;

public:
    /// `path` is named in errors.
    explicit NotedNodes(std::string_view path) : path_(path) {}

    [[nodiscard]] std::shared_ptr<Group> root(const arrow::Schema& schema, const Group& root) const {
        return std::static_pointer_cast<Group>(group(schema.fields(), root, root.logical_type()));
    }

private:
    [[nodiscard]] Node group(const arrow::FieldVector& fields, const Group& node,
                             const std::shared_ptr<const parquet::LogicalType>& logical) const {
        parquet::schema::NodeVector children;
        for (int i = 0; i < node.field_count(); ++i) {
            children.push_back(noted(*fields.at(static_cast<std::size_t>(i)), node.field(i)));
        }
        return Group::Make(node.name(), node.repetition(), children, logical->is_none() ? nullptr : logical,
                           node.field_id());
    }

    [[nodiscard]] Node noted(const arrow::Field& field, const Node& node) const {
        const std::string note = note_of(field, logical_type_note);
        const auto logical = note.empty() ? node->logical_type() : logical_type_from(note);
        if (!logical) {
            throw Error(ErrorKind::unsupported, path_,
                        "the column " + in_quotes(field.name()) + " has " + note + ", which cannot be written");
        }
        if (node->is_primitive()) {
            return leaf(field, static_cast<const parquet::schema::PrimitiveNode&>(*node), logical);
        }
        const auto& outer = static_cast<const Group&>(*node);
        const auto type = storage_type(field.type());
        if (!node->logical_type()->is_list()) {
            return group(type->fields(), outer, logical);
        }
        const auto& repeated = static_cast<const Group&>(*outer.field(0));
        return Group::Make(node->name(), node->repetition(), {group(type->fields(), repeated, repeated.logical_type())},
                           logical, node->field_id());
    }

    /// A note that no longer suits the field's type, as after a widening, is passed over.
    static Node leaf(const arrow::Field& field, const parquet::schema::PrimitiveNode& node,
                     std::shared_ptr<const parquet::LogicalType> logical) {
        const std::string form = note_of(field, stored_as_note);
        parquet::Type::type physical = node.physical_type();
        if (!logical->is_applicable(physical, node.type_length())) {
            logical = node.logical_type();
        }
        if (form == "INT96" && field.type()->id() == arrow::Type::TIMESTAMP) {
            physical = parquet::Type::INT96;
            logical = parquet::LogicalType::None();
        } else if (logical->is_time() && !form.empty()) {
            logical = parquet::LogicalType::Time(form == "UTC",
                                                 static_cast<const parquet::TimeLogicalType&>(*logical).time_unit());
        } else if (logical->is_decimal() && !form.empty()) {
            const auto integer = form == "INT32" ? parquet::Type::INT32 : parquet::Type::INT64;
            physical = logical->is_applicable(integer) ? integer : physical;
        }
        const int length = physical == node.physical_type() ? node.type_length() : -1;
        return parquet::schema::PrimitiveNode::Make(node.name(), node.repetition(), logical, physical, length,
                                                    node.field_id());
    }

    std::string_view path_;
};

}  // namespace dredge::detail
