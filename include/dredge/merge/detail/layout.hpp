#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/column_view.hpp>
#include <dredge/merge/arrow_value.hpp>

#include <arrow/compute/cast.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The schema of a merge, and where its keys, ordering fields and delete markers lie in it.
namespace dredge::detail::columnar {

/// A column, or a field of a struct column.
struct ColumnName {
    std::string name;
    std::size_t column = 0;
    std::vector<std::size_t> path{};
};

/// `name` may be like "source.ts". A column whose own name has the dot comes first.
inline std::optional<ColumnName> find_column(const arrow::Schema& schema, std::string_view name) {
    ColumnName found{std::string(name)};
    const bool is_whole = schema.GetFieldIndex(found.name) >= 0;
    const arrow::FieldVector* fields = &schema.fields();
    const arrow::FieldVector none;
    for (const std::string_view part : is_whole ? std::vector{name} : split(name, '.')) {
        const auto field = std::ranges::find_if(*fields, [&](const auto& each) { return each->name() == part; });
        if (field == fields->end()) {
            return std::nullopt;
        }
        found.path.push_back(static_cast<std::size_t>(field - fields->begin()));
        fields = (*field)->type()->id() == arrow::Type::STRUCT ? &(*field)->type()->fields() : &none;
    }
    found.column = found.path.front();
    found.path.erase(found.path.begin());
    return found;
}

/// `role` is like "key column".
inline ColumnName require_column(const arrow::Schema& schema, std::string_view name, std::string_view role,
                                 std::string_view file) {
    if (auto found = find_column(schema, name)) {
        return std::move(*found);
    }
    std::string names;
    for (const auto& field : schema.fields()) {
        names += (names.empty() ? "" : ", ") + field->name();
    }
    throw Error(ErrorKind::invalid_argument, file,
                "there is no " + std::string(role) + " " + in_quotes(name) + "; the columns are " + in_quotes(names));
}

inline std::shared_ptr<arrow::DataType> type_of(const arrow::Schema& schema, const ColumnName& name) {
    auto type = schema.fields()[name.column]->type();
    for (const std::size_t child : name.path) {
        type = type->fields()[child]->type();
    }
    return type;
}

/// `type` with every field of a struct nullable, since another input may lack it.
inline std::shared_ptr<arrow::DataType> loosened(const std::shared_ptr<arrow::DataType>& type) {
    arrow::FieldVector fields = type->fields();
    for (auto& field : fields) {
        field = field->WithType(loosened(field->type()))->WithNullable(true);
    }
    if (type->id() == arrow::Type::MAP) {
        return arrow::map(type->field(0)->type()->field(0)->type(), fields[0]->type()->field(1));
    }
    return with_fields(type, fields);
}

/// `type` with room in each decimal for the integer that `source` has in its place. Arrow's common type
/// is a digit short of what its own cast demands.
inline std::shared_ptr<arrow::DataType> with_room_for(const std::shared_ptr<arrow::DataType>& type,
                                                      const arrow::DataType& source) {
    if (arrow::is_decimal(type->id()) && arrow::is_integer(source.id())) {
        const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
        const std::int32_t digits = arrow::MaxDecimalDigitsForInteger(source.id()).ValueOr(0) + decimal.scale();
        if (digits <= decimal.precision() || digits > arrow::Decimal256Type::kMaxPrecision) {
            return type;
        }
        return digits <= arrow::Decimal128Type::kMaxPrecision ? arrow::decimal128(digits, decimal.scale())
                                                              : arrow::decimal256(digits, decimal.scale());
    }
    arrow::FieldVector fields = type->fields();
    for (auto& field : fields) {
        const auto match = source.id() == arrow::Type::STRUCT
                               ? std::ranges::find(source.fields(), field->name(), &arrow::Field::name)
                               : source.fields().begin();
        if (match != source.fields().end()) {
            field = field->WithType(with_room_for(field->type(), *(*match)->type()));
        }
    }
    return with_fields(type, fields);
}

inline std::shared_ptr<arrow::Field> widened(const std::shared_ptr<arrow::Field>& known,
                                             const std::shared_ptr<arrow::Field>& other, std::string_view file) {
    if (known->type()->Equals(other->type())) {
        return known->WithNullable(known->nullable() || other->nullable());
    }
    auto options = arrow::Field::MergeOptions::Permissive();
    options.promote_decimal_to_float = false;
    auto merged = known->MergeWith(other, options);
    if (!merged.ok()) {
        throw Error(ErrorKind::invalid_argument, file,
                    "the column " + in_quotes(known->name()) + " is " + other->type()->ToString() + " here, but " +
                        known->type()->ToString() + " in an earlier input; cast one of them");
    }
    return (*merged)->WithType(
        loosened(with_room_for(with_room_for((*merged)->type(), *known->type()), *other->type())));
}

/// The columns of all inputs in order of first appearance, each in a type that holds all its values.
inline std::shared_ptr<arrow::Schema> unify_schemas(std::span<const BatchStream> inputs) {
    arrow::FieldVector fields;
    for (const BatchStream& input : inputs) {
        for (const auto& given : input.schema()->fields()) {
            if (input.schema()->GetFieldIndex(given->name()) < 0) {
                throw Error(ErrorKind::invalid_argument, input.name(),
                            "two columns are named " + in_quotes(given->name()));
            }
            const auto field = given->WithType(plain_type(given->type()));
            const auto known = std::ranges::find(fields, field->name(), &arrow::Field::name);
            if (known == fields.end()) {
                fields.push_back(field);
            } else {
                *known = widened(*known, field, input.name());
            }
        }
    }
    for (auto& field : fields) {
        const auto lacks_it = [&](const BatchStream& input) {
            return input.schema()->GetFieldIndex(field->name()) < 0;
        };
        field = field->WithNullable(field->nullable() || std::ranges::any_of(inputs, lacks_it));
    }
    return arrow::schema(fields);
}

/// A row is a delete if the column holds `value` as text, or is true if there is none.
struct MarkerColumn {
    ColumnName column;
    std::string value;
};

struct Layout {
    std::shared_ptr<arrow::Schema> schema;
    std::shared_ptr<arrow::Schema> output;  ///< The first so many columns of `schema`.
    std::vector<ColumnName> columns;        ///< Every column of `schema`.
    std::vector<ColumnName> keys;
    std::vector<ColumnName> reads;  ///< The policy's `Reads`, in their order.
    std::vector<ColumnName> order_by;
    std::vector<MarkerColumn> markers;
    /// Whether a base row that is marked as a delete is left out even if no change meets it.
    bool drops_marked_base_rows = true;
    /// Whether `should_flush` is asked about a base row that no change meets.
    bool filters_base = false;

    [[nodiscard]] bool is_key(const ColumnName& name) const {
        return std::ranges::any_of(
            keys, [&](const ColumnName& key) { return key.column == name.column && key.path == name.path; });
    }
};

}  // namespace dredge::detail::columnar
