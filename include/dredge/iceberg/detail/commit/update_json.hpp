#pragma once

#include <dredge/iceberg/commit.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>

// The parts of an update that a metadata file and the REST protocol spell alike.
namespace dredge::iceberg::detail {

inline Json snapshot_json(const AddSnapshot& update, int format_version) {
    const Snapshot& snapshot = update.snapshot;
    if (snapshot.manifest_list.empty() || !snapshot.summary.contains("operation") ||
        update.first_row_id.has_value() != (format_version >= 3) || update.added_rows < 0) {
        throw Error(ErrorKind::invalid_argument, "",
                    "a new snapshot needs a manifest list, an operation in its summary, and from format version 3, and "
                    "only then, its row ids");
    }
    Json json{{"snapshot-id", snapshot.id},
              {"timestamp-ms", snapshot.timestamp.time_since_epoch().count()},
              {"manifest-list", snapshot.manifest_list},
              {"summary", snapshot.summary}};
    if (snapshot.parent_id) {
        json["parent-snapshot-id"] = *snapshot.parent_id;
    }
    if (snapshot.schema_id) {
        json["schema-id"] = *snapshot.schema_id;
    }
    if (format_version >= 2) {
        json["sequence-number"] = snapshot.sequence_number;
    }
    if (update.first_row_id) {
        json["first-row-id"] = *update.first_row_id;
        json["added-rows"] = update.added_rows;
    }
    return json;
}

inline Json ref_json(const Ref& ref) {
    Json json{{"snapshot-id", ref.snapshot_id}, {"type", ref.is_branch ? "branch" : "tag"}};
    if (ref.min_snapshots_to_keep) {
        json["min-snapshots-to-keep"] = *ref.min_snapshots_to_keep;
    }
    if (ref.max_snapshot_age) {
        json["max-snapshot-age-ms"] = ref.max_snapshot_age->count();
    }
    if (ref.max_ref_age) {
        json["max-ref-age-ms"] = ref.max_ref_age->count();
    }
    return json;
}

}  // namespace dredge::iceberg::detail
