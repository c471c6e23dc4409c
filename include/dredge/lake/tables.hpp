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
    std::optional<Error> error{};            ///< Why its catalog could not load it.
};

struct Lake {
    std::vector<Table> tables{};      ///< By path.
    std::vector<Failure> unlisted{};  ///< Folders that could not be searched.
};

/// The patterns are shell globs, in which "*" also matches "/". One applies to a table if it matches
/// its name or path, a folder on the way to it, or its last part.
struct FindOptions {
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    std::size_t threads = 0;
};

namespace detail {

inline bool matches_any(const std::vector<std::string>& patterns, const Table& table) {
    std::vector<std::string> spellings{table.path, std::string(base_name(table.name))};
    for (std::string_view name = table.name; !name.empty() && name != "/"; name = parent_path(name)) {
        spellings.emplace_back(name);
    }
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        const std::string glob(without_final_slashes(pattern));
        return std::ranges::any_of(
            spellings, [&](const std::string& text) { return ::fnmatch(glob.c_str(), text.c_str(), 0) == 0; });
    });
}

/// Marks nested and shared tables, and only then filters, so that an excluded table still protects its folder.
inline void relate_and_filter(std::vector<Table>& tables, const FindOptions& options) {
    std::ranges::sort(tables, {}, [](const Table& table) { return std::tie(table.path, table.format, table.name); });
    for (Table& table : tables) {
        for (const Table& other :
             table.error ? std::span<Table>{} : std::ranges::equal_range(tables, table.path, {}, &Table::path)) {
            if (&other != &table) {
                table.shared_with.emplace_back(other.in_catalog ? other.name : to_string(other.format));
            }
        }
        for (std::string_view above = table.path; table.nested_in.empty() && above.size() > 1;) {
            above = parent_path(above);
            if (!above.empty() && std::ranges::binary_search(tables, above, {}, &Table::path)) {
                table.nested_in = above;
            }
        }
    }
    std::erase_if(tables, [&](const Table& table) {
        return (!options.include.empty() && !matches_any(options.include, table)) ||
               matches_any(options.exclude, table);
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
        const std::scoped_lock lock(mutex_);
        for (const RootKind kind : kinds) {
            if (is_table(kind)) {
                const auto open = [fs = fs_, path] { return folder_access(fs, path); };
                lake_.tables.push_back({.path = path,
                                        .format = kind,
                                        .name = folder.empty() ? "." : folder,
                                        .open = open,
                                        .shared_with = others});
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
    detail::relate_and_filter(lake.tables, options);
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
            table.path = access.catalog.load(access.name).root();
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
    detail::relate_and_filter(lake.tables, options);
    return lake;
}

/// The tables under `root`. Those that the catalog owns are reached through it, so they are no guess.
[[nodiscard]] inline Lake find_tables(const AnyFs& fs, std::string_view root, const CatalogSource& source,
                                      const FindOptions& options = {}) {
    Lake lake = detail::FolderSearch(fs, root).run(options.threads);
    const std::string prefix = std::string(root) + (root.ends_with('/') ? "" : "/");
    std::vector<Table> owned = detail::load_catalog_tables(source, options.threads);
    std::erase_if(owned, [&](const Table& table) { return !table.error && !(table.path + "/").starts_with(prefix); });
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
    detail::relate_and_filter(lake.tables, options);
    return lake;
}

}  // namespace dredge::lake
