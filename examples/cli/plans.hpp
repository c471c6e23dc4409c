#pragma once

#include <dredge/core/plan.hpp>

#include "console.hpp"

namespace dredge::cli {

[[nodiscard]] Json plan_json(const Plan& plan);
[[nodiscard]] Json receipt_json(const Receipt& receipt);

/// "0-9, 12" for Delta versions; a plain list for snapshot ids.
[[nodiscard]] std::string format_versions(const std::vector<std::int64_t>& versions);

/// Shows a plan for people or as JSON. The fields of `extra` are added to the JSON.
void show(Console& console, const Plan& plan, const Json& extra);
void show(Console& console, const Plan& plan);

/// Likewise for a receipt. A failed or stopped run sets the exit status to 1.
void show(Console& console, const Receipt& receipt, const Json& extra);
void show(Console& console, const Receipt& receipt);

/// The receipt of a run that moved its files to the trash, and so freed nothing.
void show_trashed(Console& console, const Receipt& receipt, const std::string& run);
void show_trash_advice(const std::string& run);

}  // namespace dredge::cli
