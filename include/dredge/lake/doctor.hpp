#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/lake/detail/doctor/advice.hpp>
#include <dredge/lake/detail/survey.hpp>
#include <dredge/lake/detail/survey_hudi.hpp>
#include <dredge/lake/sweep.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

struct DoctorOptions {
    /// Added to the commands suggested for a catalog's tables, as in {"--catalog", url}.
    std::vector<std::string> catalog_arguments{};
    std::size_t threads = 0;
    /// Called after each table, one call at a time, with the tables done and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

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

inline void survey(const Table& table, std::size_t threads, Health& health) {
    const Access access = table.open();
    switch (table.format) {
        case RootKind::delta: survey_delta(access.fs, table.path, threads, health); break;
        case RootKind::iceberg: IcebergSurvey(access, threads, health).run(); break;
        default: survey_hudi(access.fs, table.path, threads, health); break;
    }
    if (!table.shared_with.empty()) {
        health.orphan_bytes = 0;  // They may be the other table's.
    }
}

inline Health examine_one(const LakeView& view, std::size_t subject, const Table& table, TablePlan plan,
                          const DoctorOptions& options, Time now, std::size_t threads) {
    Health health{.name = table.name, .plan = std::move(plan)};
    AdviceContext context{.catalog_arguments = options.catalog_arguments, .lake_root = view.sight().root};
    context.depends_on_lake =
        !table.writes_to.empty() || health.plan.claims->bear_on(normal_location(table.path), view.position(subject));
    if (!table.error) {
        contain(health.plan.error, table.path, [&] {
            survey(table, threads, health);
            if (health.trash_bytes != 0) {
                context.trash_places = survey_trash(table, now, threads, health);
            }
        });
    }
    Adviser(table, context, health).advise();
    return health;
}

}  // namespace detail

/// The health of each table, those with the most to reclaim first. It changes nothing.
/// A table that cannot be read has an error in its `plan`.
template <Clock C>
[[nodiscard]] std::vector<Health> examine(const C& clock, std::span<const Table> tables,
                                          const DoctorOptions& options = {}) {
    const Time now = clock.now();
    const detail::LakeView view(tables);
    std::vector<TablePlan> plans = detail::LakePlanner(view, tables, now, {.threads = options.threads}).run();
    std::vector<Health> report(tables.size());
    detail::for_each_table(tables.size(), {.threads = options.threads, .progress = options.progress},
                           [&](std::size_t i, std::size_t threads) {
                               report[i] =
                                   detail::examine_one(view, i, tables[i], std::move(plans[i]), options, now, threads);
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
