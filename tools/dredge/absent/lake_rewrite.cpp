#include "lake/rewriting.hpp"

namespace dredge::cli {

void add_delta_rewrites(Command& /*group*/) {}
void add_delta_rows(Command& /*group*/) {}
void add_hudi_rewrites(Command& /*group*/) {}
void add_iceberg_rewrites(Command& /*group*/) {}
void add_iceberg_rows(Command& /*group*/) {}
std::vector<lake::AnyJob> rewrite_jobs() { return {}; }

}  // namespace dredge::cli
