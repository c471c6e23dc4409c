#pragma once

#include <dredge/hudi/detail/avro_columns.hpp>
#include <dredge/hudi/detail/log_format.hpp>

#include <arrow/compute/cast.h>
#include <arrow/scalar.h>

#include <string>
#include <vector>

// A delete block is one Avro list of keys with ordering values, in a schema that it does not carry.
namespace dredge::hudi::detail {

using Scalar = std::shared_ptr<arrow::Scalar>;

/// The branches of the union that holds an ordering value.
enum class OrderingBranch {
    null,
    boolean,
    int32,
    int64,
    float32,
    float64,
    bytes,
    string,
    date,
    decimal,
    time,
    timestamp,
    several,  ///< Inside such a list, this number is one more kind of date.
};

inline OrderingBranch read_ordering_branch(avro::Cursor& cursor) {
    const std::int64_t branch = cursor.read_long();
    if (branch < 0 || branch > static_cast<std::int64_t>(OrderingBranch::several)) {
        throw Error(ErrorKind::unsupported, cursor.path(),
                    "a delete has an ordering value of the unknown type " + std::to_string(branch));
    }
    return static_cast<OrderingBranch>(branch);
}

inline Scalar read_ordering_value(avro::Cursor& cursor, OrderingBranch branch) {
    constexpr int decimal_scale = 15;
    switch (branch) {
        case OrderingBranch::null: return nullptr;
        case OrderingBranch::boolean: return arrow::MakeScalar(cursor.read_boolean());
        case OrderingBranch::int32: return arrow::MakeScalar(cursor.read_int());
        case OrderingBranch::int64: return arrow::MakeScalar(cursor.read_long());
        case OrderingBranch::float32: return arrow::MakeScalar(cursor.read_float());
        case OrderingBranch::float64: return arrow::MakeScalar(cursor.read_double());
        case OrderingBranch::bytes: return std::make_shared<arrow::BinaryScalar>(std::string(cursor.read_bytes()));
        case OrderingBranch::string: return std::make_shared<arrow::StringScalar>(std::string(cursor.read_bytes()));
        case OrderingBranch::decimal:
            return std::make_shared<arrow::Decimal128Scalar>(
                read_decimal(cursor.read_bytes(), cursor.path()),
                arrow::decimal128(arrow::Decimal128Type::kMaxPrecision, decimal_scale));
        case OrderingBranch::time:
            return std::make_shared<arrow::Time64Scalar>(cursor.read_long(), arrow::TimeUnit::MICRO);
        case OrderingBranch::timestamp:
            return std::make_shared<arrow::TimestampScalar>(cursor.read_long(), arrow::TimeUnit::MICRO);
        default: return std::make_shared<arrow::Date32Scalar>(cursor.read_int());
    }
}

/// `value` in the type of its ordering column. A value of another type becomes null, which makes the
/// delete unconditional, as it is in Hudi. Writers store dates and times as plain integers too.
inline Scalar as_column_value(const Scalar& value, const ArrowType& type) {
    if (!value || value->type->Equals(type)) {
        return value;
    }
    const arrow::Type::type from = value->type->id();
    const arrow::Type::type to = type->id();
    if (from == arrow::Type::INT32 && (to == arrow::Type::DATE32 || to == arrow::Type::TIME32)) {
        const std::int32_t number = static_cast<const arrow::Int32Scalar&>(*value).value;
        return number == 0 ? nullptr : arrow::MakeScalar(type, number).ValueOr(nullptr);
    }
    if (from == arrow::Type::INT64 && (to == arrow::Type::TIMESTAMP || to == arrow::Type::TIME64)) {
        return arrow::MakeScalar(type, static_cast<const arrow::Int64Scalar&>(*value).value).ValueOr(nullptr);
    }
    if (from != to) {
        return nullptr;
    }
    return unwrap(arrow::compute::Cast(value, type, arrow::compute::CastOptions::Unsafe()), "").scalar();
}

/// One value for each ordering column, or none if the delete has some other number of them.
inline std::vector<Scalar> read_ordering_values(avro::Cursor& cursor, std::size_t columns) {
    std::vector<Scalar> values;
    if (const OrderingBranch branch = read_ordering_branch(cursor); branch != OrderingBranch::several) {
        values.push_back(read_ordering_value(cursor, branch));
    } else if (cursor.read_index(2) == 1) {
        cursor.read_items([&] { values.push_back(read_ordering_value(cursor, read_ordering_branch(cursor))); });
    }
    return values.size() == columns ? values : std::vector<Scalar>(columns);
}

/// What follows the block's version.
inline LogBytes delete_list_of(const LogBlock& block, std::string_view path) {
    LogBytes content = block.content;
    if (const std::uint32_t version = content.int32(); content.is_good() && version != 3) {
        throw Error(ErrorKind::unsupported, path,
                    "delete block version " + std::to_string(version) +
                        (version < 3 ? ", which holds Java objects," : "") +
                        " is not supported; compact the table with Hudi first");
    }
    return content;
}

/// `schema` has the key, then the ordering columns. `key_prefix` is dropped from keys that start with it.
inline Batch read_delete_block(const LogBlock& block, const std::shared_ptr<arrow::Schema>& schema,
                               std::string_view key_prefix, std::string_view path) {
    LogBytes content = delete_list_of(block, path);
    avro::Cursor cursor(content.take(content.int32()), path);
    std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders;
    for (const auto& field : schema->fields()) {
        builders.push_back(unwrap(arrow::MakeBuilder(field->type()), path));
    }
    cursor.read_items([&] {
        cursor.require(cursor.read_index(2) == 1, "a delete has no key");
        std::string_view key = cursor.read_bytes();
        dredge::detail::take_prefix(key, key_prefix);
        check(static_cast<arrow::StringBuilder&>(*builders[0]).Append(key), path, ErrorKind::limit_exceeded);
        if (cursor.read_index(2) == 1) {
            cursor.read_bytes();  // The partition.
        }
        const std::vector<Scalar> values = read_ordering_values(cursor, builders.size() - 1);
        for (std::size_t i = 1; i < builders.size(); ++i) {
            const Scalar value = as_column_value(values[i - 1], schema->fields()[i]->type());
            check(value ? builders[i]->AppendScalar(*value) : builders[i]->AppendNull(), path);
        }
    });
    cursor.require(cursor.remaining() == 0 && content.remaining() == 0, "a delete block is longer than its list");
    arrow::ArrayVector columns;
    columns.reserve(builders.size());
    for (const auto& builder : builders) {
        columns.push_back(unwrap(builder->Finish(), path));
    }
    return arrow::RecordBatch::Make(schema, columns[0]->length(), columns);
}

}  // namespace dredge::hudi::detail
