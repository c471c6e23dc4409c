#pragma once

#include <dredge/codec/deletion_vector.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/fs/any.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::delta::detail {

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
