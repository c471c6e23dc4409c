#pragma once

#include <dredge/lake/detail/advice.hpp>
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

}  // namespace detail

/// The health of each table, those with the most to reclaim first. It changes nothing.
/// A table that cannot be read has an error in its `plan`.
template <Clock C>
[[nodiscard]] std::vector<Health> examine(const C& clock, std::span<const Table> tables,
                                          const DoctorOptions& options = {}) {
    std::vector<Health> report(tables.size());
    detail::for_each_table(tables.size(), {.threads = options.threads, .progress = options.progress},
                           [&](std::size_t i, std::size_t threads) {
                               Health& health = report[i];
                               health.name = tables[i].name;
                               health.plan = detail::plan_table(tables[i], detail::any_clock(clock), threads);
                               if (!tables[i].error) {
                                   detail::contain(health.plan.error, tables[i].path,
                                                   [&] { detail::survey(tables[i], threads, health); });
                               }
                               detail::Adviser(tables[i], options.catalog_arguments, health).advise();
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
