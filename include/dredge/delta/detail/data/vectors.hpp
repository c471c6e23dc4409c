#pragma once

#include <dredge/codec/row_set.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/fs/any.hpp>

#include <libdeflate.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::delta::detail {

[[noreturn]] inline void throw_bad_vector(std::string_view where, const std::string& cause) {
    throw Error(ErrorKind::corrupt, where, "a deletion vector " + cause);
}

inline std::uint32_t big_endian_word(std::string_view bytes) {
    std::uint32_t word = 0;
    for (const char byte : bytes.substr(0, sizeof word)) {
        word = (word << 8U) | static_cast<unsigned char>(byte);
    }
    return word;
}

/// A magic number and then a portable Roaring bitmap.
inline RowSet parse_vector(std::string_view bytes, std::int64_t cardinality, std::string_view where) {
    if (!take_prefix(bytes, "\xD1\xD3\x39\x64")) {
        throw_bad_vector(where, "is not in the portable format");
    }
    const std::optional<RowSet> rows = RowSet::parse(bytes);
    if (!rows) {
        throw_bad_vector(where, "is not a whole bitmap");
    }
    if (std::cmp_not_equal(rows->size(), cardinality)) {
        throw_bad_vector(where,
                         "marks " + counted(rows->size(), "row") + ", and the log says " + std::to_string(cardinality));
    }
    return *rows;
}

/// In a file, a vector stands between its size and its checksum.
inline std::string_view unframed_vector(std::string_view framed, std::size_t size, std::string_view where) {
    if (framed.size() != size + 8 || big_endian_word(framed) != size) {
        throw_bad_vector(where, "does not have the size that the log gives");
    }
    const std::string_view bytes = framed.substr(4, size);
    if (libdeflate_crc32(0, bytes.data(), bytes.size()) != big_endian_word(framed.substr(4 + size))) {
        throw_bad_vector(where, "does not match its checksum");
    }
    return bytes;
}

inline RowSet read_vector(const AnyFs& fs, const std::string& table, const DataFile& file, std::int64_t stated_bytes) {
    const DeletionVector* vector = file.deletion_vector;
    if (vector == nullptr) {
        return {};
    }
    TablePaths paths(table);
    const std::optional<PlacedPath> stored = paths.of_vector(file);
    const std::string where = whole_path_of(stored.value_or(paths.of_data(file.path)), table);
    if (stated_bytes < 0 || stated_bytes > INT32_MAX || vector->offset.value_or(0) < 0) {
        throw_bad_vector(where, "has an impossible size or offset");
    }
    const auto size = static_cast<std::size_t>(stated_bytes);
    if (!stored) {
        const std::optional<std::string> bytes = z85_decoded(vector->path_or_inline);
        if (!bytes || bytes->size() < size) {
            throw_bad_vector(where, "in the log is not whole");
        }
        return parse_vector(std::string_view(*bytes).substr(0, size), vector->cardinality, where);
    }
    // A file's first byte is its format's version.
    const std::string framed = fs.read(where, {static_cast<std::uint64_t>(vector->offset.value_or(1)), size + 8});
    return parse_vector(unframed_vector(framed, size, where), vector->cardinality, where);
}

}  // namespace dredge::delta::detail
