#pragma once

#include <dredge/lake.hpp>

#include "simulation/world.hpp"

namespace dredge::simulation {

/// Runs a sweep of "/lake", or any one job on the table. Returns false if that fails or is refused.
inline bool run_any_job(World& world, const AnyFs& fs, const std::string& root, RootKind format) {
    const ManualClock& clock = world.cleaner_clock;
    const iceberg::PathCatalog catalog(fs);
    const ApplyOptions alone{.threads = 1};
    const std::size_t roll = world.below(4);
    world.note("any job runs", std::to_string(roll) + " on " + root);
    try {
        if (roll == 0) {
            const auto tables = lake::find_tables(fs, "/lake", {.threads = 1}).tables;
            const auto plans = lake::plan_sweep(clock, tables, {.threads = 1});
            return std::ranges::all_of(lake::apply_sweep(clock, tables, plans, {.threads = 1}),
                                       &lake::TableReceipt::ok);
        }
        if (format == RootKind::iceberg) {
            return roll == 1
                       ? iceberg::remove_orphans(fs, clock, catalog, root, {.read = {.threads = 1}}, alone).ok()
                       : iceberg::expire_snapshots(fs, clock, catalog, root, {.read = {.threads = 1}}, alone).ok();
        }
        if (roll == 1) {
            delta::write_checkpoint(fs, clock, root, {.threads = 1});
            return dredge::apply(fs, delta::plan_cleanup(fs, clock, root, {.threads = 1}), alone).ok();
        }
        return delta::apply_vacuum(fs, delta::plan_vacuum(fs, clock, root, {.threads = 1}), alone).ok();
    } catch (const Error& error) {
        world.note("a job fails or refuses", error.what());
        return false;
    }
}

}  // namespace dredge::simulation
