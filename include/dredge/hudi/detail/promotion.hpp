#pragma once

#include <dredge/codec/detail/column_view.hpp>
#include <dredge/hudi/detail/avro_columns.hpp>

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>

#include <string>

namespace dredge::hudi::detail {

/// Hudi makes a double of a float through its decimal digits, so that 1.1f becomes 1.1. Before release 1.1, which
/// table version 9 needs, it keeps the value of a float in an Avro block instead.
enum class Widening { by_digits, by_value };

/// Brings a column that an older file wrote to the table's present type.
class Promotion {
    using Data = std::shared_ptr<arrow::ArrayData>;

public:
    /// `path` and `column` are for messages.
    Promotion(Widening widening, std::string_view path, std::string_view column)
        : widening_(widening), path_(path), column_(column) {}

    [[nodiscard]] Data operator()(const Data& data, const ArrowType& type) const {
        if (data->type->id() == arrow::Type::NA) {
            return nulls(type, data->length);
        }
        if (!arrow::is_nested(type->id())) {
            return data->type->Equals(type) ? data : promote_values(data, type);
        }
        if (data->type->id() != type->id()) {
            return (*this)(cast(data, same_shape(data->type, *type), false), type);
        }
        if (type->id() == arrow::Type::FIXED_SIZE_LIST && list_size(*data->type) != list_size(*type)) {
            refuse(*data->type, *type);
        }
        return promote_fields(data, type, type->id() == arrow::Type::STRUCT);
    }

private:
    static std::int32_t list_size(const arrow::DataType& type) {
        return static_cast<const arrow::FixedSizeListType&>(type).list_size();
    }

    /// Parquet leaves the names of a map's key and value to the writer, so those go by position.
    [[nodiscard]] Data promote_fields(const Data& data, const ArrowType& type, bool by_name) const {
        Data promoted = data->Copy();
        promoted->type = type;
        promoted->child_data.clear();
        for (int i = 0; i < type->num_fields(); ++i) {
            const arrow::Field& field = *type->field(i);
            const int index =
                by_name ? static_cast<const arrow::StructType&>(*data->type).GetFieldIndex(field.name()) : i;
            if (index < 0) {
                promoted->child_data.push_back(nulls(field.type(), data->offset + data->length));
                continue;
            }
            const auto& child = data->child_data[static_cast<std::size_t>(index)];
            promoted->child_data.push_back(type->id() == arrow::Type::MAP ? promote_fields(child, field.type(), false)
                                                                          : (*this)(child, field.type()));
        }
        return promoted;
    }

    [[nodiscard]] Data nulls(const ArrowType& type, std::int64_t length) const {
        return unwrap(arrow::MakeArrayOfNull(type, length), path_)->data();
    }

    /// A writer that stores its Arrow schema may have used another kind of list.
    [[nodiscard]] ArrowType same_shape(const ArrowType& from, const arrow::DataType& to) const {
        if (to.id() != arrow::Type::LIST || !arrow::is_list(from->id())) {
            refuse(*from, to);
        }
        return arrow::list(from->field(0));
    }

    /// Some releases stored timestamps as plain integers, or milliseconds as microseconds. The numbers are right.
    /// An INT96 has no zone here, and does hold what it says.
    static bool is_mislabelled(const arrow::DataType& stored, const arrow::DataType& wanted) {
        const auto is_instant_in = [](const arrow::DataType& type, arrow::TimeUnit::type unit) {
            const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type);
            return timestamp != nullptr && timestamp->unit() == unit && !timestamp->timezone().empty();
        };
        return (stored.id() == arrow::Type::INT64 && wanted.id() == arrow::Type::TIMESTAMP) ||
               (is_instant_in(stored, arrow::TimeUnit::MICRO) && is_instant_in(wanted, arrow::TimeUnit::MILLI));
    }

    [[nodiscard]] Data promote_values(const Data& data, const ArrowType& type) const {
        const arrow::Type::type from = dredge::detail::plain_type(dredge::detail::storage_type(data->type))->id();
        const arrow::Type::type to = type->id();
        if (is_mislabelled(*data->type, *type)) {
            Data relabelled = data->Copy();
            relabelled->type = type;
            return relabelled;
        }
        if (from == arrow::Type::FLOAT && to == arrow::Type::DOUBLE) {
            return cast(widening_ == Widening::by_digits ? cast(data, arrow::utf8(), false) : data, type, false);
        }
        const bool is_text = arrow::is_base_binary_like(from) || from == arrow::Type::FIXED_SIZE_BINARY;
        const bool is_allowed = from == to || (is_text && arrow::is_base_binary_like(to)) ||
                                (arrow::is_integer(from) && (arrow::is_numeric(to) || to == arrow::Type::STRING)) ||
                                (arrow::is_decimal(from) && arrow::is_decimal(to));
        if (!is_allowed) {
            refuse(*data->type, *type);
        }
        return cast(data, type, arrow::is_floating(to));
    }

    [[nodiscard]] Data cast(const Data& data, const ArrowType& type, bool may_round) const {
        auto result = arrow::compute::Cast(data, type, arrow::compute::CastOptions(!may_round));
        if (!result.ok()) {
            throw Error(ErrorKind::corrupt, path_,
                        "the column " + dredge::detail::in_quotes(column_) +
                            " does not fit the table's schema: " + result.status().message());
        }
        return result->array();
    }

    [[noreturn]] void refuse(const arrow::DataType& from, const arrow::DataType& to) const {
        throw Error(ErrorKind::unsupported, path_,
                    "the column " + dredge::detail::in_quotes(column_) + " holds " + from.ToString() +
                        ", and changing that to the table's " + to.ToString() + " is not supported");
    }

    Widening widening_;
    std::string_view path_;
    std::string_view column_;
};

}  // namespace dredge::hudi::detail
