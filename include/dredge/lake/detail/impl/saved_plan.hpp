#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/jobs/plan_format.hpp>
#include <dredge/lake/jobs/hudi.hpp>
#include <dredge/lake/saved_plan.hpp>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

DREDGE_INLINE std::string format_saved_plan(const SavedPlan& plan) {
    detail::Json document = detail::plan_format.start();
    document.update({{"created", format_time(plan.created)},
                     {"trash", plan.trash},
                     {"lake", plan.lake},
                     {"whole_catalog", plan.whole_catalog},
                     {"data_locations", plan.data_locations},
                     {"tables", detail::Json::array()}});
    for (const TablePlan& table : plan.tables) {
        detail::Json jobs = detail::Json::array();
        for (const JobPlan& job : table.jobs) {
            jobs.push_back(detail::job_to_json(job));
        }
        if (!jobs.empty()) {
            document["tables"].push_back({{"path", table.path},
                                          {"format", to_string(table.format)},
                                          {"catalog_name", table.catalog_name},
                                          {"jobs", std::move(jobs)}});
        }
    }
    return detail::stored_text(std::move(document));
}

DREDGE_INLINE SavedPlan parse_saved_plan(std::string_view text, std::string_view path, std::span<const AnyJob> jobs) {
    const std::vector<AnyJob> standard = sweep_jobs();
    std::vector<AnyJob> known(jobs.begin(), jobs.end());
    known.insert(known.end(), standard.begin(), standard.end());
    return detail::plan_format.parse(text, path, [&](const detail::Json& document) {
        try {
            SavedPlan plan{parse_time(document.at("created").get<std::string>()), document.at("trash").get<bool>()};
            plan.lake = document.value("lake", "");
            plan.whole_catalog = document.value("whole_catalog", false);
            plan.data_locations = document.value("data_locations", plan.data_locations);
            for (const detail::Json& table : document.at("tables").get_ref<const detail::Json::array_t&>()) {
                plan.tables.push_back(detail::table_from_json(table, known));
            }
            return plan;
        } catch (const Error& error) {
            throw Error(ErrorKind::corrupt, path, error.message());
        }
    });
}

}  // namespace dredge::lake
