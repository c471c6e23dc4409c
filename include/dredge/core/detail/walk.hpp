#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/file_system.hpp>

#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// Lists the tree under `root` in parallel, a level at a time, without following links.
///
/// `visit(folder, entries)` gets each folder's path relative to `root` (empty for the root) and its
/// children, from several threads at once. The walk enters the folders that it leaves in `entries`.
/// `on_error(folder, error)` is called while what listing or visiting a folder threw is being
/// handled. Unless it throws, the walk goes on.
template <FileSystem Fs, class Visit, class OnError>
void walk(const Fs& fs, std::string_view root, std::size_t threads, Visit visit, OnError on_error) {
    std::vector<std::string> level{""};
    while (!level.empty()) {
        std::mutex mutex;
        std::vector<std::string> next_level;
        parallel_for(level.size(), threads, [&](std::size_t i) {
            const std::string& folder = level[i];
            std::vector<FileInfo> entries;
            try {
                entries = list_folder(fs, join_path(root, folder));
                visit(folder, entries);
            } catch (const Error& error) {
                on_error(folder, error);
                return;
            }
            const std::scoped_lock lock(mutex);
            for (const FileInfo& entry : entries) {
                if (entry.kind == FileKind::folder) {
                    next_level.push_back(join_path(folder, entry.name));
                }
            }
        });
        level = std::move(next_level);
    }
}

/// The same, but any error ends the walk.
template <FileSystem Fs, class Visit>
void walk(const Fs& fs, std::string_view root, std::size_t threads, Visit visit) {
    walk(fs, root, threads, std::move(visit), [](const std::string& /*folder*/, const Error& /*error*/) { throw; });
}

}  // namespace dredge::detail
