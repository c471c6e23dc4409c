#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/table/detail/tree_listing.hpp>
#include <dredge/table/inventory.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// Sizes by path relative to the table.
using StoredFiles = std::map<std::string, std::uint64_t, std::less<>>;

/// Counts the log and the trash into `inventory`. The roots of other tables are left out.
inline StoredFiles list_stored_files(const AnyFs& fs, const std::string& table, std::string_view log_folder,
                                     std::size_t threads, Inventory& inventory) {
    StoredFiles files;
    std::mutex mutex;
    TreeListing(fs, table, threads).walk([&](const std::string& folder, std::vector<FileInfo>& entries) {
        const bool is_trash = is_under(folder + "/", trash_folder);
        const bool is_log = is_under(folder + "/", log_folder);
        if (!folder.empty() && !is_trash && !is_log && !root_kinds(fs, join_path(table, folder), entries).empty()) {
            entries.clear();
        }
        const std::scoped_lock lock(mutex);
        for (const FileInfo& entry : entries) {
            if (entry.kind == FileKind::folder) {
                continue;
            }
            if (is_trash) {
                inventory.trash_bytes += entry.bytes;
                continue;
            }
            inventory.log_files += is_log ? 1 : 0;
            inventory.log_bytes += is_log ? entry.bytes : 0;
            files.emplace(join_path(folder, entry.name), entry.bytes);
        }
    });
    return files;
}

}  // namespace dredge::detail
