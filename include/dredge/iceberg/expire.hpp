#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/iceberg/options.hpp>
#include <dredge/iceberg/table_handle.hpp>
#include <dredge/table/retention.hpp>

#include <string_view>

namespace dredge::iceberg {

/// What `expire_snapshots` would do now. It changes nothing.
///
/// `versions_lost` holds the snapshots, and `held` says which ref or setting keeps the rest of the
/// table's past. `base` is the state that was read.
/// Throws `refused` if another system manages the table, `gc.enabled` is false or a retention
/// property is unreadable.
[[nodiscard]] Plan plan_expiry(const TableHandle& table, Time now, const ExpiryOptions& options = {});

template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Plan plan_expiry(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                               const ExpiryOptions& options = {}) {
    return plan_expiry(load_table(fs, catalog, name), clock.now(), options);
}

/// Plans, commits, and then deletes the files that only the expired snapshots reached.
///
/// With `apply_options.approved`, it expires only snapshots in that plan's `versions_lost`. The
/// receipt's `base.metadata_file` is the one that was current just before the commit.
///
/// When it throws, it has deleted nothing: `refused` for a guess or another table's approval,
/// `conflict` once the table's `commit.retry.num-retries` are used up, `unknown_outcome` if no
/// reload shows the commit.
[[nodiscard]] Receipt expire_snapshots(const TableHandle& table, const AnyClock& clock,
                                       const ExpiryOptions& options = {}, const ApplyOptions& apply_options = {});

template <FileSystem Fs, Clock Now, Catalog C>
[[nodiscard]] Receipt expire_snapshots(const Fs& fs, const Now& clock, const C& catalog, std::string_view name,
                                       const ExpiryOptions& options = {}, const ApplyOptions& apply_options = {}) {
    return expire_snapshots(load_table(fs, catalog, name), AnyClock(clock), options, apply_options);
}

/// How long the table keeps snapshots, unless a ref says otherwise. Throws `refused` if that cannot be read.
[[nodiscard]] OwnRetention snapshot_retention(const Table& table);

/// False if `gc.enabled` is. Throws `refused` if that cannot be read.
[[nodiscard]] bool allows_cleaning(const Table& table);

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/expire.hpp>
#endif
