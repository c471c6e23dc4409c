#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/detail/orphan_search.hpp>
#include <dredge/iceberg/options.hpp>

#include <string_view>
#include <utility>

namespace dredge::iceberg {

/// The files in the table's folder that nothing reaches and that are old enough. It changes nothing.
///
/// Names that start with "_" or "." are never orphans, nor is anything below them. The setting
/// "metadata file" is the state that was read.
///
/// Throws `refused` if the age is under 24 hours without `force`, `gc.enabled` is false, the table
/// was moved, its folder holds another table, or live files are missing from the listing.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Plan plan_orphan_removal(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                       const OrphanOptions& options = {}) {
    const Table table = catalog.load(name);
    return detail::OrphanSearch<Fs>(fs, table, options, clock.now()).run([&] { return catalog.load(name); }).plan;
}

/// Plans as above and deletes, sparing whatever later commits refer to. A guess is `refused` too.
template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Receipt remove_orphans(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                     const OrphanOptions& options = {}, const ApplyOptions& apply_options = {}) {
    const Table table = catalog.load(name);
    detail::require_certain(table);
    auto planned = detail::OrphanSearch<Fs>(fs, table, options, clock.now()).run([&] { return catalog.load(name); });
    return detail::apply_guarded(fs, catalog, name, table, std::move(planned), apply_options);
}

}  // namespace dredge::iceberg
