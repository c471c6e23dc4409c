#pragma once

#include <dredge/delta/detail/actions/checkpoint_leaves.hpp>
#include <dredge/delta/detail/checkpoint/leaf_values.hpp>

#include <parquet/column_writer.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <span>
#include <vector>

namespace dredge::delta::detail {

inline constexpr int decimal_bytes = 16;

inline parquet::schema::NodePtr value_node(const Leaf& leaf, const std::string& name) {
    const auto repetition =
        leaf.shape == LeafShape::map_key ? parquet::Repetition::REQUIRED : parquet::Repetition::OPTIONAL;
    const int length = leaf.type == parquet::Type::FIXED_LEN_BYTE_ARRAY ? decimal_bytes : -1;
    return parquet::schema::PrimitiveNode::Make(name, repetition, leaf.annotation, leaf.type, length);
}

/// The fields at `depth` of a Parquet schema whose columns are `leaves`, in that order.
inline parquet::schema::NodeVector schema_fields(std::span<const Leaf* const> leaves, std::size_t depth) {
    using parquet::Repetition;
    using parquet::schema::GroupNode;
    parquet::schema::NodeVector fields;
    while (!leaves.empty()) {
        const Leaf& first = *leaves.front();
        const std::string& name = first.path[depth];
        const auto end = std::ranges::find_if(leaves, [&](const Leaf* leaf) { return leaf->path[depth] != name; });
        const std::span<const Leaf* const> own(leaves.begin(), end);
        if (depth + 1 < first.path.size()) {
            fields.push_back(GroupNode::Make(name, Repetition::OPTIONAL, schema_fields(own, depth + 1)));
        } else if (first.shape == LeafShape::single) {
            fields.push_back(value_node(first, name));
        } else if (first.shape == LeafShape::list_item) {
            const auto items = GroupNode::Make("list", Repetition::REPEATED, {value_node(first, "element")});
            fields.push_back(GroupNode::Make(name, Repetition::OPTIONAL, {items}, parquet::LogicalType::List()));
        } else {
            const auto pairs = GroupNode::Make("key_value", Repetition::REPEATED,
                                               {value_node(first, "key"), value_node(*own.back(), "value")});
            fields.push_back(GroupNode::Make(name, Repetition::OPTIONAL, {pairs}, parquet::LogicalType::Map()));
        }
        leaves = leaves.subspan(own.size());
    }
    return fields;
}

template <class Type, class Source, class Convert>
void write_converted(parquet::ColumnWriter& writer, const LeafValues& values, const std::vector<Source>& source,
                     Convert convert) {
    const auto converted = std::make_unique<typename Type::c_type[]>(source.size() + 1);
    std::ranges::transform(source, converted.get(), convert);
    static_cast<parquet::TypedColumnWriter<Type>&>(writer).WriteBatch(
        static_cast<std::int64_t>(values.definition.size()), values.definition.data(), values.repetition.data(),
        converted.get());
}

inline void write_leaf(parquet::ColumnWriter& writer, const LeafValues& values) {
    const auto bytes_of = [](std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); };
    const auto as_double = [](std::int64_t bits) { return std::bit_cast<double>(bits); };
    switch (writer.type()) {
        case parquet::Type::BYTE_ARRAY:
            write_converted<parquet::ByteArrayType>(writer, values, values.texts,
                                                    [](std::string_view text) { return parquet::ByteArray(text); });
            break;
        case parquet::Type::FIXED_LEN_BYTE_ARRAY:
            write_converted<parquet::FLBAType>(writer, values, values.texts,
                                               [&](std::string_view text) { return parquet::FLBA(bytes_of(text)); });
            break;
        case parquet::Type::BOOLEAN:
            write_converted<parquet::BooleanType>(writer, values, values.numbers,
                                                  [](std::int64_t number) { return number != 0; });
            break;
        case parquet::Type::INT32:
            write_converted<parquet::Int32Type>(writer, values, values.numbers,
                                                [](std::int64_t number) { return static_cast<std::int32_t>(number); });
            break;
        case parquet::Type::FLOAT:
            write_converted<parquet::FloatType>(writer, values, values.numbers,
                                                [&](std::int64_t bits) { return static_cast<float>(as_double(bits)); });
            break;
        case parquet::Type::DOUBLE:
            write_converted<parquet::DoubleType>(writer, values, values.numbers, as_double);
            break;
        default: write_converted<parquet::Int64Type>(writer, values, values.numbers, std::identity{}); break;
    }
}

inline void write_nulls(parquet::ColumnWriter& writer, std::size_t rows) {
    LeafValues nulls;
    nulls.definition.resize(rows);
    nulls.repetition.resize(rows);
    write_leaf(writer, nulls);
}

}  // namespace dredge::delta::detail
