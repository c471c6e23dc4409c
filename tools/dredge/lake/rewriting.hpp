#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include "command.hpp"

#include <vector>

// What needs the component lake_rewrite. A build without it has neither the commands nor the jobs.
namespace dredge::cli {

void add_delta_rewrites(Command& group);
void add_delta_rows(Command& group);
void add_hudi_rewrites(Command& group);
void add_iceberg_rewrites(Command& group);
void add_iceberg_rows(Command& group);
void add_trace(Command& root);

/// Tunes the allocator. Call it before any thread starts.
void prepare_for_rewrites(bool is_on_store);

/// Those that a sweep may run.
[[nodiscard]] std::vector<lake::AnyJob> rewrite_jobs();
/// Those that a saved plan may name, beyond the cleaners.
[[nodiscard]] std::vector<lake::AnyJob> saved_plan_jobs();

}  // namespace dredge::cli
