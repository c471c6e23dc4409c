#pragma once

#include <dredge/lake/detail/sweep/sweep_run.hpp>
#include <dredge/lake/sweep_options.hpp>
#include <dredge/lake/tables.hpp>
#include <dredge/lake/trash.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

/// Plans each table's jobs under its own retention, in parallel, and changes nothing. It holds each
/// file that another table in sight needs. A table that cannot be planned has an `error`. Shared
/// folders, other systems' views, guesses and Hudi tables have a `skip_reason`.
template <Clock C>
[[nodiscard]] std::vector<TablePlan> plan_sweep(const C& clock, std::span<const Table> tables,
                                                const SweepOptions& options = {}) {
    const detail::LakeView view(tables);
    return detail::LakePlanner(view, tables, clock.now(), options).run();
}

/// Throws `refused` if the plans are larger than `options` allow.
inline void check_limits(std::span<const TablePlan> plans, const SweepOptions& options) {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    for (const TablePlan& plan : plans) {
        files += plan.file_count();
        bytes += plan.bytes();
    }
    const bool has_too_many = files > options.max_files.value_or(files);
    if (has_too_many || bytes > options.max_bytes.value_or(bytes)) {
        const std::string limit = has_too_many ? "option `max_files`" : "option `max_bytes`";
        throw Error(ErrorKind::refused, "",
                    "the plan deletes " + detail::counted(files, "file") + " and " + detail::counted(bytes, "byte") +
                        ", which is more than " + limit + " allows; nothing was changed");
    }
}

/// Carries out plans, fresh or saved. Each job is planned again, and deletes only what is in both.
/// `tables[i]` gives access to the table of `plans[i]`. One table's failure does not stop the rest.
///
/// The tables in sight are read again before and after. A file that went and that one of them now
/// needs is brought back from the trash, or else listed as `lost`.
template <Clock C>
[[nodiscard]] std::vector<TableReceipt> apply_sweep(const C& clock, std::span<const Table> tables,
                                                    std::span<const TablePlan> plans,
                                                    const SweepOptions& options = {}) {
    if (!std::ranges::equal(tables, plans, {}, &Table::path, &TablePlan::path)) {
        throw Error(ErrorKind::invalid_argument, "", "the plans are not those of these tables");
    }
    check_limits(plans, options);
    return detail::SweepRun(tables, plans, AnyClock(clock), options).run();
}

}  // namespace dredge::lake
