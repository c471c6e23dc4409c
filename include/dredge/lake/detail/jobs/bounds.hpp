#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/table/surroundings.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::lake::detail {

/// Holds a plan from outside the library to the rules that Dredge's own planners keep by themselves.
/// Throws `refused` if it is for another folder than `table`, or reaches a place that the user did not name.
inline void keep_to_surroundings(Plan& plan, std::string_view table, const Surroundings& surroundings) {
    if (normal_location(plan.root) != normal_location(table)) {
        throw Error(ErrorKind::refused, table, "the job's plan is for another folder, " + in_quotes(plan.root));
    }
    for (const std::string& place : plan.places) {
        const auto holds_it = [&](const std::string& named) {
            return is_at_or_under(normal_location(place), normal_location(named));
        };
        if (std::ranges::none_of(surroundings.places, holds_it)) {
            throw Error(ErrorKind::refused, place, "the job's plan reaches this place, which was not named");
        }
    }
    const Reason obstacle = plan.prerequisite.empty() ? Reason{} : surroundings.why_kept(plan.prerequisite);
    hold_back(plan, [&](std::string_view path) { return obstacle.empty() ? surroundings.why_kept(path) : obstacle; });
}

}  // namespace dredge::lake::detail
