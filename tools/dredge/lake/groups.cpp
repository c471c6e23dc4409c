#include "commands.hpp"
#include "lake/groups.hpp"
#include "lake/policies.hpp"
#include "lake/rewriting.hpp"

namespace dredge::cli {

void add_lake_commands(Command& root) {
    Command delta = root.group("delta", "Delta Lake tables");
    add_delta_jobs(delta);
    add_delta_rewrites(delta);
    add_delta_reading(delta);
    add_delta_rows(delta);
    Command hudi = root.group("hudi", "Apache Hudi tables");
    add_hudi_reading(hudi);
    add_hudi_jobs(hudi);
    add_hudi_rewrites(hudi);
    Command iceberg = root.group("iceberg", "Apache Iceberg tables");
    add_iceberg_reading(iceberg);
    add_iceberg_rows(iceberg);
    add_iceberg_jobs(iceberg);
    add_iceberg_rewrites(iceberg);
    add_surveys(root);
    add_sweeps(root);
    add_policy_commands(root);
    add_history(root);
    add_trash(root);
    add_trace(root);
    add_merge(root);
}

}  // namespace dredge::cli
