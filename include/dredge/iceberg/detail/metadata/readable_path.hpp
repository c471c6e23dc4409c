#pragma once

#include <dredge/iceberg/table.hpp>

#include <string>
#include <string_view>

namespace dredge::iceberg::detail {

/// Whether the table's file system serves a resolved path. Metadata never leads Dredge to another store.
inline bool is_in_reach(const Table& table, std::string_view path) {
    const Uri uri = parse_uri(path);
    const Uri root = parse_uri(table.root());
    return same_store(uri, root) || (same_store(uri, parse_uri(table.metadata_file())) && uri.scheme == root.scheme);
}

/// The path of a file that is about to be read.
inline std::string readable_path(const Table& table, std::string_view recorded) {
    std::string path = table.resolve(recorded);
    const Uri uri = parse_uri(path);
    if (same_store(uri, parse_uri(table.root()))) {
        return path;
    }
    if (is_in_reach(table, path)) {
        return spelled(uri);
    }
    throw Error(ErrorKind::refused, recorded,
                "the metadata names this file, which is in another store than the table; Dredge reads only "
                "the store that it was given");
}

/// From the table's folder, or whole if it lies outside.
inline std::string shown_path(const Table& table, std::string_view path) {
    return std::string(is_under(path, table.root()) ? path_from(table.root(), path) : path);
}

}  // namespace dredge::iceberg::detail
