#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/find_options.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

// Which tables nest or share a folder, and which a pattern leaves out.
namespace dredge::lake::detail {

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
    return matches_on_the_way(table.name) || matches_on_the_way(below) || matches_on_the_way(base_name(below)) ||
           std::ranges::any_of(table.listed_as, matches_on_the_way);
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

inline std::shared_ptr<const Sight> sight_of(const Lake& lake, std::string_view root, bool has_catalog,
                                             const FindOptions& options) {
    Sight sight{.root = std::string(root),
                .tables = lake.tables,
                .places = options.data_locations,
                .unlisted = lake.unlisted,
                .data_locations = options.data_locations,
                .has_catalog = has_catalog};
    std::ranges::copy(lake.forbidden, std::back_inserter(sight.unlisted));
    if (!root.empty() && !stays_inside(normal_location(root))) {
        sight.places.emplace_back(root);
    }
    return std::make_shared<Sight>(std::move(sight));
}

/// Filters last, so that a table that is left out still protects its files.
inline void relate_and_filter(Lake& lake, std::string_view root, bool has_catalog, const FindOptions& options) {
    mark_nested_and_shared(lake.tables);
    root = without_final_slashes(root);
    lake.sight = sight_of(lake, root, has_catalog, options);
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
        const bool is_outside = !root.empty() && root != "/" && !table.error && table.listed_as.empty() &&
                                table.path != root && !is_under(table.path, root);
        return is_outside || (!options.include.empty() && std::ranges::none_of(options.include, applies)) ||
               std::ranges::any_of(options.exclude, applies);
    });
}

}  // namespace dredge::lake::detail
