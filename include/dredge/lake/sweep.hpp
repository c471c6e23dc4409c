#pragma once

#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/sweep_options.hpp>
#include <dredge/lake/tables.hpp>
#include <dredge/lake/trash.hpp>

#include <span>
#include <vector>

namespace dredge::lake {

/// Plans each table's jobs under its own retention or a policy, in parallel, and changes nothing. It holds each
/// file that another table in sight needs. A table that cannot be planned has an `error`. Shared
/// folders, other systems' views, guesses, and tables that forbid cleaning or have no job get a `skip_reason`.
[[nodiscard]] std::vector<TablePlan> plan_sweep(const AnyClock& clock, std::span<const Table> tables,
                                                const SweepOptions& options = {});

template <Clock C>
[[nodiscard]] std::vector<TablePlan> plan_sweep(const C& clock, std::span<const Table> tables,
                                                const SweepOptions& options = {}) {
    return plan_sweep(AnyClock(clock), tables, options);
}

/// Throws `refused` if the plans are larger than `options` allow.
void check_limits(std::span<const TablePlan> plans, const SweepOptions& options);

/// Carries out plans, fresh or saved. Each job is planned again, and deletes only what is in both.
/// `tables[i]` gives access to the table of `plans[i]`. A failure stops only the jobs that depend on it.
///
/// The tables in sight are read again before and after. A file that went and that one of them now
/// needs is brought back from the trash, or else listed as `lost`.
[[nodiscard]] std::vector<TableReceipt> apply_sweep(const AnyClock& clock, std::span<const Table> tables,
                                                    std::span<const TablePlan> plans, const SweepOptions& options = {});

template <Clock C>
[[nodiscard]] std::vector<TableReceipt> apply_sweep(const C& clock, std::span<const Table> tables,
                                                    std::span<const TablePlan> plans,
                                                    const SweepOptions& options = {}) {
    return apply_sweep(AnyClock(clock), tables, plans, options);
}

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/sweep.hpp>
#endif
