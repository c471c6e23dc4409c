#include <dredge/iceberg/compact.hpp>
#include <dredge/lake/saved_plan.hpp>

#include "rewrite/iceberg/row_table.hpp"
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

/// A plan that parses may be written, and finds none of its files.
void compaction_plans(std::string_view input) {
    const iceberg::CompactionPlan plan = iceberg::parse_compaction_plan(input);
    const std::string text = iceberg::format_compaction_plan(plan);
    std::string again;
    require(is_accepted([&] { again = iceberg::format_compaction_plan(iceberg::parse_compaction_plan(text)); }) &&
                again == text,
            "a plan reads back as it was written");
    static_cast<void>(iceberg::write_group(AnyFs(MemoryFs()), plan, 0, {.threads = 1}));
}

std::vector<std::string> compaction_seeds() {
    test::IcebergRows table(3);
    table.append({1, 2});
    table.upsert({2, 3});
    table.delete_rows({1});
    return {iceberg::format_compaction_plan(iceberg::plan_compaction(table.open()))};
}

const Registration plan_target("saved_plans", {saved_plans, plan_seeds});
const Registration compaction_target("compaction_plans", {compaction_plans, compaction_seeds});

}  // namespace
}  // namespace dredge::fuzz
