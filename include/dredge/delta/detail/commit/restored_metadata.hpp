#pragma once

#include <dredge/delta/detail/commit/actions_json.hpp>

#include <algorithm>
#include <string>

namespace dredge::delta::detail {

/// Numbers that have been handed out must never be handed out again.
inline void keep_identity_marks(JsonValue& old, const JsonValue& current) {
    constexpr const char* mark = "delta.identity.highWaterMark";
    if (current.value("schemaString", "").find(mark) == std::string::npos || old.value("schemaString", "").empty()) {
        return;
    }
    const auto identity_of = [](const JsonValue& field) {
        return field.at("metadata").value("delta.columnMapping.physicalName", field.value("name", ""));
    };
    const JsonValue now = JsonValue::parse(current["schemaString"].get<std::string>());
    JsonValue schema = JsonValue::parse(old["schemaString"].get<std::string>());
    for (JsonValue& field : schema.at("fields")) {
        for (const JsonValue& later : now.at("fields")) {
            if (later.at("metadata").contains(mark) && field.at("metadata").contains("delta.identity.start") &&
                identity_of(field) == identity_of(later)) {
                field["metadata"][mark] = later["metadata"][mark];
            }
        }
    }
    old["schemaString"] = schema.dump();
}

/// The metaData action that puts an older version's back. Null if the table has it already.
inline JsonValue restored_metadata(const TableActions& older, const TableActions& latest) {
    JsonValue old = JsonValue::parse(older.metadata->json).at("metaData");
    const JsonValue current = JsonValue::parse(latest.metadata->json).at("metaData");
    const auto stays = [](const std::string& name) {
        const std::string lowered = lower_case(name);
        return lowered == "delta.columnmapping.maxcolumnid" || lowered == "delta.rowtrackingsuspended" ||
               lowered == "delta.requirecheckpointprotectionbeforeversion" ||
               lowered.starts_with("delta.enableincommittimestamps") || lowered.starts_with("delta.incommittimestamp");
    };
    auto properties = older.metadata->value.properties;
    std::erase_if(properties, [&](const auto& property) { return stays(property.first); });
    for (const auto& property : latest.metadata->value.properties) {
        if (stays(property.first)) {
            properties.insert(property);
        }
    }
    old["configuration"] = properties;
    old["id"] = current.value("id", "");
    keep_identity_marks(old, current);
    const auto is_same = [&](const char* key) {
        return old.value(key, JsonValue()) == current.value(key, JsonValue());
    };
    const bool is_unchanged =
        properties == latest.metadata->value.properties &&
        std::ranges::all_of(std::array{"schemaString", "partitionColumns", "name", "description"}, is_same);
    return is_unchanged ? JsonValue() : JsonValue{{"metaData", std::move(old)}};
}

}  // namespace dredge::delta::detail
