#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/iceberg/compact/plan.hpp>
#include <dredge/iceberg/detail/data/records.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/rewrite/run.hpp>

#include <cstddef>
#include <map>
#include <string>

// A compaction's plan as it travels to another machine.
namespace dredge::iceberg::detail {

inline constexpr StoredFormat compaction_format{"dredge-iceberg-compaction", 1};

/// `metadata` is the plan's definition, parsed.
inline std::string plan_text(const CompactionPlan& plan, const Metadata& metadata) {
    JsonValue document = compaction_format.start();
    document.update({{"table", plan.table},
                     {"snapshot_id", plan.snapshot_id ? JsonValue(std::to_string(*plan.snapshot_id)) : JsonValue()},
                     {"sequence_number", plan.sequence_number},
                     {"definition", plan.definition},
                     {"data_folder", plan.data_folder},
                     {"recorded_data_folder", plan.recorded_data_folder},
                     {"deletes_removed", plan.deletes_removed},
                     {"deletes", JsonValue::array()}});
    document.update(rewrite::as_json(plan.options, plan.packing));
    for (const ContentFile& file : plan.deletes) {
        document["deletes"].push_back(record_of(file, metadata));
    }
    return stored_text(document);
}

/// It has only the deletes that apply to the group, so the inputs' records name them by other positions.
inline rewrite::Errand errand_for(const CompactionPlan& plan, std::size_t index, const Metadata& metadata) {
    CompactionPlan alone{.table = plan.table,
                         .snapshot_id = plan.snapshot_id,
                         .sequence_number = plan.sequence_number,
                         .definition = plan.definition,
                         .data_folder = plan.data_folder,
                         .recorded_data_folder = plan.recorded_data_folder,
                         .options = plan.options.for_writing(),
                         .packing = {.groups = {plan.packing.group(index, plan.table)}}};
    std::map<std::uint64_t, std::size_t> positions;
    for (rewrite::Input& input : alone.packing.groups.front().inputs) {
        const ListedFile listed = input_in(input, metadata, plan.deletes.size());
        RowSet::Builder applying;
        listed.deletes.for_each([&](std::uint64_t old_position) {
            const auto [position, is_new] = positions.try_emplace(old_position, alone.deletes.size());
            if (is_new) {
                alone.deletes.push_back(plan.deletes[old_position]);
            }
            applying.add(position->second);
        });
        input.record = input_record(listed.file, std::move(applying).finish(), metadata);
    }
    return {plan_text(alone, metadata), rewrite::fingerprint_of(alone.packing.groups.front())};
}

}  // namespace dredge::iceberg::detail
