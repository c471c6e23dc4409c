#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::avro {

/// Builds Avro's binary encoding, value by value. It knows no schema; a `Writer` checks the result against one.
struct Encoder {
    std::string bytes{};

    /// Also an int, an enum, the branch of a union, and the item count of a block.
    Encoder& add_long(std::int64_t value) {
        auto bits = (static_cast<std::uint64_t>(value) << 1U) ^ static_cast<std::uint64_t>(value >> 63);
        for (; bits >= 0x80; bits >>= 7U) {
            bytes += static_cast<char>(bits | 0x80U);
        }
        bytes += static_cast<char>(bits);
        return *this;
    }
    Encoder& add_fixed(std::string_view value) {
        bytes += value;
        return *this;
    }
    /// Also a string.
    Encoder& add_bytes(std::string_view value) {
        return add_long(static_cast<std::int64_t>(value.size())).add_fixed(value);
    }
    Encoder& add_boolean(bool value) { return add_fixed({value ? "\1" : "\0", 1}); }
    Encoder& add_float(float value) { return add_fixed({std::bit_cast<std::array<char, 4>>(value).data(), 4}); }
    Encoder& add_double(double value) { return add_fixed({std::bit_cast<std::array<char, 8>>(value).data(), 8}); }
};

}  // namespace dredge::avro
