#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/sweep/sweep_run.hpp>
#include <dredge/lake/sweep.hpp>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

DREDGE_INLINE std::vector<TablePlan> plan_sweep(const AnyClock& clock, std::span<const Table> tables,
                                                const SweepOptions& options) {
    if (options.policy) {
        validate(*options.policy);
    }
    const Time now = clock.now();
    const detail::StopScope heeding(options.stop);
    const detail::CachedTables cached(tables, now, options.threads);
    const auto view = detail::LakeView::of_plans(cached, detail::least_retention_under(options.policy));
    return detail::LakePlanner(view, cached, now, options).run();
}

DREDGE_INLINE void check_limits(std::span<const TablePlan> plans, const SweepOptions& options) {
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

DREDGE_INLINE std::vector<TableReceipt> apply_sweep(const AnyClock& clock, std::span<const Table> tables,
                                                    std::span<const TablePlan> plans, const SweepOptions& options) {
    if (!std::ranges::equal(tables, plans, {}, &Table::path, &TablePlan::path)) {
        throw Error(ErrorKind::invalid_argument, "", "the plans are not those of these tables");
    }
    check_limits(plans, options);
    const detail::StopScope heeding(options.stop);
    return detail::SweepRun(tables, plans, clock, options).run();
}

}  // namespace dredge::lake
