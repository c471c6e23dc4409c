#pragma once

#include <dredge/core/detail/walk.hpp>
#include <dredge/iceberg/needs.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/table.hpp>

#include <mutex>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// Each table that a catalog creates starts with a file "00000-<uuid>.metadata.json".
inline bool has_two_iceberg_tables(const AnyFs& fs, std::string_view folder) {
    int first_files = 0;
    fs.list(join_path(folder, iceberg_mark), "00000-", [&](FileInfo&& entry) {
        const bool is_first = entry.name.starts_with("00000-");
        first_files += is_first && is_iceberg_metadata_name(entry.name) ? 1 : 0;
        return is_first;
    });
    return first_files > 1;
}

class FolderSearch {
public:
    FolderSearch(AnyFs fs, std::string_view root) : fs_(std::move(fs)), root_(without_final_slashes(root)) {}

    Lake run(std::size_t threads) && {
        const auto visit = [&](const std::string& folder, std::vector<FileInfo>& entries) { search(folder, entries); };
        walk(fs_, root_, threads, visit, [&](const std::string& folder, const Error& error) {
            if (folder.empty()) {
                throw Error(error);
            }
            const std::scoped_lock lock(mutex_);
            lake_.unlisted.push_back({folder, error.message()});
        });
        return std::move(lake_);
    }

private:
    static bool is_table(RootKind kind) {
        return kind == RootKind::delta || kind == RootKind::iceberg || kind == RootKind::hudi;
    }

    /// Damage is reported when the table is planned. A failed read might not recur then.
    void find_write_folders(Table& table) const {
        try {
            table.writes_to = outside_folders(iceberg::open_table(fs_, table.path));
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::io) {
                table.error = error;
            }
        }
    }

    void search(const std::string& folder, std::vector<FileInfo>& entries) {
        const std::string path = join_path(root_, folder);
        const std::vector<RootKind> kinds = root_kinds(fs_, path, entries);
        const bool is_iceberg = std::ranges::count(kinds, RootKind::iceberg) != 0;
        std::erase_if(entries, [&](const FileInfo& entry) {
            return entry.name == delta_mark || entry.name == hudi_mark || entry.name == trash_folder ||
                   (is_iceberg && entry.name == iceberg_mark);
        });
        std::vector<std::string> others;
        for (const RootKind kind : kinds) {
            if (!is_table(kind)) {
                others.emplace_back(to_string(kind));
                entries.clear();
            }
        }
        if (is_iceberg && has_two_iceberg_tables(fs_, path)) {
            others.emplace_back(to_string(RootKind::iceberg));
        }
        for (const RootKind kind : kinds | std::views::filter(is_table)) {
            Table table{.path = path,
                        .format = kind,
                        .name = folder.empty() ? "." : folder,
                        .open = [fs = fs_, path] { return folder_access(fs, path); },
                        .shared_with = others};
            if (kind == RootKind::iceberg) {
                find_write_folders(table);
            }
            const std::scoped_lock lock(mutex_);
            lake_.tables.push_back(std::move(table));
        }
    }

    AnyFs fs_;
    std::string root_;
    std::mutex mutex_;
    Lake lake_;
};

}  // namespace dredge::lake::detail
