#include <dredge/lake/saved_plan.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

void saved_plans(std::string_view input) {
    const lake::SavedPlan plan = lake::parse_saved_plan(input);
    const std::string text = lake::format_saved_plan(plan);
    std::string again;
    require(is_accepted([&] { again = lake::format_saved_plan(lake::parse_saved_plan(text)); }) && again == text,
            "a plan reads back as it was written");
}

std::vector<std::string> plan_seeds() {
    lake::JobPlan job{lake::Job::expire, {.retention = std::chrono::days{7}, .keep_last = 2, .snapshot_ids = {-5}}};
    job.plan.versions_lost = {1, 2};
    job.plan.stages = {{{"data/a.parquet", 10, "unreachable"}}};
    const lake::TablePlan table{{"/lake/t", RootKind::iceberg, "db.t"}, {job}};
    return {lake::format_saved_plan({}), lake::format_saved_plan({Time{}, true, {table}})};
}

const Registration plan_target("saved_plans", {saved_plans, plan_seeds});

}  // namespace
}  // namespace dredge::fuzz
