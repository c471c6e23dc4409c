#pragma once

#include <dredge/fs/stores.hpp>
#include <dredge/tier/open.hpp>

#include <string>

// Copying between a local volume and places that a person has named.
namespace dredge::tier {

/// `volume.put`, which refuses to copy the volume, whose canonical path is `folder`, into itself.
inline CopyReport copy_in(const LocalVolume& volume, const std::string& folder, const Location& from,
                          const std::string& name, const JobOptions& options = {}) {
    if (dredge::detail::is_at_or_under(folder, from.path) || dredge::detail::is_at_or_under(from.path, folder)) {
        throw Error(ErrorKind::refused, from.path, "a volume cannot be copied into itself");
    }
    return volume.put(from.fs, from.path, name, options);
}

/// `volume.get`, which refuses to write into the volume's own folder. As with cp, a single file goes inside a local
/// folder that exists. An empty `snapshot` stands for the current files.
inline CopyReport copy_out(const LocalVolume& volume, const std::string& folder, const std::string& name, Location to,
                           const std::string& snapshot = {}, const JobOptions& options = {}) {
    if (dredge::detail::is_at_or_under(to.path, folder)) {
        throw Error(ErrorKind::refused, to.path, "this is inside the volume's own folder");
    }
    if (is_local_folder(to.path)) {
        const std::string cleaned = detail::clean_name(name, true);
        const auto if_single = [&](const FileStatus& file) {
            to.path = file.name == cleaned ? join_path(to.path, dredge::detail::base_name(cleaned)) : to.path;
        };
        volume.list(name, if_single, snapshot);
    }
    return volume.get(name, to.fs, to.path, snapshot, options);
}

}  // namespace dredge::tier
