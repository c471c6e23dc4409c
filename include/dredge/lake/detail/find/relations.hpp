#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/find/patterns.hpp>
#include <dredge/lake/find_options.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

// Which tables nest or share a folder, and which a pattern leaves out.
namespace dredge::lake::detail {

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
                                             const FindOptions& options, std::optional<AnyFs> fs) {
    Sight sight{.root = std::string(root),
                .tables = lake.tables,
                .places = options.data_locations,
                .unlisted = lake.unlisted,
                .data_locations = options.data_locations,
                .has_catalog = has_catalog,
                .fs = std::move(fs)};
    std::ranges::copy(lake.forbidden, std::back_inserter(sight.unlisted));
    if (!root.empty() && !stays_inside(normal_location(root))) {
        sight.places.emplace_back(root);
    }
    return std::make_shared<Sight>(std::move(sight));
}

/// Filters last, so that a table that is left out still protects its files.
inline void relate_and_filter(Lake& lake, std::string_view root, bool has_catalog, const FindOptions& options,
                              std::optional<AnyFs> fs = {}) {
    mark_nested_and_shared(lake.tables);
    root = without_final_slashes(root);
    lake.sight = sight_of(lake, root, has_catalog, options, std::move(fs));
    for (Table& table : lake.tables) {
        table.sight = lake.sight;
    }
    const auto is_unused = [&](const std::string& pattern) { return matches_none(pattern, lake.tables, root); };
    std::ranges::copy_if(options.exclude, std::back_inserter(lake.unused_excludes), is_unused);
    std::ranges::copy_if(options.include, std::back_inserter(lake.unused_includes), is_unused);
    std::erase_if(lake.tables, [&](const Table& table) {
        const auto applies = [&](const std::string& pattern) { return matches(pattern, table, root); };
        const bool is_outside = !root.empty() && root != "/" && !table.error && table.listed_as.empty() &&
                                table.path != root && !is_under(table.path, root);
        return is_outside || (!options.include.empty() && std::ranges::none_of(options.include, applies)) ||
               std::ranges::any_of(options.exclude, applies);
    });
}

}  // namespace dredge::lake::detail
