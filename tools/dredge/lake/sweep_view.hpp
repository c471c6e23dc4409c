#pragma once

#include <dredge/lake/requests.hpp>

#include "console.hpp"
#include "lake/flags.hpp"

#include <string>

namespace dredge::cli {

/// Prints a sweep's plan or receipt, and sets the exit status. `root` is empty if the tables were found under none.
void show_sweep(Console& console, const lake::SweepOutcome& outcome, const std::string& root,
                const CatalogFlags& catalog);

/// "3 done, 1 refused", from an object of counts.
[[nodiscard]] std::string format_outcomes(const Json& counts);

}  // namespace dredge::cli
