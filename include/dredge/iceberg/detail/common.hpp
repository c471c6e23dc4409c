#pragma once

#include <dredge/table/detail/filter/common.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::iceberg {

using sql::Int128;

}  // namespace dredge::iceberg

namespace dredge::iceberg::detail {

using namespace dredge::detail;
using namespace dredge::sql::detail;

/// The ids of a position delete file's two columns.
inline constexpr std::int32_t file_path_column = 2147483546;
inline constexpr std::int32_t position_column = 2147483545;

/// Leaves letters, digits and the `plain` characters as they are.
inline std::string percent_encode(std::string_view text, std::string_view plain = "-_.~") {
    constexpr std::string_view digits = "0123456789ABCDEF";
    std::string encoded;
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (is_letter(letter) || is_digit(letter) || plain.find(letter) != std::string_view::npos) {
            encoded += letter;
        } else {
            encoded += {'%', digits[byte >> 4U], digits[byte & 0xFU]};
        }
    }
    return encoded;
}

/// Sums of figures from metadata, which may be absurd, wrap instead of being undefined.
constexpr std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) + static_cast<std::uint64_t>(right));
}

/// A name as Iceberg's writers put it in Avro and Parquet files. Avro takes only some characters beyond ASCII.
inline std::string avro_name(std::string_view name, bool is_ascii_only = false) {
    std::string legal = !name.empty() && is_digit(name.front()) ? "_" : "";
    for (const char letter : name) {
        const auto byte = static_cast<unsigned char>(letter);
        if (is_letter(letter) || is_digit(letter) || letter == '_' || (byte >= 0x80 && !is_ascii_only)) {
            legal += letter;
        } else {
            legal += "_x" + percent_encode({&letter, 1}, "").substr(byte < 0x10 ? 2 : 1);
        }
    }
    return legal;
}

}  // namespace dredge::iceberg::detail
