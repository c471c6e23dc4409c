#pragma once

#include <dredge/core/text.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/lake/requests.hpp>
#include <dredge/lake/table.hpp>

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

/// What a search could not see, and the patterns that matched nothing, as whole sentences.
[[nodiscard]] inline std::vector<std::string> notices_of(const Lake& found) {
    const std::string root = found.sight ? found.sight->root : "";
    std::vector<std::string> notices;
    for (const Failure& failure : found.unlisted) {
        const bool is_whole = failure.path.starts_with('/') || !is_local(failure.path);
        notices.push_back(join_path(is_whole ? "" : root, failure.path) + " was not searched: " + failure.error);
    }
    for (const Failure& failure : found.forbidden) {
        notices.push_back("The namespace " + format_quoted(failure.path) +
                          " may not be listed, so its tables are left out: " + failure.error);
    }
    if (root.empty() && !found.out_of_reach.empty()) {
        notices.push_back("The catalog also lists " + format_count(found.out_of_reach.size(), "Delta or Hudi table") +
                          ", such as " + format_quoted(found.out_of_reach.front()) +
                          ". To include them, name their place as ROOT or with option `data_locations`.");
    }
    for (const auto& [option, patterns] :
         {std::pair{"option `include` ", &found.unused_includes}, {"option `exclude` ", &found.unused_excludes}}) {
        for (const std::string& pattern : *patterns) {
            notices.push_back(option + format_quoted(pattern) +
                              " matches no table. Patterns start at ROOT, or are absolute.");
        }
    }
    return notices;
}

/// Those of each table and its jobs, each after the table's path, and then those of the whole sweep.
[[nodiscard]] inline std::vector<std::string> notices_of(const SweepOutcome& outcome) {
    std::vector<std::string> all;
    const auto add = [&](const TableOutcome& table, const std::set<std::string>& of_jobs) {
        std::set<std::string> notices = of_jobs;
        notices.insert(table.notices.begin(), table.notices.end());
        for (const std::string& notice : notices) {
            all.push_back(table.path + ": " + notice);
        }
    };
    for (std::size_t i = 0; i < outcome.plans.size(); ++i) {
        std::set<std::string> of_jobs;
        if (outcome.run.empty()) {
            for (const JobPlan& job : outcome.plans[i].jobs) {
                of_jobs.insert(job.plan.notices.begin(), job.plan.notices.end());
            }
            add(outcome.plans[i], of_jobs);
        } else {
            for (const JobReceipt& job : outcome.receipts[i].jobs) {
                of_jobs.insert(job.receipt.notices.begin(), job.receipt.notices.end());
            }
            add(outcome.receipts[i], of_jobs);
        }
    }
    all.insert(all.end(), outcome.notices.begin(), outcome.notices.end());
    return all;
}

}  // namespace dredge::lake
