// Runs the steps of a compaction apart, through files:
//   compaction_steps start|finish delta|iceberg TABLE FOLDER
// "start" saves the plan, and writes its first group. "finish" writes the others, and commits them all.

#include <dredge/delta/compact.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/iceberg/compact.hpp>
#include <dredge/rewrite/json.hpp>

#include <iostream>

namespace {

struct SavedSteps {
    dredge::AnyFs fs;
    std::string folder;

    template <class Plan>
    void start(const Plan& plan) const {
        dredge::write_file(fs, folder + "/plan.json", format_compaction_plan(plan));
        dredge::write_file(fs, folder + "/result.json", format_group_result(write_group(fs, plan, 0)));
    }

    [[nodiscard]] std::string plan_text() const { return dredge::read_file(fs, folder + "/plan.json"); }

    template <class Plan>
    [[nodiscard]] std::vector<dredge::rewrite::GroupResult> all_results(const Plan& plan) const {
        std::vector results{dredge::rewrite::parse_group_result(dredge::read_file(fs, folder + "/result.json"))};
        while (results.size() < plan.packing.groups.size()) {
            results.push_back(write_group(fs, plan, results.size()));
        }
        return results;
    }
};

}  // namespace

int main(int /*argc*/, char** argv) {
    using namespace dredge;
    const bool starts = std::string_view(argv[1]) == "start";
    const std::string table = argv[3];
    const SavedSteps saved{AnyFs(PosixFs{}), argv[4]};
    rewrite::Landing landing;
    if (std::string_view(argv[2]) == "delta") {
        if (starts) {
            saved.start(delta::plan_compaction(delta::Table(saved.fs, table)));
        } else {
            const delta::CompactionPlan plan = delta::parse_compaction_plan(saved.plan_text());
            landing = delta::commit_compaction(saved.fs, AnyClock(), plan, saved.all_results(plan));
        }
    } else {
        const iceberg::TableHandle opened = iceberg::load_table(saved.fs, iceberg::PathCatalog(saved.fs), table);
        if (starts) {
            saved.start(iceberg::plan_compaction(opened));
        } else {
            const iceberg::CompactionPlan plan = iceberg::parse_compaction_plan(saved.plan_text());
            landing = iceberg::commit_compaction(opened, AnyClock(), plan, saved.all_results(plan));
        }
    }
    std::cout << landing.conflicts.size() << " conflicts\n";
}
