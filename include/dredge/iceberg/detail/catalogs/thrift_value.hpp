#pragma once

#include <dredge/iceberg/metadata.hpp>

#include <thrift/protocol/TProtocol.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

namespace thrift = apache::thrift;
using ThriftType = thrift::protocol::TType;

/// Any Thrift value, without its schema, so that fields which Dredge does not know are sent back as they came.
struct ThriftValue {
    using enum thrift::protocol::TType;

    ThriftType type = T_STOP;  ///< That of a field which is absent.
    std::int16_t id = 0;       ///< As a field.
    std::int64_t number = 0;   ///< A double's bits.
    std::string text{};
    ThriftType key_type = T_STOP;
    ThriftType item_type = T_STOP;
    /// A struct's fields, a list's or a set's items, or a map's keys and values in turn.
    std::vector<ThriftValue> items{};

    static ThriftValue string(std::string_view content) { return {.type = T_STRING, .text = std::string(content)}; }
    static ThriftValue i32(std::int32_t value) { return {.type = T_I32, .number = value}; }
    static ThriftValue i64(std::int64_t value) { return {.type = T_I64, .number = value}; }

    static ThriftValue list(ThriftType of, std::vector<ThriftValue> values) {
        return {.type = T_LIST, .item_type = of, .items = std::move(values)};
    }

    static ThriftValue record(std::vector<std::pair<std::int16_t, ThriftValue>> fields) {
        ThriftValue result{.type = T_STRUCT};
        for (auto& [field_id, value] : fields) {
            result.items.emplace_back(std::move(value)).id = field_id;
        }
        return result;
    }

    static ThriftValue map(const Properties& properties) {
        ThriftValue result{.type = T_MAP, .key_type = T_STRING, .item_type = T_STRING};
        for (const auto& [key, value] : properties) {
            result.items.insert(result.items.end(), {string(key), string(value)});
        }
        return result;
    }

    [[nodiscard]] bool is_absent() const { return type == T_STOP; }

    /// An absent field has no text, no items and no fields of its own.
    [[nodiscard]] const ThriftValue& operator[](std::int16_t field_id) const {
        static const ThriftValue absent;
        const auto found = std::ranges::find(items, field_id, &ThriftValue::id);
        return type != T_STRUCT || found == items.end() ? absent : *found;
    }

    void set(std::int16_t field_id, ThriftValue value) {
        std::erase_if(items, [&](const ThriftValue& field) { return field.id == field_id; });
        items.emplace_back(std::move(value)).id = field_id;
    }

    /// Of a map of strings.
    [[nodiscard]] Properties properties() const {
        Properties result;
        for (std::size_t i = 0; type == T_MAP && i + 1 < items.size(); i += 2) {
            result[items[i].text] = items[i + 1].text;
        }
        return result;
    }
};

// NOLINTBEGIN(misc-no-recursion): a reader bounds the depth.

/// For the binary protocol, in which a bool is a byte, a set is a list, and nothing has an end. Throws Thrift's
/// exceptions.
class ThriftReader {
public:
    explicit ThriftReader(thrift::protocol::TProtocol& input) : input_(&input) {}

    ThriftValue read(ThriftType type) {
        using enum thrift::protocol::TType;
        const thrift::protocol::TInputRecursionTracker depth(*input_);
        if (++values_ > most_values) {
            throw Failure(Failure::SIZE_LIMIT);
        }
        ThriftValue value{.type = type};
        switch (type) {
            case T_BOOL:
            case T_BYTE: value.number = number(&Protocol::readByte); break;
            case T_I16: value.number = number(&Protocol::readI16); break;
            case T_I32: value.number = number(&Protocol::readI32); break;
            case T_I64:
            case T_DOUBLE: value.number = number(&Protocol::readI64); break;
            case T_STRING: input_->readBinary(value.text); break;
            case T_STRUCT: read_fields(value); break;
            case T_MAP:
            case T_SET:
            case T_LIST: read_items(value); break;
            default: throw Failure(Failure::INVALID_DATA);
        }
        return value;
    }

private:
    using Protocol = thrift::protocol::TProtocol;
    using Failure = thrift::protocol::TProtocolException;
    static constexpr std::size_t most_values = 5'000'000;

    template <class Integer>
    std::int64_t number(std::uint32_t (Protocol::*read_one)(Integer&)) {
        Integer result{};
        (input_->*read_one)(result);
        return result;
    }

    /// The library's own functions make an enum of any byte.
    ThriftType next_type() {
        const std::int64_t code = number(&Protocol::readByte);
        if (code < 0 || code > thrift::protocol::T_LIST) {
            throw Failure(Failure::INVALID_DATA);
        }
        return static_cast<ThriftType>(code);
    }

    void read_fields(ThriftValue& record) {
        for (ThriftType type = next_type(); type != thrift::protocol::T_STOP; type = next_type()) {
            const auto id = static_cast<std::int16_t>(number(&Protocol::readI16));
            record.items.emplace_back(read(type)).id = id;
        }
    }

    void read_items(ThriftValue& container) {
        const bool is_map = container.type == thrift::protocol::T_MAP;
        container.key_type = is_map ? next_type() : container.key_type;
        container.item_type = next_type();
        for (auto size = static_cast<std::uint32_t>(number(&Protocol::readI32)); size != 0; --size) {
            if (is_map) {
                container.items.push_back(read(container.key_type));
            }
            container.items.push_back(read(container.item_type));
        }
    }

    Protocol* input_;
    std::size_t values_ = 0;
};

/// For the same protocol.
inline void write_thrift(thrift::protocol::TProtocol& output, const ThriftValue& value) {
    using enum thrift::protocol::TType;
    const auto size = static_cast<std::uint32_t>(value.items.size());
    switch (value.type) {
        case T_BOOL:
        case T_BYTE: output.writeByte(static_cast<std::int8_t>(value.number)); break;
        case T_I16: output.writeI16(static_cast<std::int16_t>(value.number)); break;
        case T_I32: output.writeI32(static_cast<std::int32_t>(value.number)); break;
        case T_I64:
        case T_DOUBLE: output.writeI64(value.number); break;
        case T_STRING: output.writeBinary(value.text); break;
        case T_MAP: output.writeMapBegin(value.key_type, value.item_type, size / 2); break;
        case T_SET:
        case T_LIST: output.writeListBegin(value.item_type, size); break;
        default: break;
    }
    for (const ThriftValue& item : value.items) {
        if (value.type == T_STRUCT) {
            output.writeFieldBegin("", item.type, item.id);
        }
        write_thrift(output, item);
    }
    if (value.type == T_STRUCT) {
        output.writeFieldStop();
    }
}

// NOLINTEND(misc-no-recursion)

}  // namespace dredge::iceberg::detail
