#pragma once

#include <dredge/lake/detail/policy/table_policy.hpp>
#include <dredge/lake/requests.hpp>
#include <dredge/table/detail/claims.hpp>

#include <span>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// A sentence for each pattern that matches nothing, and for a lake without a table. `policy` may be null.
/// Those of the search are among its own results, and `of_search` adds them.
inline std::vector<std::string> unmatched_patterns(const Lake& lake, const Policy* policy, bool of_search) {
    std::vector<std::string> notices = policy != nullptr ? unmatched_rules(*policy, lake) : std::vector<std::string>{};
    for (const auto* patterns : {&lake.unused_includes, &lake.unused_excludes}) {
        for (const std::string& pattern : of_search ? *patterns : std::vector<std::string>{}) {
            notices.push_back("The pattern " + in_quotes(pattern) + " matches no table.");
        }
    }
    if (lake.tables.empty()) {
        notices.emplace_back("No table was found.");
    }
    return notices;
}

/// What a strict run fails for in the search.
inline std::vector<std::string> doubts_about(const Lake& lake, const Policy* policy) {
    std::vector<std::string> doubts = unmatched_patterns(lake, policy, true);
    for (const Failure& failure : lake.forbidden) {
        doubts.push_back("The namespace " + in_quotes(failure.path) + " may not be listed.");
    }
    return doubts;
}

/// The same in one table.
inline void add_doubts_about(const TableOutcome& table, std::vector<std::string>& doubts) {
    const std::string name = in_quotes(table.catalog_name.empty() ? table.path : table.catalog_name);
    if (!table.skip_reason.empty()) {
        doubts.push_back("The table " + name + " is skipped.");
    }
    for (const Setback& setback : table.setbacks) {
        if (setback.reason.code == "unsafe_here"_code) {
            doubts.push_back("The job " + setback.job + " is skipped on " + name + ".");
        }
    }
}

/// And in the tables in sight that are not worked on, whose files the others may hold.
inline void add_unknown_needs(const TablePlan& any, std::vector<std::string>& doubts) {
    for (const Needs& needs : any.claims ? std::span(any.claims->tables()) : std::span<const Needs>{}) {
        if (!needs.problem.empty()) {
            doubts.push_back("Dredge cannot read " + needs.table + ".");
        }
    }
}

}  // namespace dredge::lake::detail
