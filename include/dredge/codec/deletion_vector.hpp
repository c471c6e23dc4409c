#pragma once

#include <dredge/codec/row_set.hpp>
#include <dredge/core/detail/big_endian.hpp>
#include <dredge/core/detail/text.hpp>

#include <libdeflate.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// The deletion vectors that Delta and Iceberg share. Reading throws `corrupt`, naming `where`.
namespace dredge {

/// A magic number and then a portable Roaring bitmap, which must mark `cardinality` rows.
[[nodiscard]] inline RowSet parse_vector(std::string_view bytes, std::int64_t cardinality, std::string_view where);

/// In a file, a vector stands between its size and its checksum. `size` is without those 8 bytes.
[[nodiscard]] inline std::string_view unframed_vector(std::string_view framed, std::size_t size,
                                                      std::string_view where);

[[nodiscard]] inline std::string framed_vector(const RowSet& rows);

namespace detail {

inline constexpr std::string_view vector_magic = "\xD1\xD3\x39\x64";

[[noreturn]] inline void throw_bad_vector(std::string_view where, const std::string& cause) {
    throw Error(ErrorKind::corrupt, where, "a deletion vector " + cause);
}

}  // namespace detail

inline RowSet parse_vector(std::string_view bytes, std::int64_t cardinality, std::string_view where) {
    if (!detail::take_prefix(bytes, detail::vector_magic)) {
        detail::throw_bad_vector(where, "is not in the portable format");
    }
    const std::optional<RowSet> rows = RowSet::parse(bytes);
    if (!rows) {
        detail::throw_bad_vector(where, "is not a whole bitmap");
    }
    if (std::cmp_not_equal(rows->size(), cardinality)) {
        detail::throw_bad_vector(where, "marks " + detail::counted(rows->size(), "row") + ", and the table says " +
                                            std::to_string(cardinality));
    }
    return *rows;
}

inline std::string_view unframed_vector(std::string_view framed, std::size_t size, std::string_view where) {
    if (framed.size() != size + 8 || detail::big_endian_word(framed) != size) {
        detail::throw_bad_vector(where, "does not have the size that the table gives");
    }
    const std::string_view bytes = framed.substr(4, size);
    if (libdeflate_crc32(0, bytes.data(), bytes.size()) != detail::big_endian_word(framed.substr(4 + size))) {
        detail::throw_bad_vector(where, "does not match its checksum");
    }
    return bytes;
}

inline std::string framed_vector(const RowSet& rows) {
    const std::string bytes = std::string(detail::vector_magic) + rows.bytes();
    return detail::big_endian_bytes(static_cast<std::uint32_t>(bytes.size())) + bytes +
           detail::big_endian_bytes(libdeflate_crc32(0, bytes.data(), bytes.size()));
}

}  // namespace dredge
