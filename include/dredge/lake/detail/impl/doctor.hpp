#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/survey.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/iceberg/survey.hpp>
#include <dredge/lake/detail/doctor/advice.hpp>
#include <dredge/lake/detail/sweep/plan_lake.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/doctor.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

/// Returns the folders outside the table in which old runs have files.
inline std::vector<std::string> survey_trash(const Table& table, Time now, std::size_t threads, Health& health) {
    std::vector<std::string> places;
    for (const RunContents& run : read_trash(table.open().fs, {&table.path, 1}, "", threads)) {
        const bool is_old = run.time && *run.time <= time_before(now, settled_trash_age);
        for (const PlannedFile& file : run.files) {
            health.trash_bytes += stays_inside(file.path) ? 0 : file.bytes;
            health.old_trash_bytes += is_old ? file.bytes : 0;
        }
        for (const TrashPlace& place : run.places) {
            if (is_old && std::ranges::count(places, place.folder) == 0) {
                places.push_back(place.folder);
            }
        }
    }
    return places;
}

inline Inventory take_inventory(const OpenTable& table) {
    switch (table.entry().format) {
        case RootKind::delta: return delta::survey(table.as_delta());
        case RootKind::iceberg: return iceberg::survey(table.as_iceberg(), table.threads());
        default: return hudi::survey(table.fs(), table.path(), table.threads());
    }
}

inline void survey(const Table& table, std::size_t threads, Health& health) {
    Inventory found = take_inventory(OpenTable(table, threads));
    health.live_files = found.live_files;
    health.live_bytes = found.live_bytes;
    health.history_bytes = found.history_bytes;
    health.orphan_bytes = table.shared_with.empty() ? found.orphan_bytes : 0;  // They may be the other table's.
    health.trash_bytes = found.trash_bytes;
    health.missing_files = found.missing_files;
    health.sizes = found.sizes;
    health.log_files = found.log_files;
    health.log_bytes = found.log_bytes;
    health.unmerged_bytes = found.unmerged_bytes;
    health.cleanable_bytes = found.cleanable_bytes;
    health.history = std::move(found.history);
    if (found.error) {
        throw Error(*found.error);
    }
}

inline Health examine_one(const LakeView& view, std::size_t subject, const Table& table, TablePlan plan,
                          const DoctorOptions& options, Time now) {
    Health health{.name = table.name, .plan = std::move(plan)};
    AdviceContext context{.catalog_arguments = options.catalog_arguments, .lake_root = view.sight().root};
    context.depends_on_lake =
        !table.writes_to.empty() || health.plan.claims->bear_on(normal_location(table.path), view.position(subject));
    if (!table.error) {
        contain(health.plan.error, table.path, [&] {
            survey(table, options.threads, health);
            if (health.trash_bytes != 0) {
                context.trash_places = survey_trash(table, now, options.threads, health);
            }
        });
    }
    Adviser(table, context, health).advise();
    return health;
}

}  // namespace detail

DREDGE_INLINE std::vector<Health> examine(const AnyClock& clock, std::span<const Table> tables,
                                          const DoctorOptions& options) {
    const Time now = clock.now();
    const detail::CachedTables cached(tables, now, options.threads);
    const auto view = detail::LakeView::of_plans(cached);
    std::vector<TablePlan> plans =
        detail::LakePlanner(view, cached, now, {.threads = options.threads}).keeping_reads().run();
    std::vector<Health> report(tables.size());
    detail::for_each_table(
        cached.tables, {.threads = options.threads, .progress = options.progress}, [&](std::size_t i) {
            report[i] = detail::examine_one(view, i, cached.tables[i], std::move(plans[i]), options, now);
            cached.caches[i]->clear();
        });
    std::vector<std::pair<std::uint64_t, Health*>> ranks;
    ranks.reserve(report.size());
    for (Health& health : report) {
        ranks.emplace_back(health.plan.bytes(), &health);
    }
    std::ranges::stable_sort(ranks, std::greater{}, [](const auto& rank) { return rank.first; });
    std::vector<Health> ranked;
    ranked.reserve(report.size());
    for (const auto& [bytes, health] : ranks) {
        ranked.push_back(std::move(*health));
    }
    return ranked;
}

}  // namespace dredge::lake
