#pragma once

#include "command.hpp"

namespace dredge::cli {

void add_delta_jobs(Command& group);
void add_delta_reading(Command& group);
void add_history(Command& root);
void add_hudi_reading(Command& group);
void add_hudi_jobs(Command& group);
void add_iceberg_jobs(Command& group);
void add_iceberg_reading(Command& group);
void add_merge(Command& root);
void add_surveys(Command& root);
void add_sweeps(Command& root);
void add_trash(Command& root);

}  // namespace dredge::cli
