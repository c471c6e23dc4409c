#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/lake/detail/find/as_found.hpp>
#include <dredge/lake/detail/sweep/cached_fs.hpp>
#include <dredge/lake/table.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace dredge::lake::detail {

/// `table`, as it is reached through `cache`.
inline Table through_cache(Table table, const std::shared_ptr<ReadCache>& cache) {
    if (table.open) {
        table.open = [open = table.open, cache, is_remote = !scheme_of(table.path).empty()] {
            Access access = open();
            const auto listed = std::make_shared<CachedFs::Listed>();
            access.fs = AnyFs(CachedFs(access.fs, cache, listed));
            if (const auto paths = is_remote ? access.catalog.storage_of_paths() : std::nullopt) {
                access.catalog = iceberg::AnyCatalog(iceberg::PathCatalog(AnyFs(CachedFs(*paths, cache, listed))));
            }
            return access;
        };
    }
    table.first_look = std::make_shared<FirstLook>(cache->listing.files());
    return table;
}

/// The caches of one sweep, and its tables as they are reached through them.
struct CachedTables {
    std::vector<Table> tables;
    std::vector<std::shared_ptr<ReadCache>> caches;

    /// For planning. It lists each table on an object store that the search has not.
    CachedTables(std::span<const Table> found, Time now, std::size_t threads) : caches(found.size()) {
        std::ranges::transform(found, std::back_inserter(tables), for_planning);
        const Executor budget = ReadCache::new_budget();
        const Executor listings({.memory_bytes = TreeListing::most_bytes});
        std::vector<std::size_t> unlisted;
        for (std::size_t i = 0; i < found.size(); ++i) {
            caches[i] = found[i].first_look ? found[i].first_look->take() : nullptr;
            if (!caches[i] && found[i].open && !found[i].error && !scheme_of(found[i].path).empty()) {
                unlisted.push_back(i);
            }
            renew(found[i], budget, now, caches[i]);
        }
        parallel_waits(unlisted.size(), threads, [&](std::size_t i) {
            const Table& table = tables[unlisted[i]];
            // Its jobs will meet the failure again, and report it.
            attempt([&] {
                if (const AnyFs fs = table.open().fs; fs.traits().has_list_tree) {
                    caches[unlisted[i]]->listing.adopt(
                        std::make_shared<TreeSnapshot>(fs, table.path, threads, listings));
                }
            });
        });
        std::ranges::transform(tables, caches, tables.begin(), through_cache);
    }

    /// For running. `earlier[i]`, if there is one and it is recent, goes on as the cache of `found[i]`.
    CachedTables(std::span<const Table> found, std::vector<std::shared_ptr<ReadCache>> earlier, Time now)
        : caches(std::move(earlier)) {
        const Executor budget = ReadCache::new_budget();
        for (std::size_t i = 0; i < found.size(); ++i) {
            renew(found[i], budget, now, caches[i]);
        }
        std::ranges::transform(found, caches, std::back_inserter(tables), through_cache);
    }

private:
    static void renew(const Table& table, const Executor& budget, Time now, std::shared_ptr<ReadCache>& cache) {
        while (!cache || !cache->is_recent(now)) {
            cache = std::make_shared<ReadCache>(table.path, table.format, budget);
        }
    }
};

/// Calls `work(i)` for each table in parallel: first for the light ones, many at once, and then for the others, a core
/// each. Threads that run out of tables help with those that are left.
template <class Work>
void for_each_by_weight(std::span<const Table> tables, std::size_t threads, Work work) {
    std::vector<std::size_t> light;
    std::vector<std::size_t> heavy;
    for (std::size_t i = 0; i < tables.size(); ++i) {
        (tables[i].first_look && tables[i].first_look->is_light() ? light : heavy).push_back(i);
    }
    parallel_waits(light.size(), threads, [&](std::size_t i) { work(light[i]); });
    parallel_for(heavy.size(), threads, [&](std::size_t i) { work(heavy[i]); });
}

}  // namespace dredge::lake::detail
