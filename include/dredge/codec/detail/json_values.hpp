#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/codec/detail/column_view.hpp>
#include <dredge/core/time.hpp>

#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/base64.h>
#include <arrow/util/decimal.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <vector>

// Arrow values as JSON text.
namespace dredge::detail::json_values {

/// The length of the well-formed UTF-8 sequence that starts `text` with a byte above 127, or 0.
inline std::size_t utf8_sequence_length(std::string_view text) {
    const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
    if (length < 2 || length > 4 || length > text.size()) {
        return 0;
    }
    std::uint32_t point = static_cast<unsigned char>(text[0]) & (0x7FU >> length);
    for (const char byte : text.substr(1, length - 1)) {
        if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) {
            return 0;
        }
        point = (point << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
    }
    constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
    return point >= least[length - 2] && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF) ? length : 0;
}

/// A byte that is not UTF-8 becomes U+FFFD.
inline void append_string(std::string& out, std::string_view text) {
    constexpr std::string_view digits = "0123456789abcdef";
    out += '"';
    while (true) {
        out += take_while(text, [](char letter) {
            return letter >= ' ' && static_cast<unsigned char>(letter) < 128 && letter != '"' && letter != '\\';
        });
        if (text.empty()) {
            break;
        }
        const auto byte = static_cast<unsigned char>(text[0]);
        const std::size_t length = byte < 128 ? 0 : utf8_sequence_length(text);
        if (byte >= 128) {
            out += length == 0 ? "\\ufffd" : text.substr(0, length);
        } else if (byte >= ' ' || byte == '\n') {
            out += {'\\', byte == '\n' ? 'n' : text[0]};
        } else {
            out += {'\\', 'u', '0', '0', digits[byte >> 4U], digits[byte & 15U]};
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    out += '"';
}

template <class Number>
void append_number(std::string& out, Number number) {
    std::array<char, 32> text{};
    const std::string_view digits(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr);
    if constexpr (std::integral<Number>) {
        out += digits;
    } else if (std::isnan(number)) {
        out += "\"NaN\"";
    } else if (std::isinf(number)) {
        out += number < 0 ? "\"-Infinity\"" : "\"Infinity\"";
    } else {
        out += digits;
        out += digits.find_first_of(".e") == std::string_view::npos ? ".0" : "";  // So that it reads back as a float.
    }
}

inline std::string scalar_text(const ColumnView& column, std::int64_t row) {
    return unwrap(arrow::MakeArray(column.data)->GetScalar(row), "", ErrorKind::unsupported)->ToString();
}

/// Beyond it, std::chrono has no year, and a date or a time is written as its number.
inline constexpr std::int64_t furthest_day = 10'000'000;

inline void append_timestamp(std::string& out, std::int64_t ticks, const arrow::TimestampType& type) {
    const auto decimals = 3 * static_cast<std::size_t>(type.unit());
    const auto per_second = static_cast<std::int64_t>(std::pow(10, decimals));
    const std::int64_t per_day = per_second * 86400;
    const std::int64_t in_day = ((ticks % per_day) + per_day) % per_day;
    const std::int64_t day = (ticks / per_day) - (ticks % per_day < 0 ? 1 : 0);
    if (std::abs(day) > furthest_day) {
        append_number(out, ticks);
        return;
    }
    const std::int64_t second = in_day / per_second;
    out += '"' + format_date(std::chrono::sys_days{std::chrono::days{day}}) + 'T' + zero_padded(second / 3600, 2) +
           ':' + zero_padded(second / 60 % 60, 2) + ':' + zero_padded(second % 60, 2);
    out += decimals == 0 ? "" : '.' + zero_padded(in_day % per_second, decimals);
    out += type.timezone().empty() ? "\"" : "Z\"";
}

inline void append_value(std::string& out, const ColumnView& column, std::int64_t row);

inline void append_object(std::string& out, const arrow::FieldVector& fields, const std::vector<ColumnView>& columns,
                          std::int64_t row) {
    out += '{';
    for (std::size_t i = 0; i < fields.size(); ++i) {
        out += i == 0 ? "" : ",";
        append_string(out, fields[i]->name());
        out += ':';
        append_value(out, columns[i], row);
    }
    out += '}';
}

/// A map with text keys is an object. Any other map is a list of its entries.
inline void append_list(std::string& out, const ColumnView& column, std::int64_t row) {
    const ColumnView& items = column.children[0];
    const bool is_object =
        column.data->type->id() == arrow::Type::MAP && arrow::is_string(items.children[0].data->type->id());
    out += is_object ? '{' : '[';
    for (std::int64_t item = column.offset(row); item < column.offset(row + 1); ++item) {
        out += item == column.offset(row) ? "" : ",";
        if (is_object) {
            append_value(out, items.children[0], items.start + item);
            out += ':';
            append_value(out, items.children[1], items.start + item);
        } else {
            append_value(out, items, item);
        }
    }
    out += is_object ? '}' : ']';
}

inline void append_value(std::string& out, const ColumnView& column, std::int64_t row) {
    using Kind = ColumnView::Kind;
    if (column.is_null(row)) {
        out += "null";
        return;
    }
    const auto type = storage_type(column.data->type);
    const arrow::Type::type id = type->id();
    if (column.kind == Kind::boolean) {
        out += column.boolean(row) ? "true" : "false";
    } else if (arrow::is_signed_integer(id) || id == arrow::Type::DURATION ||
               (id == arrow::Type::DATE32 && std::abs(column.signed_integer(row)) > furthest_day)) {
        append_number(out, column.signed_integer(row));
    } else if (column.kind == Kind::unsigned_integer) {
        append_number(out, column.unsigned_integer(row));
    } else if (id == arrow::Type::DOUBLE) {
        append_number(out, column.floating(row));
    } else if (column.kind == Kind::floating) {
        append_number(out, static_cast<float>(column.floating(row)));
    } else if (arrow::is_string(id)) {
        append_string(out, column.bytes(row));
    } else if (column.kind == Kind::bytes || id == arrow::Type::FIXED_SIZE_BINARY) {
        append_string(out, arrow::util::base64_encode(column.bytes(row)));
    } else if (id == arrow::Type::TIMESTAMP) {
        append_timestamp(out, column.signed_integer(row), static_cast<const arrow::TimestampType&>(*type));
    } else if (column.kind == Kind::structure) {
        append_object(out, type->fields(), column.children, column.start + row);
    } else if (column.kind == Kind::list) {
        append_list(out, column, row);
    } else {
        append_string(out, scalar_text(column, row));
    }
}

inline std::vector<ColumnView> plain_columns(const arrow::RecordBatch& batch) {
    std::vector<ColumnView> columns;
    for (const auto& array : batch.columns()) {
        const auto type = plain_type(array->type());
        const bool is_plain = type->Equals(array->type());
        columns.emplace_back(
            (is_plain ? array : unwrap(arrow::compute::Cast(*array, type), "", ErrorKind::unsupported))->data());
    }
    return columns;
}

inline std::string lines_of(const arrow::RecordBatch& batch) {
    const std::vector<ColumnView> columns = plain_columns(batch);
    std::string text;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
        append_object(text, batch.schema()->fields(), columns, row);
        text += '\n';
    }
    return text;
}

}  // namespace dredge::detail::json_values
