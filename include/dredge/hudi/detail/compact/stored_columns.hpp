#pragma once

#include <dredge/codec/detail/meaning/type_notes.hpp>
#include <dredge/hudi/detail/columns.hpp>

#include <arrow/array/array_decimal.h>
#include <arrow/compute/cast.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

// Hudi reads a base file through the Parquet types that parquet-avro gives the table's schema, and fails on others.
namespace dredge::hudi::detail {

class StoredColumns {
    using Data = std::shared_ptr<arrow::ArrayData>;
    using Field = std::shared_ptr<arrow::Field>;

public:
    /// `text` is the table's Avro schema, and `held` has the columns as a read gives them, the meta columns too.
    StoredColumns(const std::string& text, const arrow::Schema& held, std::string path) : path_(std::move(path)) {
        const avro::Schema declared(text, path_);
        Json json = record_in(dredge::detail::parse_json_document(text, path_, "the table's schema"));
        if (declared.root().without_null().fields.empty()) {
            throw Error(ErrorKind::corrupt, path_, "the table's schema is not a record with fields");
        }
        Json described = Json::array();
        arrow::FieldVector fields;
        for (const Field& field : held.fields()) {
            const avro::Field* own = declared.root().without_null().field(field->name());
            fields.push_back(own != nullptr ? stored_member(field, *own) : field);
            const auto is_it = [&](const Json& each) { return member(each, "name") == field->name(); };
            described.push_back(
                own != nullptr
                    ? *std::ranges::find_if(json["fields"], is_it)
                    : Json{{"name", field->name()}, {"type", Json::array({"null", "string"})}, {"default", nullptr}});
        }
        json["fields"] = std::move(described);
        avro_text_ = json.dump();
        schema_ = arrow::schema(fields);
    }

    [[nodiscard]] const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }
    /// With the meta columns.
    [[nodiscard]] const std::string& avro_text() const { return avro_text_; }

    /// Whether null cannot stand in for this field of `schema`, where a file lacks it.
    [[nodiscard]] static bool needs_value(const arrow::Field& field) {
        return !field.nullable() || !dredge::detail::note_of(field, default_note).empty();
    }

    [[nodiscard]] Batch convert(const arrow::RecordBatch& batch) const {
        arrow::ArrayDataVector columns = batch.column_data();
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const arrow::Field& field = *schema_->fields()[i];
            if (!field.nullable() && columns[i]->GetNullCount() != 0) {
                throw Error(ErrorKind::corrupt, path_,
                            "the required column " + dredge::detail::in_quotes(field.name()) + " has a null");
            }
            columns[i] = convert(columns[i], field.type());
        }
        return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(columns));
    }

private:
    static constexpr std::string_view default_note = "dredge:has_default";

    /// A schema may wrap its record in a union or an object. Null if it has none.
    static Json record_in(const Json& schema) {
        if (schema.contains("fields") || !schema.is_structured()) {
            return schema.is_object() ? schema : Json();
        }
        const auto found = std::ranges::find_if(schema, [](const Json& part) { return !record_in(part).is_null(); });
        return found == schema.end() ? Json() : record_in(*found);
    }

    [[nodiscard]] Field stored_member(const Field& held, const avro::Field& declared) const {
        return dredge::detail::with_note(stored_field(held, *declared.type), default_note,
                                         declared.has_default ? "yes" : "");
    }

    [[nodiscard]] Field stored_field(const Field& held, const avro::Type& declared) const {
        using dredge::detail::with_note;
        const avro::Type& type = declared.without_null();
        const Field field =
            held->WithNullable(std::ranges::count(declared.branches, avro::Kind::null, &avro::Type::kind) != 0);
        arrow::FieldVector parts = held->type()->fields();
        switch (type.kind) {
            case avro::Kind::null:
                throw Error(ErrorKind::unsupported, path_,
                            "the column " + dredge::detail::in_quotes(held->name()) +
                                " has the type null, which Dredge cannot store");
            case avro::Kind::record:
                for (std::size_t i = 0; i < parts.size(); ++i) {
                    parts[i] = stored_member(parts[i], type.fields[i]);
                }
                return field->WithType(arrow::struct_(parts));
            case avro::Kind::array: return field->WithType(arrow::list(stored_field(parts[0], *type.items)));
            case avro::Kind::map:
                return field->WithType(
                    arrow::map(arrow::utf8(), stored_field(parts[0]->type()->field(1), *type.items)));
            case avro::Kind::enumeration: return with_note(field, dredge::detail::logical_type_note, "ENUM");
            case avro::Kind::bytes:
            case avro::Kind::fixed: return stored_bytes(field, type);
            default:
                return with_note(field, dredge::detail::stored_as_note,
                                 type.logical_type.starts_with("time-") ? "UTC" : "");
        }
    }

    /// Arrow stores a decimal in the fewest fixed bytes. In any other form it is given the bytes.
    static Field stored_bytes(const Field& field, const avro::Type& type) {
        const bool is_fixed = type.kind == avro::Kind::fixed;
        const auto size = static_cast<std::int32_t>(type.size);
        const Field plain = field->WithType(is_fixed ? arrow::fixed_size_binary(size) : arrow::binary());
        if (type.logical_type != "decimal") {
            return plain;
        }
        const std::string note = "DECIMAL:" + std::to_string(type.precision) + ":" + std::to_string(type.scale);
        return is_fixed && size == arrow::DecimalType::DecimalSize(type.precision)
                   ? field
                   : dredge::detail::with_note(plain, dredge::detail::logical_type_note, note);
    }

    [[nodiscard]] Data convert(const Data& data, const ArrowType& type) const {
        if (data->type->id() != type->id()) {
            const Data bytes = arrow::is_decimal(data->type->id()) ? decimal_bytes(data, type->byte_width()) : data;
            return unwrap(arrow::compute::Cast(bytes, type), path_).array();
        }
        Data result = data->Copy();
        result->type = type;
        for (std::size_t i = 0; i < result->child_data.size(); ++i) {
            result->child_data[i] = convert(result->child_data[i], type->fields()[i]->type());
        }
        return result;
    }

    /// Big-endian, in `width` bytes, or in the fewest if that is negative.
    [[nodiscard]] Data decimal_bytes(const Data& data, std::int32_t width) const {
        const arrow::Decimal128Array numbers(data);
        arrow::BinaryBuilder builder;
        for (std::int64_t row = 0; row < numbers.length(); ++row) {
            std::string bytes(numbers.GetView(row));
            std::ranges::reverse(bytes);
            const auto sign_of = [](char byte) { return static_cast<signed char>(byte) < 0 ? '\xFF' : '\0'; };
            while (bytes.size() > 1 && bytes[0] == sign_of(bytes[1])) {
                bytes.erase(0, 1);
            }
            bytes.insert(0, static_cast<std::size_t>(std::max<std::int64_t>(width - std::ssize(bytes), 0)),
                         sign_of(bytes[0]));
            check(numbers.IsNull(row) ? builder.AppendNull() : builder.Append(bytes), path_);
        }
        return unwrap(builder.Finish(), path_)->data();
    }

    std::string path_;
    std::shared_ptr<arrow::Schema> schema_;
    std::string avro_text_;
};

}  // namespace dredge::hudi::detail
