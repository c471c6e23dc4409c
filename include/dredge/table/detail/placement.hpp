#pragma once

#include <dredge/fs/detail/uri.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Turning the paths in a table's metadata into those that a listing gives.
namespace dredge::detail {

enum class Place : std::uint8_t {
    inside,      ///< The path is relative to the table.
    same_store,  ///< The path is whole, and the table's file system serves it.
    elsewhere,   ///< The path is in a store that the user did not name, and is never opened.
};

struct PlacedPath {
    std::string_view path;
    Place place = Place::inside;
};

/// The rest of `file`'s path, if it lies below `folder`.
inline std::optional<std::string_view> path_below(const Uri& folder, const Uri& file) {
    if (!same_store(folder, file) || !is_under(file.path, folder.path)) {
        return std::nullopt;
    }
    const std::string_view rest = path_from(folder.path, file.path);
    return stays_inside(rest) ? std::optional{rest} : std::nullopt;
}

/// Where a file that metadata names lies, for the table at `root`. `homes` are the folders whose
/// content is now in the table's own. The path is a view of `text`.
inline PlacedPath place_file(const Uri& file, const Uri& root, std::span<const Uri> homes, std::string& text) {
    for (const Uri& home : homes) {
        if (const auto rest = path_below(home, file)) {
            return {text = *rest};
        }
    }
    if (same_store(file, root)) {
        return {text = spelled({root.scheme, root.authority, file.path}), Place::same_store};
    }
    return {text = spelled(file), Place::elsewhere};
}

}  // namespace dredge::detail
