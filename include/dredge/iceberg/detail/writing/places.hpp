#pragma once

#include <dredge/iceberg/detail/metadata/readable_path.hpp>
#include <dredge/iceberg/detail/metadata/settings.hpp>

#include <initializer_list>
#include <string>

// Where a table's new files go.
namespace dredge::iceberg::detail {

/// A file or a folder, where it is and as the metadata is to name it.
struct NewPlace {
    std::string path{};
    std::string recorded{};

    [[nodiscard]] NewPlace operator/(std::string_view name) const {
        return {join_path(path, name), join_path(recorded, name)};
    }
};

[[noreturn]] inline void throw_misread(const NewPlace& place) {
    throw Error(ErrorKind::corrupt, place.path, "the new file was read back, and is not as it was written");
}

inline void require_reads_back(const AnyFs& fs, const NewPlace& place, std::string_view content) {
    if (read_file(fs, place.path) != content) {
        throw_misread(place);
    }
}

/// Engines read the recorded paths. For a table that is only seen here under another name, or has moved, those are
/// under its location. If the original is in sight this is a copy, and nothing new may be sought in the original.
inline std::string recorded_home(const AnyFs& fs, const Table& table) {
    const Metadata& metadata = table.metadata();
    const Uri location = parse_uri(metadata.location);
    bool is_copy = false;
    if (table.is_moved() && same_store(location, parse_uri(table.root())) && location.path.starts_with('/')) {
        unless_denied([&] { is_copy = !list_folder(fs, join_path(spelled(location), iceberg_mark)).empty(); });
    }
    return is_copy ? table.root() : std::string(without_final_slashes(metadata.location));
}

/// By the first of the properties that is set, or else `usual`.
inline NewPlace folder_by(const Table& table, std::initializer_list<const char*> keys, std::string usual) {
    const PropertyReader properties = properties_of(table);
    const auto* const key =
        std::ranges::find_if(keys, [&](const char* name) { return !properties.word(name).value_or("").empty(); });
    NewPlace folder{.recorded = key == keys.end() ? std::move(usual)
                                                  : std::string(without_final_slashes(trim(*properties.text(*key))))};
    folder.path = parent_path(readable_path(table, join_path(folder.recorded, "_")));
    if (table.is_moved() && !is_at_or_under(folder.path, table.root())) {
        throw Error(ErrorKind::refused, table.root(),
                    "the table was copied or moved, and its properties send new files to " +
                        in_quotes(folder.recorded) + ", which may be the original's");
    }
    return folder;
}

inline NewPlace metadata_folder(const AnyFs& fs, const Table& table) {
    return folder_by(table, {"write.metadata.path"},
                     join_path(table.is_apart() ? table.root() : recorded_home(fs, table), iceberg_mark));
}

inline NewPlace data_folder(const AnyFs& fs, const Table& table) {
    const std::string usual = join_path(recorded_home(fs, table), "data");
    return properties_of(table).flag("write.object-storage.enabled").value_or(false)
               ? folder_by(table, {"write.data.path", "write.object-storage.path", "write.folder-storage.path"}, usual)
               : folder_by(table, {"write.data.path", "write.folder-storage.path"}, usual);
}

/// Throws `refused` unless Dredge may add to this table. Returns notices.
[[nodiscard]] inline std::vector<std::string> require_rewritable(const TableHandle& handle, std::size_t threads) {
    const Table& table = handle.state();
    std::vector<std::string> notices = require_ours(handle, threads);
    if (table.metadata().is_encrypted) {
        throw Error(ErrorKind::refused, table.root(), "the table is encrypted, and Dredge would write plain files");
    }
    std::ranges::copy(table.notices(), std::back_inserter(notices));
    return notices;
}

}  // namespace dredge::iceberg::detail
