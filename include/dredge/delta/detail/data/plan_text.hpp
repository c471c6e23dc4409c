#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/delta/compaction_plan.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/rewrite/run.hpp>

#include <cstddef>
#include <string>

// A compaction's plan as it travels to another machine.
namespace dredge::delta::detail {

using namespace dredge::detail;

inline constexpr StoredFormat compaction_format{"dredge-delta-compaction", 1};

inline std::string plan_text(const CompactionPlan& plan) {
    JsonValue document = compaction_format.start();
    document.update({{"table", plan.table},
                     {"version", plan.version},
                     {"stamp", plan.stamp},
                     {"table_actions", plan.table_actions}});
    document.update(rewrite::as_json(plan.options, plan.packing));
    return stored_text(document);
}

inline rewrite::Errand errand_for(const CompactionPlan& plan, std::size_t index) {
    const rewrite::Group& group = plan.packing.group(index, plan.table);
    const CompactionPlan alone{.table = plan.table,
                               .version = plan.version,
                               .stamp = plan.stamp,
                               .table_actions = plan.table_actions,
                               .options = plan.options.for_writing(),
                               .packing = {.groups = {group}}};
    return {plan_text(alone), rewrite::fingerprint_of(group)};
}

}  // namespace dredge::delta::detail
