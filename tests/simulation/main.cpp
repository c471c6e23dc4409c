// Runs seeded schedules of writers, cleaners and faults; see docs/contributing.md.
// usage: simulation COUNT [FIRST_SEED [STEP]]. With a step of 9, every seed picks the same subject.
#include "simulation/damaged_subject.hpp"
#include "simulation/foreign_subject.hpp"
#include "simulation/iceberg_rows_subject.hpp"
#include "simulation/lake_subject.hpp"
#include "simulation/properties_subject.hpp"
#include "simulation/rows_subject.hpp"
#include "simulation/schedule.hpp"
#include "simulation/tier_subject.hpp"

#include <iostream>
#include <memory>

namespace dredge::simulation {
namespace {

std::unique_ptr<Subject> subject_for(std::uint64_t seed, World& world) {
    switch (seed % 9) {
        case 0: return std::make_unique<DeltaSubject>(world);
        case 1: return std::make_unique<IcebergSubject>(world);
        case 2: return std::make_unique<LakeSubject>(world);
        case 3: return std::make_unique<TierSubject>(world);
        case 4: return std::make_unique<ForeignSubject>(world);
        case 5: return std::make_unique<DamagedSubject>(world);
        case 6: return std::make_unique<PropertiesSubject>(world);
        case 7: return std::make_unique<RowsSubject>(world);
        default: return std::make_unique<IcebergRowsSubject>(world);
    }
}

/// What happened, ending with a line that starts with "FAILED" if a promise was broken.
std::vector<std::string> run_schedule(std::uint64_t seed, Tally& tally) {
    World world(seed, tally);
    const std::string failed = "FAILED with seed " + std::to_string(seed) + ": ";
    try {
        RandomSchedule(world, *subject_for(seed, world)).run();
    } catch (const Violation& violation) {
        world.trace.push_back(failed + violation.what);
    } catch (const std::exception& error) {
        world.trace.push_back(failed + error.what());
    }
    return world.trace;
}

bool is_sound(std::uint64_t seed, Tally& tally) {
    constexpr std::uint64_t replay_every = 101;
    const std::vector<std::string> trace = run_schedule(seed, tally);
    if (trace.back().starts_with("FAILED")) {
        for (const std::string& line : trace) {
            std::cout << line << '\n';
        }
        return false;
    }
    if (Tally unused; seed % replay_every == 0 && run_schedule(seed, unused) != trace) {
        std::cout << "FAILED with seed " << seed << ": it does not replay\n";
        return false;
    }
    return true;
}

/// A simulation in which some mishap never happens proves nothing about it.
bool has_seen_everything(const Tally& tally) {
    const auto was_seen = [&](const char* event) {
        if (!tally.contains(event)) {
            std::cout << "FAILED: in no schedule " << event << '\n';
        }
        return tally.contains(event);
    };
    return std::ranges::all_of(std::array{"a file is deleted",
                                          "a file is restored",
                                          "a group is dropped",
                                          "an Iceberg group is dropped",
                                          "position deletes are merged",
                                          "rows are deleted by vector",
                                          "a restore finds its files gone",
                                          "a job is overtaken",
                                          "a job crashes",
                                          "an operation takes effect and fails",
                                          "a delete is lost",
                                          "a buffered write is lost",
                                          "a checkpoint is torn",
                                          "a catalog misbehaves",
                                          "the cleaner's clock jumps",
                                          "undo",
                                          "a file is restored during a job",
                                          "a loss is reported",
                                          "a file is brought back",
                                          "a commit is pending",
                                          "a write outlasts the retention",
                                          "a clone borrows a file",
                                          "a table cannot be read",
                                          "a bit flips in metadata",
                                          "a second view is published",
                                          "a job refuses a damaged index",
                                          "reads fail for a while"},
                               was_seen);
}

}  // namespace
}  // namespace dredge::simulation

int main(int count, char** arguments) {
    using namespace dredge::simulation;
    const auto schedules = dredge::detail::parse_integer<std::uint64_t>(count > 1 ? arguments[1] : "");
    const auto first = dredge::detail::parse_integer<std::uint64_t>(count > 2 ? arguments[2] : "0");
    const auto step = dredge::detail::parse_integer<std::uint64_t>(count > 3 ? arguments[3] : "1");
    if (!schedules || !first || !step) {
        std::cerr << "usage: simulation COUNT [FIRST_SEED [STEP]]\n";
        return 2;
    }
    Tally tally;
    for (std::uint64_t done = 0; done < *schedules; ++done) {
        if (!is_sound(*first + (done * *step), tally)) {
            return 1;
        }
    }
    for (const auto& [event, times] : tally) {
        std::cout << times << '\t' << event << '\n';
    }
    std::cout << *schedules << " schedules kept every promise\n";
    constexpr std::uint64_t enough_for_every_event = 500;
    return *schedules < enough_for_every_event || *step != 1 || has_seen_everything(tally) ? 0 : 1;
}
