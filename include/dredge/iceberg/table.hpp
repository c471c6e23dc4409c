#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/iceberg/detail/metadata/discovery.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/metadata/path_map.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::iceberg {

/// One state of a table, and where its files lie. It is a plain value, and never changes.
class Table {
public:
    /// `root` and `metadata_file` are paths on the table's file system. A `doubt` says why this may
    /// not be the table's current state, and what to do about it.
    Table(Metadata metadata, std::string root, std::string metadata_file, std::string doubt = {},
          std::vector<std::string> hint_trail = {})
        : metadata_(std::move(metadata)),
          root_(std::move(root)),
          metadata_file_(std::move(metadata_file)),
          doubt_(std::move(doubt)),
          hint_trail_(std::move(hint_trail)),
          paths_(root_, metadata_) {}

    [[nodiscard]] const Metadata& metadata() const { return metadata_; }
    [[nodiscard]] const std::string& root() const { return root_; }
    [[nodiscard]] const std::string& metadata_file() const { return metadata_file_; }

    /// Nothing proves that this is the current state. It may be read, but never cleaned.
    [[nodiscard]] bool is_guess() const { return !doubt_.empty(); }
    [[nodiscard]] const std::string& doubt() const { return doubt_; }

    /// The metadata files that lead from a lagging version hint to this one. A gap among them would
    /// show readers an old state, and let writers fork the table.
    [[nodiscard]] const std::vector<std::string>& hint_trail() const { return hint_trail_; }

    /// The table was copied or moved: its metadata records another location than `root`.
    [[nodiscard]] bool is_moved() const { return paths_.is_moved(); }

    /// Where a file that the metadata names is now.
    [[nodiscard]] std::string resolve(std::string_view recorded_path) const { return paths_.resolve(recorded_path); }

    /// What a user should be told about a guess or a move, as whole sentences.
    [[nodiscard]] std::vector<std::string> notices() const {
        std::vector<std::string> result;
        if (is_guess()) {
            result.push_back("Taking " + std::string(detail::base_name(metadata_file_)) +
                             " as the current metadata is a guess: " + doubt_ + ".");
        }
        if (is_moved()) {
            result.push_back("The table was copied or moved from " + metadata_.location +
                             "; its files are read where it now lies.");
        }
        return result;
    }

private:
    Metadata metadata_;
    std::string root_;
    std::string metadata_file_;
    std::string doubt_;
    std::vector<std::string> hint_trail_;
    detail::PathMap paths_;
};

/// Reads the JSON of a metadata file. Throws `corrupt`, or `unsupported` past format version 3.
/// `path` is for messages.
[[nodiscard]] inline Metadata parse_metadata(std::string_view json, std::string_view path = {}) {
    return detail::parse_metadata(detail::parse_json_document(json, path, "the table metadata"), path);
}

namespace detail {

template <FileSystem Fs>
Metadata read_metadata(const Fs& fs, std::string_view path) {
    return parse_metadata(read_metadata_json(fs, path), path);
}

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

template <FileSystem Fs>
Table open_metadata_file(const Fs& fs, std::string_view path) {
    Metadata metadata = read_metadata(fs, path);
    const std::string_view folder = parent_path(path);
    const Uri location = parse_uri(metadata.location);
    std::string root(folder);
    if (base_name(folder) == iceberg_mark) {
        root = parent_path(folder);
    } else if (same_store(location, parse_uri(path))) {
        root = spelled(location);
    }
    return {std::move(metadata), std::move(root), std::string(path),
            "a file that was named need not be the newest; name the table's folder, or NAMESPACE.TABLE with "
            "option `catalog`"};
}

template <FileSystem Fs>
Table open_folder(const Fs& fs, std::string_view root) {
    const std::string folder = join_path(root, iceberg_mark);
    Candidates candidates = current_candidates(list_metadata_names(fs, folder));
    if (candidates.names.empty()) {
        throw Error(ErrorKind::not_found, root, "this is not an Iceberg table: it has no metadata/*.metadata.json");
    }
    for (std::string& name : candidates.hint_trail) {
        name = join_path(folder, name);
    }
    std::optional<Table> newest;
    for (const std::string& name : candidates.names) {
        std::string path = join_path(folder, name);
        Metadata metadata = read_metadata(fs, path);
        if (!newest || metadata.last_updated >= newest->metadata().last_updated) {
            newest.emplace(std::move(metadata), std::string(root), std::move(path), candidates.doubt,
                           candidates.hint_trail);
        }
    }
    return std::move(*newest);
}

}  // namespace detail

/// Opens the table in a folder, or the state in one metadata file, plain or gzipped.
/// Throws `not_found`, `corrupt`, or `unsupported` past format version 3.
template <FileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path) {
    path = detail::without_final_slashes(path);
    const bool is_file = path.ends_with(".json") || path.ends_with(".json.gz");
    return is_file ? detail::open_metadata_file(fs, path) : detail::open_folder(fs, path);
}

}  // namespace dredge::iceberg
