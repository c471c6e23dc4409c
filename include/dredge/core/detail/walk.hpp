#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/file_system.hpp>

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Goes through the tree under `root` in parallel, a level at a time. `enter(folder)` gets each folder's path
/// relative to `root` (empty for the root), from several threads at once, and returns the names of those to enter next.
inline void walk_folders(std::string_view root, std::size_t threads,
                         const std::function<std::vector<std::string>(const std::string&)>& enter) {
    std::vector<std::string> next_level{""};
    while (!next_level.empty()) {
        const std::vector<std::string> level = std::exchange(next_level, {});
        std::mutex mutex;
        parallel_requests(root, level.size(), threads, [&](std::size_t i) {
            const std::vector<std::string> names = enter(level[i]);
            const std::scoped_lock lock(mutex);
            for (const std::string& name : names) {
                next_level.push_back(join_path(level[i], name));
            }
        });
    }
}

/// Lists each folder of the tree, without following links.
///
/// `visit(folder, entries)` gets its children, and the walk enters the folders that it leaves in `entries`.
/// `on_error(folder, error)` is called while what listing or visiting a folder threw is being
/// handled. Unless it throws, the walk goes on.
template <FileSystem Fs, class Visit, class OnError>
void walk(const Fs& fs, std::string_view root, std::size_t threads, Visit visit, OnError on_error) {
    walk_folders(root, threads, [&](const std::string& folder) {
        std::vector<FileInfo> entries;
        try {
            entries = list_folder(fs, join_path(root, folder));
            visit(folder, entries);
        } catch (const Error& error) {
            on_error(folder, error);
            entries.clear();
        }
        std::vector<std::string> names;
        for (FileInfo& entry : entries) {
            if (entry.kind == FileKind::folder) {
                names.push_back(std::move(entry.name));
            }
        }
        return names;
    });
}

/// The same, but any error ends the walk.
template <FileSystem Fs, class Visit>
void walk(const Fs& fs, std::string_view root, std::size_t threads, Visit visit) {
    walk(fs, root, threads, std::move(visit), [](const std::string& /*folder*/, const Error& /*error*/) { throw; });
}

}  // namespace dredge::detail
