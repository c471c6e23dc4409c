#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/store_bans.hpp>
#include <dredge/iceberg/detail/metadata/path_map.hpp>
#include <dredge/iceberg/metadata.hpp>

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

    /// Its metadata has always been under `root`, apart from the location that it records.
    [[nodiscard]] bool is_apart() const { return paths_.is_apart(); }

    /// What its catalog forbids. Under a ban on deletes, an expiry only commits.
    [[nodiscard]] const StoreBans& bans() const { return bans_; }
    [[nodiscard]] Table with_bans(StoreBans bans) && {
        bans_ = std::move(bans);
        return std::move(*this);
    }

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
    StoreBans bans_;
};

/// Whether `open_table` takes `path` for a metadata file, and not for the table's folder.
[[nodiscard]] inline bool names_a_file(std::string_view path) {
    return path.ends_with(".json") || path.ends_with(".json.gz");
}

/// Opens the table in a folder, or the state in one metadata file, plain or gzipped.
/// Throws `not_found`, `corrupt`, or `unsupported` past format version 3.
[[nodiscard]] Table open_table(const AnyFs& fs, std::string_view path);

template <ReadableFileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path) {
    return open_table(AnyFs(fs), path);
}

/// Whether one listing shows the metadata file of a catalog's table, and none that could follow it. That proves
/// nothing, so it may spare a request only where nothing will be deleted.
[[nodiscard]] bool seems_current(const AnyFs& fs, const Table& table);

/// Reads the JSON of a metadata file. Throws `corrupt`, or `unsupported` past format version 3.
/// `path` is for messages.
[[nodiscard]] Metadata parse_metadata(std::string_view json, std::string_view path = {});

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/table.hpp>
#endif
