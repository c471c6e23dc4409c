#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/expiry/transaction.hpp>
#include <dredge/iceberg/expire.hpp>

#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE Plan plan_expiry(const TableHandle& table, Time now, const ExpiryOptions& options) {
    Plan empty = detail::start_plan(table, options.surroundings, options.read.threads);
    const detail::Retention retention = detail::decide_retention(table, options, now, nullptr);
    detail::GuardedPlan planned =
        detail::ExpiryPlanner(table.fs(), table.state(), retention, options, std::move(empty)).run();
    const bool is_own_retention = !options.older_than && !options.keep_last && options.snapshot_ids.empty();
    if (is_own_retention && options.read.check_totals && !table.state().is_guess() &&
        !planned.live.has_files_outside()) {
        table.memo().keeps_to_its_folder = true;
    }
    return std::move(planned.plan);
}

DREDGE_INLINE Receipt expire_snapshots(const TableHandle& table, const AnyClock& clock, const ExpiryOptions& options,
                                       const ApplyOptions& apply_options) {
    detail::ExpiryTransaction expiry(table, clock, options, apply_options.approved);
    const TableHandle base =
        commit_with_retries(expiry, table, {.table = table.state().root(), .clock = clock, .stop = apply_options.stop});
    return std::move(expiry).delete_files(base, apply_options);
}

DREDGE_INLINE OwnRetention snapshot_retention(const Table& table) {
    detail::RetentionRules::Rule own = detail::RetentionRules::max_age_of(table, std::nullopt);
    return {Duration{own.value}, std::move(own.origin)};
}

DREDGE_INLINE bool allows_cleaning(const Table& table) { return detail::is_gc_enabled(table); }

}  // namespace dredge::iceberg
