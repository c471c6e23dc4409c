#pragma once

#include <dredge/codec/avro.hpp>
#include <dredge/codec/detail/pipeline.hpp>

#include <arrow/builder.h>
#include <arrow/util/decimal.h>

#include <memory>
#include <string>
#include <vector>

// Avro records as Arrow columns. Every field comes out nullable.
namespace dredge::hudi::detail {

using dredge::detail::Batch;
using dredge::detail::check;
using dredge::detail::unwrap;
using ArrowType = std::shared_ptr<arrow::DataType>;

class ArrowTypes {
public:
    /// `path` is for messages.
    explicit ArrowTypes(std::string_view path) : path_(path) {}

    std::shared_ptr<arrow::Field> of(const avro::Field& field) {
        column_ = field.name;
        return arrow::field(field.name, of(*field.type, 0));
    }

private:
    // A named type can be used many times, or inside itself, so a short schema can describe a vast one.
    static constexpr int max_depth = 64;
    static constexpr std::size_t max_types = 100'000;

    ArrowType of(const avro::Type& declared, int depth) {
        if (depth > max_depth || ++types_ > max_types) {
            throw Error(ErrorKind::limit_exceeded, path_,
                        "at the column " + dredge::detail::in_quotes(column_) +
                            ", the schema passes 64 levels or 100,000 fields");
        }
        const avro::Type& type = declared.without_null();
        switch (type.kind) {
            case avro::Kind::record: {
                arrow::FieldVector fields;
                for (const avro::Field& field : type.fields) {
                    fields.push_back(arrow::field(field.name, of(*field.type, depth + 1)));
                }
                return arrow::struct_(fields);
            }
            case avro::Kind::array:
                return type.items->takes_no_bytes ? refuse("an array of nothing")
                                                  : arrow::list(arrow::field("element", of(*type.items, depth + 1)));
            case avro::Kind::map: return arrow::map(arrow::utf8(), of(*type.items, depth + 1));
            case avro::Kind::choice: return refuse("a union of several types");
            default: return of_scalar(type);
        }
    }

    [[nodiscard]] ArrowType of_scalar(const avro::Type& type) const {
        switch (type.kind) {
            case avro::Kind::null: return arrow::null();
            case avro::Kind::boolean: return arrow::boolean();
            case avro::Kind::int32:
                if (type.logical_type == "time-millis") {
                    return arrow::time32(arrow::TimeUnit::MILLI);
                }
                return type.logical_type == "date" ? arrow::date32() : arrow::int32();
            case avro::Kind::int64: return of_long(type.logical_type);
            case avro::Kind::float32: return arrow::float32();
            case avro::Kind::float64: return arrow::float64();
            case avro::Kind::bytes:
            case avro::Kind::fixed:
                if (type.logical_type != "decimal") {
                    return arrow::binary();
                }
                return type.precision >= 1 && type.precision <= arrow::Decimal128Type::kMaxPrecision &&
                               type.scale >= 0 && type.scale <= type.precision
                           ? arrow::decimal128(type.precision, type.scale)
                           : refuse("a decimal that is invalid or has over 38 digits");
            default: return arrow::utf8();
        }
    }

    static ArrowType of_long(std::string_view logical) {
        if (logical == "time-micros") {
            return arrow::time64(arrow::TimeUnit::MICRO);
        }
        const char* zone = dredge::detail::take_prefix(logical, "local-") ? "" : "UTC";
        if (logical == "timestamp-millis" || logical == "timestamp-micros") {
            return arrow::timestamp(logical.ends_with("millis") ? arrow::TimeUnit::MILLI : arrow::TimeUnit::MICRO,
                                    zone);
        }
        return logical == "timestamp-nanos" ? arrow::timestamp(arrow::TimeUnit::NANO, zone) : arrow::int64();
    }

    [[noreturn]] ArrowType refuse(const std::string& what) const {
        throw Error(ErrorKind::unsupported, path_,
                    "the column " + dredge::detail::in_quotes(column_) + " holds " + what + "; leave it out");
    }

    std::string_view path_;
    std::string column_;
    std::size_t types_ = 0;
};

inline arrow::Decimal128 read_decimal(std::string_view bytes, std::string_view path) {
    // A fixed type may be wider than its values need.
    constexpr std::size_t widest = 16;
    while (bytes.size() > widest && bytes[0] == (static_cast<signed char>(bytes[1]) < 0 ? '\xFF' : '\0')) {
        bytes.remove_prefix(1);
    }
    return unwrap(arrow::Decimal128::FromBigEndian(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                   static_cast<std::int32_t>(std::min(bytes.size(), widest + 1))),
                  path);
}

/// Decodes records of one schema into the columns that `wanted` has by name, in the writer's types.
class AvroColumns {
public:
    AvroColumns(const avro::Type& record, const arrow::Schema& wanted, std::string_view path)
        : record_(record), path_(path) {
        if (record.kind != avro::Kind::record) {
            throw Error(ErrorKind::corrupt, path, "a block's schema is not a record");
        }
        ArrowTypes types(path);
        for (const avro::Field& field : record.fields) {
            builders_.emplace_back();
            if (wanted.GetFieldIndex(field.name) >= 0) {
                fields_.push_back(types.of(field));
                builders_.back() = unwrap(arrow::MakeBuilder(fields_.back()->type()), path);
            }
        }
    }

    [[nodiscard]] std::int64_t rows() const { return rows_; }

    void append(std::string_view datum) {
        avro::Cursor cursor(datum, path_);
        for (std::size_t i = 0; i < builders_.size(); ++i) {
            if (builders_[i]) {
                append(cursor, *record_.fields[i].type, *builders_[i]);
            } else {
                cursor.skip(*record_.fields[i].type);
            }
        }
        cursor.require(cursor.remaining() == 0, "a record is longer than its fields");
        ++rows_;
    }

    /// The rows since the last call.
    Batch finish() {
        arrow::ArrayVector columns;
        for (const auto& builder : builders_) {
            if (builder) {
                columns.push_back(unwrap(builder->Finish(), path_));
            }
        }
        return arrow::RecordBatch::Make(arrow::schema(fields_), std::exchange(rows_, 0), std::move(columns));
    }

private:
    template <class Builder, class Value>
    void add(arrow::ArrayBuilder& builder, const Value& value) const {
        check(static_cast<Builder&>(builder).Append(value), path_, ErrorKind::limit_exceeded);
    }

    void append(avro::Cursor& cursor, const avro::Type& declared, arrow::ArrayBuilder& builder) const {
        const avro::Type& type = cursor.read_branch(declared);
        switch (type.kind) {
            case avro::Kind::null: check(builder.AppendNull(), path_); break;
            case avro::Kind::boolean: add<arrow::BooleanBuilder>(builder, cursor.read_boolean()); break;
            case avro::Kind::int32: append_int(cursor.read_int(), type, builder); break;
            case avro::Kind::int64: append_long(cursor.read_long(), type, builder); break;
            case avro::Kind::float32: add<arrow::FloatBuilder>(builder, cursor.read_float()); break;
            case avro::Kind::float64: add<arrow::DoubleBuilder>(builder, cursor.read_double()); break;
            case avro::Kind::string: add<arrow::BinaryBuilder>(builder, cursor.read_bytes()); break;
            case avro::Kind::enumeration:
                add<arrow::BinaryBuilder>(builder, type.symbols[cursor.read_index(type.symbols.size())]);
                break;
            case avro::Kind::bytes:
            case avro::Kind::fixed: {
                const std::string_view bytes =
                    type.kind == avro::Kind::fixed ? cursor.read_fixed(type.size) : cursor.read_bytes();
                if (type.logical_type == "decimal") {
                    add<arrow::Decimal128Builder>(builder, read_decimal(bytes, path_));
                } else {
                    add<arrow::BinaryBuilder>(builder, bytes);
                }
                break;
            }
            default: append_nested(cursor, type, builder);
        }
    }

    void append_int(std::int32_t value, const avro::Type& type, arrow::ArrayBuilder& builder) const {
        switch (type.logical_type.empty() ? arrow::Type::INT32 : builder.type()->id()) {
            case arrow::Type::DATE32: add<arrow::Date32Builder>(builder, value); break;
            case arrow::Type::TIME32: add<arrow::Time32Builder>(builder, value); break;
            default: add<arrow::Int32Builder>(builder, value);
        }
    }

    void append_long(std::int64_t value, const avro::Type& type, arrow::ArrayBuilder& builder) const {
        switch (type.logical_type.empty() ? arrow::Type::INT64 : builder.type()->id()) {
            case arrow::Type::TIMESTAMP: add<arrow::TimestampBuilder>(builder, value); break;
            case arrow::Type::TIME64: add<arrow::Time64Builder>(builder, value); break;
            default: add<arrow::Int64Builder>(builder, value);
        }
    }

    void append_nested(avro::Cursor& cursor, const avro::Type& type, arrow::ArrayBuilder& builder) const {
        if (type.kind == avro::Kind::record) {
            auto& record = static_cast<arrow::StructBuilder&>(builder);
            check(record.Append(), path_);
            for (std::size_t i = 0; i < type.fields.size(); ++i) {
                append(cursor, *type.fields[i].type, *record.field_builder(static_cast<int>(i)));
            }
        } else if (type.kind == avro::Kind::array) {
            auto& list = static_cast<arrow::ListBuilder&>(builder);
            check(list.Append(), path_);
            cursor.read_items([&] { append(cursor, *type.items, *list.value_builder()); });
        } else {
            auto& map = static_cast<arrow::MapBuilder&>(builder);
            check(map.Append(), path_);
            cursor.read_items([&] {
                add<arrow::BinaryBuilder>(*map.key_builder(), cursor.read_bytes());
                append(cursor, *type.items, *map.item_builder());
            });
        }
    }

    const avro::Type& record_;
    std::string_view path_;
    arrow::FieldVector fields_;
    std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;  ///< One for each field; null to skip it.
    std::int64_t rows_ = 0;
};

}  // namespace dredge::hudi::detail
