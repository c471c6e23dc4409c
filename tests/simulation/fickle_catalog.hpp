#pragma once

#include <dredge/testing/iceberg_catalog.hpp>

#include "simulation/world.hpp"

#include <string>

namespace dredge::simulation {

/// Calls `job(catalog)` with one that misbehaves at that share of commits. The job may fail only if it has.
template <class Job>
void with_fickle_catalog(World& world, const AnyFs& fs, std::size_t percent, Job job) {
    bool has_misbehaved = false;
    const testing::MockCatalog catalog(fs, [&](int /*number*/) {
        const auto fault = static_cast<testing::CommitFault>(world.chance(percent) ? 1 + world.below(5) : 0);
        if (fault != testing::CommitFault::none) {
            has_misbehaved = true;
            world.note("a catalog misbehaves", std::to_string(static_cast<int>(fault)));
        }
        return fault;
    });
    try {
        job(catalog);
    } catch (const Error&) {
        if (!has_misbehaved) {
            throw;
        }
    }
}

}  // namespace dredge::simulation
