#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/orphans/search.hpp>
#include <dredge/iceberg/options.hpp>

#include <string_view>
#include <utility>

namespace dredge::iceberg {

/// The files that nothing reaches, that are old enough, and that the table's writers could have made.
/// It searches the table's folder, and its data folders in `surroundings.places`. It changes nothing.
///
/// Of names that start with "_" or ".", only checksums of deleted files and Dredge's own temporary
/// files are orphans, and no such folder is entered. The setting "metadata file" is the state that was read.
///
/// Throws `refused` if the age is under 24 hours without `force`, `gc.enabled` is false, another
/// system manages the table, it was moved, its folder holds another table, or live files are missing
/// from the listing.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Plan plan_orphan_removal(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                       const OrphanOptions& options = {}) {
    const Table table = catalog.load(name);
    Plan plan = detail::start_plan(fs, table, options.surroundings, options.read.threads);
    detail::OrphanSearch<Fs> search(fs, table, options, clock.now(), std::move(plan));
    return std::move(search).run([&] { return catalog.load(name); }).plan;
}

/// Plans as above and deletes, sparing whatever later commits refer to. A guess is `refused` too.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Receipt remove_orphans(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                     const OrphanOptions& options = {}, const ApplyOptions& apply_options = {}) {
    const Table table = catalog.load(name);
    Plan plan = detail::start_plan(fs, table, options.surroundings, options.read.threads);
    detail::require_certain(table);
    detail::OrphanSearch<Fs> search(fs, table, options, clock.now(), std::move(plan));
    detail::GuardedPlan planned = std::move(search).run([&] { return catalog.load(name); });
    return detail::apply_guarded(fs, catalog, name, table, std::move(planned), apply_options);
}

}  // namespace dredge::iceberg
