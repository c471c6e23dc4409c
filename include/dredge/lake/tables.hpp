#pragma once

#include <dredge/core/detail/walk.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/lake/detail/trash_layout.hpp>

#include <fnmatch.h>

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

// Finding the tables of a lake. Its formats and stores are known only at run time, so this part of
// Dredge works on AnyFs and AnyCatalog.
namespace dredge::lake {

/// The means to read and change one table.
struct Access {
    AnyFs fs;
    iceberg::AnyCatalog catalog;  ///< Used for Iceberg tables only.
    std::string name;             ///< What `catalog` calls the table.
};

[[nodiscard]] inline Access folder_access(const AnyFs& fs, std::string_view path) {
    return {fs, iceberg::AnyCatalog(iceberg::PathCatalog(fs)), std::string(path)};
}

struct Table {
    std::string path{};
    RootKind format = RootKind::delta;
    /// Its name in its catalog, or else its path below the root ("." for the root itself).
    std::string name{};
    bool in_catalog = false;
    /// Called anew for each step, because the credentials that a catalog vends expire.
    std::function<Access()> open{};

    std::string nested_in{};                 ///< The path of the table whose folder holds this one.
    std::vector<std::string> shared_with{};  ///< What else claims the same folder.
    std::vector<std::string> writes_to{};    ///< Folders outside its own that its properties name.
    std::optional<Error> error{};            ///< Why its catalog could not load it.
};

struct Lake {
    std::vector<Table> tables{};                 ///< By path.
    std::vector<Failure> unlisted{};             ///< Folders that could not be searched.
    std::vector<std::string> unused_excludes{};  ///< Patterns that match no table, and may be mistakes.
};

/// The patterns are shell globs, in which "*" also matches "/". One applies to a table if it matches
/// its name or last part, or a folder on the way to it from the root. An absolute one matches whole paths.
struct FindOptions {
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    std::size_t threads = 0;
};

namespace detail {

/// `root` is empty for a catalog alone.
inline bool matches(std::string_view pattern, const Table& table, std::string_view root) {
    take_prefix(pattern, "./");
    const std::string glob(pattern.empty() ? "." : without_final_slashes(pattern));
    const auto matches_on_the_way = [&](std::string_view path) {
        for (; !path.empty() && path != "/"; path = parent_path(path)) {
            if (::fnmatch(glob.c_str(), std::string(path).c_str(), 0) == 0) {
                return true;
            }
        }
        return false;
    };
    if (glob.starts_with('/') || !scheme_of(glob).empty()) {
        return matches_on_the_way(table.path);
    }
    std::string_view below;
    if (!root.empty() && is_under(table.path, root)) {
        below = std::string_view(table.path).substr(root.size());
        take_prefix(below, "/");
    }
    return matches_on_the_way(table.name) || matches_on_the_way(below) || matches_on_the_way(base_name(below));
}

/// The folders outside its own into which an Iceberg table's properties send its files.
inline std::vector<std::string> outside_folders(const iceberg::Table& table) {
    std::vector<std::string> folders;
    for (const char* key :
         {"write.data.path", "write.metadata.path", "write.object-storage.path", "write.folder-storage.path"}) {
        if (const auto found = table.metadata().properties.find(key); found != table.metadata().properties.end()) {
            std::string folder(without_final_slashes(table.resolve(found->second)));
            if (folder != table.root() && !is_under(folder, table.root())) {
                folders.push_back(std::move(folder));
            }
        }
    }
    return folders;
}

/// `tables` are sorted by path. Calls `visit` for those at `path` and above it, the nearest first.
template <class Visit>
void for_each_holder(std::vector<Table>& tables, std::string_view path, Visit visit) {
    for (; path.size() > 1; path = parent_path(path)) {
        for (Table& holder : std::ranges::equal_range(tables, path, {}, &Table::path)) {
            visit(holder);
        }
    }
}

inline void mark_nested_and_shared(std::vector<Table>& tables) {
    std::ranges::sort(tables, {}, [](const Table& table) { return std::tie(table.path, table.format, table.name); });
    for (Table& table : tables) {
        for_each_holder(tables, table.path, [&](const Table& holder) {
            if (holder.path != table.path && table.nested_in.empty()) {
                table.nested_in = holder.path;
            } else if (holder.path == table.path && &holder != &table) {
                table.shared_with.emplace_back(holder.in_catalog ? holder.name : to_string(holder.format));
            }
        });
        for (const std::string& folder : table.writes_to) {
            for_each_holder(tables, folder, [&](Table& holder) { holder.shared_with.push_back(table.name); });
        }
    }
}

/// Filters last, so that a table that is left out still protects its folders.
inline void relate_and_filter(Lake& lake, std::string_view root, const FindOptions& options) {
    mark_nested_and_shared(lake.tables);
    root = without_final_slashes(root);
    for (const std::string& pattern : options.exclude) {
        if (std::ranges::none_of(lake.tables, [&](const Table& table) { return matches(pattern, table, root); })) {
            lake.unused_excludes.push_back(pattern);
        }
    }
    std::erase_if(lake.tables, [&](const Table& table) {
        const auto applies = [&](const std::string& pattern) { return matches(pattern, table, root); };
        const bool is_outside =
            !root.empty() && root != "/" && !table.error && table.path != root && !is_under(table.path, root);
        return is_outside || (!options.include.empty() && std::ranges::none_of(options.include, applies)) ||
               std::ranges::any_of(options.exclude, applies);
    });
}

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

    /// A table that does not open is reported when it is planned.
    [[nodiscard]] std::vector<std::string> folders_written_by(const std::string& table) const {
        try {
            return outside_folders(iceberg::open_table(fs_, table));
        } catch (const Error&) {
            return {};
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
        const std::vector<std::string> writes_to = is_iceberg ? folders_written_by(path) : std::vector<std::string>{};
        const std::scoped_lock lock(mutex_);
        for (const RootKind kind : kinds) {
            if (is_table(kind)) {
                const auto open = [fs = fs_, path] { return folder_access(fs, path); };
                lake_.tables.push_back({.path = path,
                                        .format = kind,
                                        .name = folder.empty() ? "." : folder,
                                        .open = open,
                                        .shared_with = others,
                                        .writes_to = writes_to});
            }
        }
    }

    AnyFs fs_;
    std::string root_;
    std::mutex mutex_;
    Lake lake_;
};

}  // namespace detail

/// The Delta, Iceberg and Hudi tables under `root`, those inside other tables included. A folder that
/// is two formats at once gives two tables. Links are not followed.
[[nodiscard]] inline Lake find_tables(const AnyFs& fs, std::string_view root, const FindOptions& options = {}) {
    Lake lake = detail::FolderSearch(fs, root).run(options.threads);
    detail::relate_and_filter(lake, root, options);
    return lake;
}

/// An Iceberg catalog's tables, and how to reach each.
struct CatalogSource {
    std::vector<std::string> names;
    std::function<Access(const std::string& name)> open;
};

namespace detail {

inline std::vector<Table> load_catalog_tables(const CatalogSource& source, std::size_t threads) {
    std::vector<Table> tables(source.names.size());
    parallel_for(tables.size(), threads, [&](std::size_t i) {
        Table& table = tables[i];
        table = {.format = RootKind::iceberg, .name = source.names[i], .in_catalog = true};
        table.open = [open = source.open, name = table.name] { return open(name); };
        try {
            const Access access = table.open();
            const iceberg::Table state = access.catalog.load(access.name);
            table.path = state.root();
            table.writes_to = outside_folders(state);
        } catch (const Error& error) {
            table.error = error;
        }
    });
    return tables;
}

}  // namespace detail

/// The tables of a catalog, wherever they lie.
[[nodiscard]] inline Lake find_tables(const CatalogSource& source, const FindOptions& options = {}) {
    Lake lake{detail::load_catalog_tables(source, options.threads)};
    detail::relate_and_filter(lake, "", options);
    return lake;
}

/// The tables under `root`. Those that the catalog owns are reached through it, so they are no guess.
[[nodiscard]] inline Lake find_tables(const AnyFs& fs, std::string_view root, const CatalogSource& source,
                                      const FindOptions& options = {}) {
    Lake lake = detail::FolderSearch(fs, root).run(options.threads);

    std::vector<Table> owned = detail::load_catalog_tables(source, options.threads);

    std::ranges::sort(owned, {}, &Table::path);
    std::erase_if(lake.tables, [&](const Table& found) {
        const auto owners = std::ranges::equal_range(owned, found.path, {}, &Table::path);
        if (found.format != RootKind::iceberg || owners.empty()) {
            return false;
        }
        for (Table& owner : owners) {
            owner.shared_with = found.shared_with;
        }
        return true;
    });
    std::ranges::move(owned, std::back_inserter(lake.tables));
    detail::relate_and_filter(lake, root, options);
    return lake;
}

}  // namespace dredge::lake
