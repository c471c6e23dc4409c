#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/json.hpp>

namespace dredge::hudi {

DREDGE_INLINE JsonValue as_json(const FileGroup& group) {
    JsonValue logs = JsonValue::array();
    for (const DataFile& log : group.current.logs) {
        logs.push_back(log.path);
    }
    return {{"partition", group.partition},
            {"file_id", group.id},
            {"base_file", group.current.base ? JsonValue(group.current.base->path) : JsonValue()},
            {"base_bytes", group.current.base_bytes()},
            {"log_paths", logs},
            {"log_bytes", group.current.log_bytes()},
            {"superseded_slices", group.superseded.size()},
            {"superseded_bytes", group.superseded_bytes()},
            {"replaced", group.is_replaced},
            {"compaction_pending", group.has_pending_compaction},
            {"missing_paths", group.missing_paths}};
}

DREDGE_INLINE JsonValue as_json(const Table& table) {
    JsonValue timeline = JsonValue::array();
    for (const Instant& instant : table.timeline) {
        timeline.push_back(
            {{"instant", instant.time},
             {"action", instant.action},
             {"state", to_string(instant.state)},
             {"completion", instant.completion_time.empty() ? JsonValue() : JsonValue(instant.completion_time)},
             {"archived", instant.is_archived}});
    }
    JsonValue groups = JsonValue::array();
    for (const FileGroup& group : table.file_groups) {
        groups.push_back(as_json(group));
    }
    return {{"name", table.config.name},
            {"table_type", to_string(table.config.type)},
            {"table_version", table.config.version},
            {"merge_mode", to_string(table.config.merge_mode)},
            {"key_fields", table.config.key_fields},
            {"ordering_fields", table.config.ordering_fields},
            {"timeline", timeline},
            {"file_groups", groups}};
}

}  // namespace dredge::hudi
