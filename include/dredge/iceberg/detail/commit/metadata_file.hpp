#pragma once

#include <dredge/codec/detail/compress.hpp>
#include <dredge/core/detail/contain.hpp>
#include <dredge/iceberg/detail/commit/metadata_edit.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>

#include <string>

// For the catalogs whose metadata files Dredge writes itself.
namespace dredge::iceberg::detail {

inline bool gzips_metadata(const Table& table) {
    return properties_of(table).word("write.metadata.compression-codec") == "gzip";
}

inline std::string metadata_ending(const Table& table) {
    return gzips_metadata(table) ? ".gz.metadata.json" : ".metadata.json";
}

inline std::string metadata_bytes(const Table& table, const Json& document) {
    return gzips_metadata(table) ? gzip(document.dump()) : document.dump();
}

/// The document from which `base` was made.
inline JsonDocument reread(const AnyFs& fs, const Table& base) {
    try {
        JsonDocument document = read_metadata_json(fs, base.metadata_file());
        const Metadata now = parse_metadata(document, base.metadata_file());
        if (now.uuid == base.metadata().uuid && now.last_updated == base.metadata().last_updated &&
            now.previous_files == base.metadata().previous_files) {
            return document;
        }
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::not_found) {
            throw;
        }
    }
    throw Error(ErrorKind::conflict, base.metadata_file(), "another writer replaced or removed this file");
}

}  // namespace dredge::iceberg::detail
