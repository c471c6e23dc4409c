#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/find/as_found.hpp>
#include <dredge/lake/detail/find/other_tables.hpp>
#include <dredge/lake/detail/find/relations.hpp>
#include <dredge/lake/tables.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <string_view>
#include <vector>

namespace dredge::lake {

namespace detail {

inline std::vector<Table> load_catalog_tables(const CatalogSource& source, std::size_t threads) {
    std::vector<Table> tables(source.names.size());
    const Executor budget = ReadCache::new_budget();
    parallel_waits(tables.size(), threads, [&](std::size_t i) {
        Table& table = tables[i];
        table = {.format = RootKind::iceberg, .name = source.names[i], .in_catalog = true};
        table.open = [open = source.open, name = table.name] { return open(name); };
        try {
            Access access = table.open();
            if (!access.state) {
                access.state = std::make_shared<iceberg::Table>(access.catalog.load(access.name));
            }
            table.path = access.state->root();
            table.writes_to = outside_folders(*access.state);
            table.as_found = std::make_shared<AsFound>(std::move(access), budget);
        } catch (const Error& error) {
            table.error = error;
        }
    });
    return tables;
}

}  // namespace detail

DREDGE_INLINE Lake find_tables(const AnyFs& fs, std::string_view root, const FindOptions& options) {
    Lake lake = detail::FolderSearch(fs, root, options.threads).run();
    detail::relate_and_filter(lake, root, false, options, fs);
    return lake;
}

DREDGE_INLINE Lake find_tables(const CatalogSource& source, const FindOptions& options) {
    Lake lake{.tables = detail::load_catalog_tables(source, options.threads), .forbidden = source.forbidden};
    detail::add_other_tables(lake, "", source, options);
    detail::relate_and_filter(lake, "", true, options);
    return lake;
}

DREDGE_INLINE Lake find_tables(const AnyFs& fs, std::string_view root, const CatalogSource& source,
                               const FindOptions& options) {
    detail::FolderSearch search(fs, root, options.threads);
    Lake lake = search.run();

    std::vector<Table> owned = detail::load_catalog_tables(source, options.threads);
    const Executor budget = detail::ReadCache::new_budget();
    for (Table& table : owned) {
        search.share_listing(table, budget);
    }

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
    lake.forbidden = source.forbidden;
    detail::add_other_tables(lake, root, source, options);
    detail::relate_and_filter(lake, root, true, options, fs);
    return lake;
}

}  // namespace dredge::lake
