#include "lake/rewriting.hpp"

namespace dredge::cli {

void add_delta_rewrites(Command& /*group*/) {}
void add_delta_rows(Command& /*group*/) {}
void add_hudi_rewrites(Command& /*group*/) {}
void add_iceberg_rewrites(Command& /*group*/) {}
void add_iceberg_rows(Command& /*group*/) {}
void add_trace(Command& /*root*/) {}
void prepare_for_rewrites(bool /*is_on_store*/) {}
std::vector<lake::AnyJob> rewrite_jobs() { return {}; }
std::vector<lake::AnyJob> saved_plan_jobs() { return {}; }

}  // namespace dredge::cli
