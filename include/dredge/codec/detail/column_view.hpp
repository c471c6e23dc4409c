#pragma once

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// `type` with `fields` in place of its own, if it is a struct, a list or a map.
inline std::shared_ptr<arrow::DataType> with_fields(const std::shared_ptr<arrow::DataType>& type,
                                                    const arrow::FieldVector& fields) {
    switch (type->id()) {
        case arrow::Type::STRUCT: return arrow::struct_(fields);
        case arrow::Type::LIST: return arrow::list(fields[0]);
        case arrow::Type::LARGE_LIST: return arrow::large_list(fields[0]);
        case arrow::Type::FIXED_SIZE_LIST:
            return arrow::fixed_size_list(fields[0], static_cast<const arrow::FixedSizeListType&>(*type).list_size());
        case arrow::Type::MAP:
            return std::make_shared<arrow::MapType>(fields[0], static_cast<const arrow::MapType&>(*type).keys_sorted());
        default: return type;
    }
}

/// `type` with `change` applied to the type of each of its fields, if it is nested.
template <class Change>
std::shared_ptr<arrow::DataType> with_field_types(const std::shared_ptr<arrow::DataType>& type, Change change) {
    arrow::FieldVector fields = type->fields();
    for (auto& field : fields) {
        field = field->WithType(change(field->type()));
    }
    return with_fields(type, fields);
}

/// `type` with dictionaries and views replaced by the plain types that they encode.
inline std::shared_ptr<arrow::DataType> plain_type(const std::shared_ptr<arrow::DataType>& type) {
    switch (type->id()) {
        case arrow::Type::DICTIONARY: return plain_type(static_cast<const arrow::DictionaryType&>(*type).value_type());
        case arrow::Type::STRING_VIEW: return arrow::utf8();
        case arrow::Type::BINARY_VIEW: return arrow::binary();
        default: return with_field_types(type, plain_type);
    }
}

inline std::shared_ptr<arrow::DataType> storage_type(const std::shared_ptr<arrow::DataType>& type) {
    return type->id() == arrow::Type::EXTENSION ? static_cast<const arrow::ExtensionType&>(*type).storage_type() : type;
}

/// The plain type of the values, whatever encodes or labels them.
inline std::shared_ptr<arrow::DataType> bare_type(const std::shared_ptr<arrow::DataType>& type) {
    return plain_type(storage_type(type));
}

/// An Arrow array of a plain type, flattened so that reading a value costs a switch and a load.
/// The default is a column of nulls of any length.
struct ColumnView {
    enum class Kind : std::uint8_t {
        null,
        boolean,
        signed_integer,  ///< Dates, times and durations too.
        unsigned_integer,
        floating,
        decimal,
        fixed_bytes,
        bytes,
        structure,
        list,  ///< A map too.
        other,
    };

    Kind kind = Kind::null;
    std::int32_t width = 0;  ///< Of a value in bytes, of an offset if there are any, or of a fixed-size list.
    std::int32_t scale = 0;
    const std::uint8_t* validity = nullptr;  ///< Null if no value is.
    const std::uint8_t* values = nullptr;
    const std::uint8_t* offsets = nullptr;
    std::int64_t start = 0;
    std::vector<ColumnView> children;
    std::shared_ptr<arrow::ArrayData> data;

    ColumnView() = default;

    explicit ColumnView(std::shared_ptr<arrow::ArrayData> array) : start(array->offset), data(std::move(array)) {
        const auto buffer = [&](std::size_t i) {
            return i < data->buffers.size() && data->buffers[i] ? data->buffers[i]->data() : nullptr;
        };
        describe(*storage_type(data->type));
        validity = data->GetNullCount() > 0 ? buffer(0) : nullptr;
        offsets = kind == Kind::bytes || kind == Kind::list ? buffer(1) : nullptr;
        values = buffer(kind == Kind::bytes ? 2 : 1);
        for (const auto& child : data->child_data) {
            children.emplace_back(child);
        }
    }

    /// Sets the kind, width and scale.
    void describe(const arrow::DataType& type) {
        const arrow::Type::type id = type.id();
        width = std::max(0, type.byte_width());
        if (id == arrow::Type::NA || id == arrow::Type::BOOL) {
            kind = id == arrow::Type::NA ? Kind::null : Kind::boolean;
        } else if (arrow::is_signed_integer(id) || arrow::is_temporal(id) || id == arrow::Type::DURATION) {
            kind = Kind::signed_integer;
        } else if (arrow::is_unsigned_integer(id) || arrow::is_floating(id)) {
            kind = arrow::is_floating(id) ? Kind::floating : Kind::unsigned_integer;
        } else if (arrow::is_decimal(id)) {
            kind = Kind::decimal;
            scale = static_cast<const arrow::DecimalType&>(type).scale();
        } else if (id == arrow::Type::FIXED_SIZE_BINARY || arrow::is_interval(id)) {
            kind = Kind::fixed_bytes;
        } else if (arrow::is_base_binary_like(id) || arrow::is_var_length_list(id)) {
            kind = arrow::is_base_binary_like(id) ? Kind::bytes : Kind::list;
            width = arrow::offset_bit_width(id) / 8;
        } else if (id == arrow::Type::FIXED_SIZE_LIST) {
            kind = Kind::list;
            width = static_cast<const arrow::FixedSizeListType&>(type).list_size();
        } else {
            kind = id == arrow::Type::STRUCT ? Kind::structure : Kind::other;
        }
    }

    [[nodiscard]] bool is_fixed_width() const { return kind >= Kind::signed_integer && kind <= Kind::fixed_bytes; }

    [[nodiscard]] bool is_null(std::int64_t row) const {
        return validity != nullptr ? !arrow::bit_util::GetBit(validity, static_cast<std::uint64_t>(start + row))
                                   : kind == Kind::null;
    }

    [[nodiscard]] const std::uint8_t* address(std::int64_t row) const { return values + ((start + row) * width); }
    [[nodiscard]] bool boolean(std::int64_t row) const {
        return arrow::bit_util::GetBit(values, static_cast<std::uint64_t>(start + row));
    }

    [[nodiscard, gnu::always_inline]] std::int64_t signed_integer(std::int64_t row) const {
        switch (width) {
            case 8: return load<std::int64_t>(values, row);
            case 4: return load<std::int32_t>(values, row);
            case 2: return load<std::int16_t>(values, row);
            default: return load<std::int8_t>(values, row);
        }
    }

    [[nodiscard]] std::uint64_t unsigned_integer(std::int64_t row) const {
        return static_cast<std::uint64_t>(signed_integer(row)) & (~std::uint64_t{0} >> (64 - (8 * width)));
    }

    [[nodiscard]] double floating(std::int64_t row) const {
        switch (width) {
            case 8: return load<double>(values, row);
            case 4: return load<float>(values, row);
            default: return arrow::util::Float16::FromBits(load<std::uint16_t>(values, row)).ToDouble();
        }
    }

    /// Where a row's bytes start in `values`, or its items in the child. It ends where the next starts.
    [[nodiscard, gnu::always_inline]] std::int64_t offset(std::int64_t row) const {
        if (offsets == nullptr) {
            return (start + row) * width;
        }
        return width == 4 ? load<std::int32_t>(offsets, row) : load<std::int64_t>(offsets, row);
    }

    /// The stored bytes of a value that is neither nested nor a boolean.
    [[nodiscard, gnu::always_inline]] std::string_view bytes(std::int64_t row) const {
        const std::int64_t first = offset(row);
        return {reinterpret_cast<const char*>(values) + first, static_cast<std::size_t>(offset(row + 1) - first)};
    }

    /// Starts loading the first thing that reading this row will need. GCC drops a call to a
    /// function that only prefetches, so every such function is inlined by force.
    [[gnu::always_inline]] void prefetch(std::int64_t row) const {
        if (offsets != nullptr || is_fixed_width()) {
            __builtin_prefetch((offsets != nullptr ? offsets : values) + ((start + row) * width));
        }
    }

private:
    template <class T>
    [[nodiscard]] T load(const std::uint8_t* buffer, std::int64_t row) const {
        T value;
        std::memcpy(&value, buffer + (static_cast<std::size_t>(start + row) * sizeof(T)), sizeof(T));
        return value;
    }
};

}  // namespace dredge::detail
