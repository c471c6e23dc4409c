#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/iceberg/table_handle.hpp>

#include <string_view>

namespace dredge::iceberg {

/// The files that nothing reaches, that are old enough, and that the table's writers could have made.
/// It searches the table's folder, and its data folders in `surroundings.places`. It changes nothing.
///
/// Of names that start with "_" or ".", only checksums of deleted files and Dredge's own temporary
/// files are orphans, and no such folder is entered. `base` is the state that was read.
///
/// Throws `refused` if the age is under 24 hours without `force`, `gc.enabled` is false, another
/// system manages the table, it was moved, its folder holds another table, or live files are missing
/// from the listing.
[[nodiscard]] Plan plan_orphan_removal(const TableHandle& table, Time now, const OrphanOptions& options = {});

template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Plan plan_orphan_removal(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                       const OrphanOptions& options = {}) {
    return plan_orphan_removal(load_table(fs, catalog, name), clock.now(), options);
}

/// Plans as above and deletes, sparing whatever later commits refer to. A guess is `refused` too.
[[nodiscard]] Receipt remove_orphans(const TableHandle& table, Time now, const OrphanOptions& options = {},
                                     const ApplyOptions& apply_options = {});

template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Receipt remove_orphans(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                     const OrphanOptions& options = {}, const ApplyOptions& apply_options = {}) {
    return remove_orphans(load_table(fs, catalog, name), clock.now(), options, apply_options);
}

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/orphans.hpp>
#endif
