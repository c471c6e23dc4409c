#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/codec/detail/meaning/common_fields.hpp>

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>

#include <memory>
#include <string_view>

// Brings an input to the common schema: first in name alone, which is free, and then by casts.
namespace dredge::detail {

inline arrow::FieldVector respelt(const arrow::FieldVector& given, const arrow::FieldVector& common, bool by_name,
                                  std::string_view file);

/// `given` with the names and the time zone of `common`, and without an extension that that lacks.
inline std::shared_ptr<arrow::DataType> respelt(const std::shared_ptr<arrow::DataType>& given,
                                                const std::shared_ptr<arrow::DataType>& common, std::string_view file) {
    if (given->id() == arrow::Type::EXTENSION && given->Equals(common)) {
        return given;
    }
    const auto type = storage_type(given);
    const auto target = storage_type(common);
    if (type->id() == arrow::Type::TIMESTAMP && target->id() == arrow::Type::TIMESTAMP) {
        return arrow::timestamp(static_cast<const arrow::TimestampType&>(*type).unit(),
                                static_cast<const arrow::TimestampType&>(*target).timezone());
    }
    if (type->id() == arrow::Type::MAP) {
        const auto& entries = target->field(0);
        const auto pair =
            arrow::struct_(respelt(type->field(0)->type()->fields(), entries->type()->fields(), false, file));
        return with_fields(type, {entries->WithType(pair)});
    }
    return with_fields(type, respelt(type->fields(), target->fields(), type->id() == arrow::Type::STRUCT, file));
}

inline arrow::FieldVector respelt(const arrow::FieldVector& given, const arrow::FieldVector& common, bool by_name,
                                  std::string_view file) {
    const auto matches = match_names(common, by_name ? given : arrow::FieldVector(), file);
    arrow::FieldVector fields;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const std::optional<std::size_t> match = by_name ? matches[i] : i;
        if (!match) {
            throw Error(ErrorKind::invalid_argument, file,
                        "the column " + in_quotes(given[i]->name()) + " has no place in the common schema");
        }
        const auto& target = common.at(*match);
        fields.push_back(given[i]->WithName(target->name())->WithType(respelt(given[i]->type(), target->type(), file)));
    }
    return fields;
}

/// `input`, with each of its columns spelt as in `common`. It refuses a value that `common` would take for another.
inline BatchStream respelt(const BatchStream& input, const arrow::Schema& common) {
    const auto schema = arrow::schema(respelt(input.schema()->fields(), common.fields(), true, input.name()),
                                      input.schema()->metadata());
    const auto next = [input, schema, is_as_given = schema->Equals(*input.schema())] {
        const auto batch = input.next();
        return batch && !is_as_given ? relabelled(*batch, schema) : batch;
    };
    return in_calendar_of(common, {input.name(), schema, next});
}

/// Arrow cannot decode a dictionary of views, which is how Polars gives a category. It can change their type.
inline std::shared_ptr<arrow::DataType> decodable(const std::shared_ptr<arrow::DataType>& type) {
    if (type->id() == arrow::Type::DICTIONARY) {
        const auto& coded = static_cast<const arrow::DictionaryType&>(*type);
        const bool has_views = coded.value_type()->id() == arrow::Type::STRING_VIEW;
        return has_views ? arrow::dictionary(coded.index_type(), arrow::large_utf8()) : type;
    }
    arrow::FieldVector fields;
    for (const auto& field : type->fields()) {
        fields.push_back(field->WithType(decodable(field->type())));
    }
    return fields.empty() ? type : with_fields(type, fields);
}

inline arrow::Result<std::shared_ptr<arrow::Array>> cast_values(const std::shared_ptr<arrow::Array>& array,
                                                                const std::shared_ptr<arrow::DataType>& type) {
    const auto between = decodable(array->type());
    if (between->Equals(array->type())) {
        return arrow::compute::Cast(*array, type);
    }
    ARROW_ASSIGN_OR_RAISE(const auto values, arrow::compute::Cast(*array, between));
    return arrow::compute::Cast(*values, type);
}

/// A respelt column in the type of `field`. `file` is named in errors.
inline std::shared_ptr<arrow::Array> cast_to(const std::shared_ptr<arrow::Array>& array, const arrow::Field& field,
                                             std::string_view file) {
    if (array->type()->Equals(field.type())) {
        return array;
    }
    const auto storage = storage_type(field.type());
    const auto result = array->type_id() == arrow::Type::NA ? arrow::MakeArrayOfNull(storage, array->length())
                                                            : cast_values(array, storage);
    if (!result.ok()) {
        throw Error(ErrorKind::invalid_argument, file,
                    "the column " + in_quotes(field.name()) + " does not fit " + field.type()->ToString() +
                        ", the type that it shares with the other inputs: " + result.status().message());
    }
    return arrow::MakeArray(relabelled((*result)->data(), field.type()));
}

}  // namespace dredge::detail
