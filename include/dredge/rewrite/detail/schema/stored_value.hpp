#pragma once

#include <dredge/rewrite/detail/pages/slots.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

// Between a value and its bytes in a leaf of a `Layout`.
namespace dredge::rewrite::detail {

inline void add_integer(Values& values, const LeafForm& form, Int128 number) {
    if (form.type == parquet::Type::INT64) {
        values.add(bytes_in(static_cast<std::int64_t>(number)));
    } else if (form.type == parquet::Type::INT32) {
        values.add(bytes_in(static_cast<std::int32_t>(number)));
    } else {
        std::string big_endian(bytes_in(number).substr(0, form.width));
        std::ranges::reverse(big_endian);
        values.add(big_endian);
    }
}

/// `value` is not null, and is of the leaf's type.
inline void add_value(Values& values, const LeafForm& form, const sql::Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        if (form.width != Values::varying && text->size() != form.width) {
            throw_damaged("the table gives a column of fixed length a value of another");
        }
        values.add(*text);
    } else if (const auto* real = std::get_if<double>(&value)) {
        values.add(form.type == parquet::Type::FLOAT ? bytes_in(static_cast<float>(*real)) : bytes_in(*real));
    } else if (const auto* decimal = std::get_if<sql::Decimal>(&value)) {
        add_integer(values, form, decimal->unscaled);
    } else {
        add_integer(values, form, std::get<std::int64_t>(value));
    }
}

inline sql::Value value_of(std::string_view stored, const LeafForm& form, const sql::Type& type) {
    if (type.kind == sql::TypeKind::decimal && form.type != parquet::Type::FIXED_LEN_BYTE_ARRAY) {
        return sql::Decimal{form.width == 4 ? load<std::int32_t>(stored.data()) : load<std::int64_t>(stored.data())};
    }
    return sql::decode_value(type, stored).value_or(sql::Value{});
}

}  // namespace dredge::rewrite::detail
