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
template <FileSystem Fs, class Visit>
void walk(const Fs& fs, std::string_view root, std::size_t threads, Visit visit) {
    std::vector<std::string> level{""};
    while (!level.empty()) {
        std::mutex mutex;
        std::vector<std::string> next_level;
        parallel_for(level.size(), threads, [&](std::size_t i) {
            const std::string& folder = level[i];
            std::vector<FileInfo> entries = list_folder(fs, join_path(root, folder));
            visit(folder, entries);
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

}  // namespace dredge::detail
