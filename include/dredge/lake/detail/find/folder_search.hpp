#pragma once

#include <dredge/iceberg/needs.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/sweep/cached_fs.hpp>
#include <dredge/lake/table.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <mutex>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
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

/// An object store is listed once, flat, and each table that is found gets its part of that listing.
class FolderSearch {
public:
    FolderSearch(AnyFs fs, std::string_view root, std::size_t threads)
        : fs_(std::move(fs)), root_(without_final_slashes(root)), threads_(threads), listing_(fs_, root_, threads) {}

    Lake run() {
        walk_folders(listing_.pace(), [&](const std::string& folder) {
            try {
                return search(folder);
            } catch (const Error& error) {
                if (folder.empty()) {
                    throw;
                }
                const std::scoped_lock lock(mutex_);
                lake_.unlisted.push_back({folder, error.message()});
                return std::vector<std::string>{};
            }
        });
        const Executor budget = ReadCache::new_budget();
        parallel_requests(fs_, root_, lake_.tables.size(), threads_,
                          [&](std::size_t i) { look_into(lake_.tables[i], budget); });
        return std::exchange(lake_, {});
    }

    /// For a table that a catalog has given. It does nothing for one that was not listed.
    void share_listing(Table& table, const Executor& budget) const {
        if (const auto cache = cache_for(table, budget)) {
            table.first_look = std::make_shared<FirstLook>(cache);
        }
    }

private:
    static bool is_table(RootKind kind) {
        return kind == RootKind::delta || kind == RootKind::iceberg || kind == RootKind::hudi;
    }

    [[nodiscard]] std::shared_ptr<ReadCache> cache_for(const Table& table, const Executor& budget) const {
        if (!listing_.snapshot() || !listing_.snapshot()->covers(table.path)) {
            return nullptr;
        }
        auto cache = std::make_shared<ReadCache>(table.path, table.format, budget);
        cache->listing.adopt(listing_.snapshot());
        return cache;
    }

    void look_into(Table& table, const Executor& budget) const {
        const std::shared_ptr<ReadCache> cache = cache_for(table, budget);
        if (cache) {
            table.first_look = std::make_shared<FirstLook>(cache);
        }
        // A writer may have replaced the metadata that was listed.
        if (table.format == RootKind::iceberg &&
            !(cache && find_write_folders(AnyFs(CachedFs(listing_.fs(), cache)), table))) {
            find_write_folders(fs_, table);
        }
    }

    /// False if a file was not there. Damage is reported when the table is planned. A failed read might not recur then.
    static bool find_write_folders(const AnyFs& fs, Table& table) {
        try {
            table.writes_to = outside_folders(iceberg::open_table(fs, table.path));
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::io) {
                table.error = error;
            }
            return error.kind() != ErrorKind::not_found;
        }
        return true;
    }

    /// Its folders and the marks of roots, which a snapshot has even where it has dropped files.
    [[nodiscard]] std::vector<FileInfo> outline_of(const std::string& path) const {
        std::vector<FileInfo> entries;
        const auto keep = [&](FileInfo&& entry) {
            if (entry.kind == FileKind::folder || mark_named_like(entry) != nullptr) {
                entries.push_back(std::move(entry));
            }
            return true;
        };
        listing_.snapshot() ? listing_.snapshot()->list(path, "", keep) : fs_.list(path, "", keep);
        return entries;
    }

    /// Returns the folders to enter.
    std::vector<std::string> search(const std::string& folder) {
        const std::string path = join_path(root_, folder);
        std::vector<FileInfo> entries = outline_of(path);
        const std::vector<RootKind> kinds = root_kinds(listing_.fs(), path, entries);
        const bool is_iceberg = std::ranges::count(kinds, RootKind::iceberg) != 0;
        std::erase_if(entries, [&](const FileInfo& entry) {
            return entry.kind != FileKind::folder || entry.name == delta_mark || entry.name == hudi_mark ||
                   entry.name == trash_folder || (is_iceberg && entry.name == iceberg_mark);
        });
        std::vector<std::string> others;
        for (const RootKind kind : kinds) {
            if (!is_table(kind)) {
                others.emplace_back(to_string(kind));
                entries.clear();
            }
        }
        if (is_iceberg && has_two_iceberg_tables(listing_.fs(), path)) {
            others.emplace_back(to_string(RootKind::iceberg));
        }
        for (const RootKind kind : kinds | std::views::filter(is_table)) {
            Table table{.path = path,
                        .format = kind,
                        .name = folder.empty() ? "." : folder,
                        .open = [fs = fs_, path] { return folder_access(fs, path); },
                        .shared_with = others};

            const std::scoped_lock lock(mutex_);
            lake_.tables.push_back(std::move(table));
        }
        std::vector<std::string> names;
        std::ranges::transform(entries, std::back_inserter(names), &FileInfo::name);
        return names;
    }

    AnyFs fs_;
    std::string root_;
    std::size_t threads_;
    TreeListing listing_;
    std::mutex mutex_;
    Lake lake_;
};

}  // namespace dredge::lake::detail
