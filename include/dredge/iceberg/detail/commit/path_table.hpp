#pragma once

#include <dredge/iceberg/detail/commit/metadata_file.hpp>

#include <libdeflate.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::iceberg::detail {

/// The ".crc" file that Hadoop's local file system keeps beside a file of at most 512 bytes.
inline std::string hadoop_checksum(std::string_view content) {
    return std::string("crc\0", 4) + big_endian_bytes(512) +
           big_endian_bytes(libdeflate_crc32(0, content.data(), content.size()));
}

inline void write_hint(const AnyFs& fs, std::string_view folder, const std::string& version) {
    try {
        write_file(fs, join_path(folder, hint_name), version);
        const std::string checksum_path = join_path(folder, "." + std::string(hint_name) + ".crc");
        if (fs.stat(checksum_path)) {
            write_file(fs, checksum_path, hadoop_checksum(version));
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the commit stands, and readers look past a stale hint.
    }
}

inline bool has_gone(const AnyFs& fs, std::string_view path) {
    bool is_gone = false;
    attempt([&] { is_gone = !fs.stat(path); });
    return is_gone;
}

/// Publishes `document`, which follows `base`, as the next version of a path table.
inline void commit_next_version(const AnyFs& fs, const Table& base, const Json& document) {
    require_certain(base);
    const auto base_version = path_version(base_name(base.metadata_file()));
    if (!base_version) {
        throw Error(ErrorKind::invalid_argument, base.metadata_file(), "this is not a version of a path table");
    }
    const std::string_view folder = parent_path(base.metadata_file());
    const std::string version = std::to_string(*base_version + 1);
    const std::string stem = join_path(folder, "v" + version);
    const auto conflict = [&] {
        return Error(ErrorKind::conflict, base.root(), "another writer committed version " + version);
    };
    for (const char* ending : {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}) {
        if (fs.stat(stem + ending)) {
            throw conflict();
        }
    }
    // Taking the name that other writers would take is what makes create-if-absent decide a race.
    try {
        write_file(fs, stem + metadata_ending(base), metadata_bytes(base, document), WriteMode::if_absent);
    } catch (const Error& error) {
        throw error.kind() == ErrorKind::already_exists ? conflict() : error;
    }
    // Writers delete old versions, oldest first. If the base is gone, this name may have been used and freed meanwhile,
    // and a hint that led to it would hide every later commit.
    if (has_gone(fs, base.metadata_file())) {
        throw Error(ErrorKind::unknown_outcome, base.root(), "other writers have gone far past version " + version);
    }
    write_hint(fs, folder, version);
}

}  // namespace dredge::iceberg::detail
