#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/survey.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/iceberg/survey.hpp>
#include <dredge/lake/detail/doctor/accounting.hpp>
#include <dredge/lake/detail/doctor/advice.hpp>
#include <dredge/lake/detail/inventory.hpp>
#include <dredge/lake/detail/sweep/plan_lake.hpp>
#include <dredge/lake/detail/sweep/verdict.hpp>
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

inline void take_figures(const Table& table, const Inventory& found, Health& health) {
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
    health.history = found.history;
    health.travels_since = found.travels_since;
    if (found.error) {
        throw Error(*found.error);
    }
}

/// A compaction of the sweep's own has been planned already. Hudi's would read every log, so it is not asked for.
inline std::optional<Rewriting> gain_of_compaction(const OpenTable& table, const TablePlan& plan,
                                                   const DoctorOptions& options, Time now) {
    constexpr std::string_view name = "compact";
    if (const auto planned = std::ranges::find(plan.jobs, name, &JobPlan::name); planned != plan.jobs.end()) {
        return planned->change ? planned->change->rewriting : std::nullopt;
    }
    const Table& entry = table.entry();
    std::optional<Rewriting> gain;
    for (const AnyJob& job : entry.format == RootKind::hudi ? std::span<const AnyJob>{} : options.rewrites) {
        if (job.name() == name && job.format() == entry.format) {
            // A table that cannot be compacted gains nothing.
            attempt([&] {
                const AnyJob wanted = options.policy
                                          ? TablePolicy(*options.policy, entry, entry.sight ? entry.sight->root : "")
                                                .schedule(job, table)
                                                .job
                                          : job;
                const Change change = plan_job(wanted, {table, now, options.threads, {}, true}).change.value();
                gain = change.is_needed ? change.rewriting : std::nullopt;
            });
        }
    }
    return gain;
}

/// Plans a sweep of the tables, and then looks at each.
class Examination {
public:
    /// `sight` may be null.
    Examination(std::span<const Table> tables, const Sight* sight, const DoctorOptions& options, Time now)
        : options_(&options),
          now_(now),
          cached_(tables, now, options.threads),
          view_(LakeView::of_plans(cached_, least_retention_under(options.policy))),
          accountant_(sight != nullptr ? *sight : view_.sight(), tables, options.threads) {}

    Checkup run(bool accounts_for_root) && {
        if (options_->policy) {
            validate(*options_->policy);
        }
        const SweepOptions sweep{.threads = options_->threads, .policy = options_->policy, .names_held_files = true};
        std::vector<TablePlan> plans = LakePlanner(view_, cached_, now_, sweep).for_a_report().run();
        Checkup checkup{.tables = std::vector<Health>(plans.size()), .price = options_->price};
        for_each_table(cached_.tables, {.threads = options_->threads, .progress = options_->progress},
                       [&](std::size_t i) {
                           checkup.tables[i] = examine_one(i, std::move(plans[i]));
                           cached_.caches[i]->clear();
                       });
        if (accounts_for_root) {
            checkup.account = accountant_.finish(checkup.tables, checkup.notices);
        }
        rank(checkup.tables);
        return checkup;
    }

private:
    Health examine_one(std::size_t i, TablePlan plan) {
        const Table& table = cached_.tables[i];
        Health health{.name = table.name, .plan = std::move(plan)};
        AdviceContext context{.catalog_arguments = options_->catalog_arguments, .lake_root = view_.sight().root};
        context.policy_file = options_->policy ? options_->policy->path : "";
        context.depends_on_lake =
            !table.writes_to.empty() || health.plan.claims->bear_on(normal_location(table.path), view_.position(i));
        Inventory inventory{.error = table.error};
        if (!table.error) {
            const OpenTable opened(table, options_->threads);
            contain(inventory.error, table.path, [&] { inventory = take_inventory(opened); });
            contain(health.plan.error, table.path, [&] {
                take_figures(table, inventory, health);
                if (health.trash_bytes != 0) {
                    context.trash_places = survey_trash(table, now_, options_->threads, health);
                }
                health.compaction = gain_of_compaction(opened, health.plan, *options_, now_);
            });
        }
        accountant_.account_for(i, table, inventory, health);
        for (JobPlan& job : health.plan.jobs) {
            forget_held_names(job.plan);
        }
        Adviser(table, context, health).advise();
        return health;
    }

    static void rank(std::vector<Health>& report) {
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
        report = std::move(ranked);
    }

    const DoctorOptions* options_;
    Time now_;
    CachedTables cached_;
    LakeView view_;
    Accountant accountant_;
};

}  // namespace detail

DREDGE_INLINE std::vector<Health> examine(const AnyClock& clock, std::span<const Table> tables,
                                          const DoctorOptions& options) {
    return detail::Examination(tables, nullptr, options, clock.now()).run(false).tables;
}

DREDGE_INLINE Checkup examine_lake(const AnyClock& clock, const Lake& lake, const DoctorOptions& options) {
    Checkup checkup = detail::Examination(lake.tables, lake.sight.get(), options, clock.now()).run(true);
    std::ranges::copy(detail::unmatched_patterns(lake, options.policy.get(), false),
                      std::back_inserter(checkup.notices));
    if (!options.is_strict) {
        return checkup;
    }
    checkup.strict_failures = detail::doubts_about(lake, options.policy.get());
    for (const Health& table : checkup.tables) {
        detail::add_doubts_about(table.plan, checkup.strict_failures);
        if (table.plan.error || table.missing_files != 0) {
            checkup.strict_failures.push_back(
                "The table " + detail::in_quotes(table.name) +
                (table.plan.error ? " cannot be read, or would be refused." : " lacks files."));
        }
    }
    return checkup;
}

}  // namespace dredge::lake
