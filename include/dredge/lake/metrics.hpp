#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/requests.hpp>

#include <span>
#include <string>

namespace dredge::lake {

/// A sweep in Prometheus' text format. `receipts` is empty if the plans were not applied.
[[nodiscard]] std::string sweep_metrics(std::span<const TablePlan> plans, std::span<const TableReceipt> receipts,
                                        bool trashed, Time finished);

/// The same, with each outcome of the tables and of the whole run. A run that ended early has only an `error`.
[[nodiscard]] std::string sweep_metrics(const SweepOutcome& outcome);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/metrics.hpp>
#endif
