#pragma once

#include <dredge/core/error.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/outcome.hpp>
#include <dredge/table/json.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

inline constexpr std::string_view history_folder = dredge::detail::receipts_folder;
inline constexpr Duration history_retention = std::chrono::days{90};

/// The totals of one stored receipt.
struct PastRun {
    std::string run{};
    Time started{};
    Time finished{};
    Outcome outcome = Outcome::done;
    std::uint64_t freed_bytes = 0;
    std::uint64_t trashed_bytes = 0;
    std::uint64_t rewritten_bytes = 0;
    std::uint64_t deferred_bytes = 0;
    JsonValue outcomes{};  ///< The count of tables for each.
    /// A line for each table that failed or was refused, or for the whole run.
    std::vector<std::string> problems{};
};

/// The runs of seven days.
struct WeekOfRuns {
    Time start{};
    std::uint64_t runs = 0;
    std::uint64_t troubled_runs = 0;  ///< They failed or were refused.
    std::uint64_t freed_bytes = 0;
    std::uint64_t rewritten_bytes = 0;
    std::uint64_t deferred_bytes = 0;  ///< What its last run left.
};

struct RunHistory {
    std::vector<PastRun> runs{};  ///< Oldest first.
    /// From that of the first run to the one that ends now.
    std::vector<WeekOfRuns> weeks{};
    /// Receipts that are damaged, or of a newer format version.
    std::vector<Error> unreadable{};
};

}  // namespace dredge::lake
