#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/jobs.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// Plans to review now and run later. Running one plans again, and deletes only what is in both.
struct SavedPlan {
    Time created{};
    bool trash = false;  ///< Move the files to the trash instead of deleting them.
    std::vector<TablePlan> tables{};
    /// The root under which other tables were looked for; empty if there was none. Look there again.
    std::string lake{};
    bool whole_catalog = false;  ///< All the tables of their catalog were in sight too.
    std::vector<std::string> data_locations{};
};

/// The plan as JSON. Tables without jobs are left out.
[[nodiscard]] std::string format_saved_plan(const SavedPlan& plan);

/// Throws `corrupt`, or `unsupported` for a newer format version. `path` is for messages.
/// `jobs` are those that it may name besides the standard ones.
[[nodiscard]] SavedPlan parse_saved_plan(std::string_view text, std::string_view path = {},
                                         std::span<const AnyJob> jobs = {});

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/saved_plan.hpp>
#endif
