#pragma once

#include <dredge/iceberg/table.hpp>

#include <string>
#include <string_view>

namespace dredge::iceberg::detail {

/// The path of a file that is about to be read. Metadata never leads Dredge to another store.
inline std::string readable_path(const Table& table, std::string_view recorded) {
    std::string path = table.resolve(recorded);
    const Uri uri = parse_uri(path);
    if (same_store(uri, parse_uri(table.root()))) {
        return path;
    }
    if (same_store(uri, parse_uri(table.metadata_file())) && uri.scheme == parse_uri(table.root()).scheme) {
        return spelled(uri);
    }
    throw Error(ErrorKind::refused, recorded,
                "the metadata names this file, which is in another store than the table; Dredge reads only "
                "the store that it was given");
}

}  // namespace dredge::iceberg::detail
