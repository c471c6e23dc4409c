#pragma once

#include <dredge/codec/avro/writer.hpp>
#include <dredge/hudi/detail/metadata.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The Avro records that Dredge puts on a timeline. Hudi finds its classes by their names, and gives defaults to the
// fields that are left out here.
namespace dredge::hudi::detail {

/// The entry of a plan's `extraMetadata` by which Dredge knows its own.
inline constexpr const char* planner_key = "scheduled_by";
inline constexpr const char* planner_name = "Dredge";

namespace shapes {

inline Json optional(Json type) { return Json::array({"null", std::move(type)}); }
inline Json list_of(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }
inline Json map_of(Json values) { return {{"type", "map"}, {"values", std::move(values)}}; }

inline Json record(const char* name, const std::vector<std::pair<const char*, Json>>& fields) {
    Json type{{"type", "record"}, {"name", name}, {"namespace", "org.apache.hudi.avro.model"}};
    for (const auto& [field, field_type] : fields) {
        type["fields"].push_back({{"name", field}, {"type", field_type}});
    }
    return type;
}

inline Json version() { return Json::array({"int", "null"}); }

inline Json clean_plan() {
    const Json instant =
        record("HoodieActionInstant", {{"timestamp", "string"}, {"action", "string"}, {"state", "string"}});
    const Json file =
        record("HoodieCleanFileInfo", {{"filePath", optional("string")}, {"isBootstrapBaseFile", optional("boolean")}});
    return record("HoodieCleanerPlan", {{"earliestInstantToRetain", optional(instant)},
                                        {"lastCompletedCommitTimestamp", "string"},
                                        {"policy", "string"},
                                        {"filesToBeDeletedPerPartition", optional(map_of(list_of("string")))},
                                        {"version", version()},
                                        {"filePathsToBeDeletedPerPartition", optional(map_of(list_of(file)))},
                                        {"partitionsToBeDeleted", optional(list_of("string"))},
                                        {"extraMetadata", optional(map_of("string"))}});
}

inline Json clean() {
    const Json partition = record("HoodieCleanPartitionMetadata", {{"partitionPath", "string"},
                                                                   {"policy", "string"},
                                                                   {"deletePathPatterns", list_of("string")},
                                                                   {"successDeleteFiles", list_of("string")},
                                                                   {"failedDeleteFiles", list_of("string")},
                                                                   {"isPartitionDeleted", optional("boolean")}});
    return record("HoodieCleanMetadata",
                  {{"startCleanTime", "string"},
                   {"timeTakenInMillis", "long"},
                   {"totalFilesDeleted", "int"},
                   {"earliestCommitToRetain", "string"},
                   {"lastCompletedCommitTimestamp", "string"},
                   {"partitionMetadata", map_of(partition)},
                   {"version", version()},
                   {"bootstrapPartitionMetadata", optional(map_of("HoodieCleanPartitionMetadata"))},
                   {"extraMetadata", optional(map_of("string"))}});
}

inline Json compaction_plan() {
    const Json operation = record("HoodieCompactionOperation", {{"baseInstantTime", optional("string")},
                                                                {"deltaFilePaths", optional(list_of("string"))},
                                                                {"dataFilePath", optional("string")},
                                                                {"fileId", optional("string")},
                                                                {"partitionPath", optional("string")},
                                                                {"metrics", optional(map_of("double"))}});
    return record("HoodieCompactionPlan", {{"operations", optional(list_of(operation))},
                                           {"extraMetadata", optional(map_of("string"))},
                                           {"version", version()},
                                           {"missingSchedulePartitions", optional(list_of("string"))}});
}

inline Json commit() {
    std::vector<std::pair<const char*, Json>> figures;
    for (const char* name : {"fileId", "path", "prevCommit", "partitionPath", "prevBaseFile"}) {
        figures.emplace_back(name, optional("string"));
    }
    for (const char* name :
         {"numWrites", "numDeletes", "numUpdateWrites", "numInserts", "totalWriteBytes", "totalWriteErrors",
          "fileSizeInBytes", "totalLogRecords", "totalLogFilesCompacted", "totalLogSizeCompacted"}) {
        figures.emplace_back(name, optional("long"));
    }
    return record("HoodieCommitMetadata",
                  {{"partitionToWriteStats", optional(map_of(list_of(record("HoodieWriteStat", figures))))},
                   {"compacted", optional("boolean")},
                   {"extraMetadata", optional(map_of("string"))},
                   {"version", version()},
                   {"operationType", optional("string")}});
}

}  // namespace shapes

/// For the types that `shapes` uses. Each union is of null and one other.
inline void json_to_avro(const Json& value, const avro::Type& type, avro::Encoder& out) {
    switch (type.kind) {
        case avro::Kind::choice: {
            const auto fits = [&](const avro::Type* branch) {
                return (branch->kind == avro::Kind::null) == value.is_null();
            };
            const auto branch = std::ranges::find_if(type.branches, fits);
            json_to_avro(value, **branch, out.add_long(branch - type.branches.begin()));
            break;
        }
        case avro::Kind::record:
            for (const avro::Field& field : type.fields) {
                json_to_avro(member(value, field.name.c_str()), *field.type, out);
            }
            break;
        case avro::Kind::array:
        case avro::Kind::map:
            if (!value.empty()) {
                out.add_long(std::ssize(value));
            }
            for (const auto& item : value.items()) {
                json_to_avro(item.value(), *type.items, type.kind == avro::Kind::map ? out.add_bytes(item.key()) : out);
            }
            out.add_long(0);
            break;
        case avro::Kind::string: out.add_bytes(text_of(value)); break;
        case avro::Kind::boolean: out.add_boolean(value.get<bool>()); break;
        case avro::Kind::float64: out.add_double(value.get<double>()); break;
        case avro::Kind::null: break;
        default: out.add_long(value.get<std::int64_t>());
    }
}

inline std::string avro_file_of(const Json& value, const Json& shape) {
    const std::string schema = shape.dump();
    avro::Encoder record;
    json_to_avro(value, avro::Schema(schema).root(), record);
    avro::Writer file(schema, {.codec = "null"});
    file.add(record.bytes);
    return std::move(file).finish();
}

}  // namespace dredge::hudi::detail
