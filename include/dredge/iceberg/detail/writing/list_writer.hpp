#pragma once

#include <dredge/iceberg/commit.hpp>
#include <dredge/iceberg/detail/writing/manifest_writer.hpp>

#include <span>
#include <string>

namespace dredge::iceberg::detail {

inline void add_summaries(avro::Encoder& out, std::span<const PartitionSummary> summaries, const PartitionSpec* spec) {
    const bool is_known = spec != nullptr && spec->fields.size() == summaries.size();
    out.add_long(is_known ? 1 : 0);
    if (!is_known) {
        return;
    }
    for (const PartitionSummary& summary : summaries) {
        out.add_long(1).add_boolean(summary.has_null);
        summary.has_nan ? out.add_long(1).add_boolean(*summary.has_nan) : out.add_long(0);
        add_optional(out, summary.lower);
        add_optional(out, summary.upper);
    }
    out.add_long(0);
}

/// From format version 2, each manifest needs all its counts.
inline std::string encode_list_row(const Manifest& manifest, const Metadata& metadata, std::int64_t sequence_number) {
    const int version = metadata.format_version;
    const auto settled = [&](std::int64_t number) { return number == next_sequence_number ? sequence_number : number; };
    avro::Encoder out;
    out.add_bytes(manifest.path).add_long(manifest.bytes).add_long(manifest.spec_id);
    if (version >= 2) {
        out.add_long(manifest.holds_deletes ? 1 : 0)
            .add_long(settled(manifest.sequence_number))
            .add_long(settled(manifest.min_sequence_number));
    }
    out.add_long(manifest.added_snapshot_id.value());
    for (const EntryCounts& counts : {manifest.files, manifest.records}) {
        for (const std::optional<std::int64_t>& count : {counts.added, counts.existing, counts.deleted}) {
            version == 1 ? add_optional(out, count) : void(out.add_long(count.value()));
        }
    }
    add_summaries(out, manifest.partitions, metadata.spec(manifest.spec_id));
    add_optional(out, manifest.key_metadata);
    if (version >= 3) {
        add_optional(out, manifest.first_row_id);
    }
    return std::move(out.bytes);
}

/// The manifest list of `added`. From format version 3 it gives out row ids, and counts them in `added`.
inline std::string encode_list(std::span<const Manifest> manifests, const Metadata& metadata, AddSnapshot& added) {
    const Snapshot& snapshot = added.snapshot;
    avro::WriterOptions options{
        .metadata = {{"snapshot-id", std::to_string(snapshot.id)},
                     {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
                     {"format-version", std::to_string(metadata.format_version)}}};
    if (metadata.format_version >= 2) {
        options.metadata["sequence-number"] = std::to_string(snapshot.sequence_number);
    }
    if (added.first_row_id) {
        options.metadata["first-row-id"] = std::to_string(*added.first_row_id);
    }
    avro::Writer list(list_schema(metadata.format_version), std::move(options));
    for (Manifest manifest : manifests) {
        if (added.first_row_id && !manifest.holds_deletes && !manifest.first_row_id) {
            manifest.first_row_id = wrapping_add(*added.first_row_id, added.added_rows);
            added.added_rows = wrapping_add(added.added_rows, manifest.records.live().value());
        }
        list.add(encode_list_row(manifest, metadata, snapshot.sequence_number));
    }
    return std::move(list).finish();
}

}  // namespace dredge::iceberg::detail
