#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/lake/detail/folder_search.hpp>
#include <dredge/lake/table.hpp>

#include <fnmatch.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

// Finding the tables of a lake.
namespace dredge::lake {

/// The patterns are shell globs, in which "*" also matches "/". One applies to a table if it matches
/// its name or last part, or a folder on the way to it from the root. An absolute one matches whole paths.
struct FindOptions {
    std::vector<std::string> include{};
    std::vector<std::string> exclude{};
    std::size_t threads = 0;
    /// More places, besides the root, in which a table's data under `write.data.path` may be deleted.
    std::vector<std::string> data_locations{};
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

inline std::shared_ptr<const Sight> sight_of(const Lake& lake, std::string_view root, const FindOptions& options) {
    Sight sight{std::string(root), lake.tables, options.data_locations, lake.unlisted};
    if (!root.empty() && !stays_inside(normal_location(root))) {
        sight.places.emplace_back(root);
    }
    return std::make_shared<Sight>(std::move(sight));
}

/// Filters last, so that a table that is left out still protects its files.
inline void relate_and_filter(Lake& lake, std::string_view root, const FindOptions& options) {
    mark_nested_and_shared(lake.tables);
    root = without_final_slashes(root);
    lake.sight = sight_of(lake, root, options);
    for (Table& table : lake.tables) {
        table.sight = lake.sight;
    }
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
    parallel_waits(tables.size(), threads, [&](std::size_t i) {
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
