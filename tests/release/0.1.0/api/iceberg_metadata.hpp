#pragma once

#include <dredge/iceberg.hpp>

#include "core_models.hpp"

namespace pin {

__extension__ using Wide = __int128;

static_assert(std::same_as<iceberg::Int128, Wide>);
static_assert(std::same_as<iceberg::Properties, TextMap>);
static_assert(
    std::same_as<iceberg::Value, std::variant<std::monostate, std::int64_t, double, iceberg::Decimal, std::string>>);
static_assert(std::three_way_comparable<iceberg::Decimal>);
static_assert(std::copyable<iceberg::Table>);

PIN_FIELDS(iceberg::Decimal, FIELD(unscaled, Wide));
PIN_FIELDS(iceberg::Type, FIELD(kind, iceberg::TypeKind), FIELD(name, std::string), FIELD(scale, int));
PIN_FIELDS(iceberg::Transform, FIELD(kind, iceberg::Transform::Kind), FIELD(name, std::string),
           FIELD(parameter, std::int32_t));
PIN_FIELDS(iceberg::Column, FIELD(id, std::int32_t), FIELD(path, Names), FIELD(type, iceberg::Type),
           FIELD(required, bool), FIELD(repeated, bool));
PIN_FIELDS(iceberg::Schema, FIELD(id, std::int32_t), FIELD(columns, std::vector<iceberg::Column>));
PIN_FIELDS(iceberg::PartitionField, FIELD(id, std::int32_t), FIELD(name, std::string), FIELD(source_id, std::int32_t),
           FIELD(transform, iceberg::Transform), FIELD(type, iceberg::Type));
PIN_FIELDS(iceberg::PartitionSpec, FIELD(id, std::int32_t), FIELD(fields, std::vector<iceberg::PartitionField>));
PIN_FIELDS(iceberg::Snapshot, FIELD(id, std::int64_t), FIELD(parent_id, std::optional<std::int64_t>),
           FIELD(sequence_number, std::int64_t), FIELD(timestamp, Time), FIELD(schema_id, std::optional<std::int32_t>),
           FIELD(manifest_list, std::string), FIELD(manifests, Names), FIELD(summary, TextMap));
PIN_FIELDS(iceberg::Ref, FIELD(snapshot_id, std::int64_t), FIELD(is_branch, bool),
           FIELD(min_snapshots_to_keep, std::optional<std::int64_t>), FIELD(max_snapshot_age, std::optional<Duration>),
           FIELD(max_ref_age, std::optional<Duration>));
PIN_FIELDS(iceberg::HistoryEntry, FIELD(timestamp, Time), FIELD(snapshot_id, std::int64_t));
PIN_FIELDS(iceberg::StatisticsFile, FIELD(snapshot_id, std::int64_t), FIELD(path, std::string));
PIN_FIELDS(iceberg::Metadata, FIELD(format_version, int), FIELD(uuid, std::string), FIELD(location, std::string),
           FIELD(last_updated, Time), FIELD(properties, TextMap), FIELD(schemas, std::vector<iceberg::Schema>),
           FIELD(current_schema_id, std::int32_t), FIELD(specs, std::vector<iceberg::PartitionSpec>),
           FIELD(default_spec_id, std::int32_t), FIELD(snapshots, std::vector<iceberg::Snapshot>),
           FIELD(current_snapshot_id, std::optional<std::int64_t>),
           FIELD(refs, std::map<std::string, iceberg::Ref, std::less<>>),
           FIELD(history, std::vector<iceberg::HistoryEntry>), FIELD(previous_files, Names),
           FIELD(statistics, std::vector<iceberg::StatisticsFile>),
           FIELD(partition_statistics, std::vector<iceberg::StatisticsFile>));
PIN_FIELDS(iceberg::SnapshotChoice, FIELD(id, std::optional<std::int64_t>), FIELD(ref, std::optional<std::string>),
           FIELD(as_of, std::optional<Time>));
PIN_FIELDS(iceberg::ChosenSnapshot, FIELD(snapshot, const iceberg::Snapshot*), FIELD(schema, const iceberg::Schema*));

inline void iceberg_values(const iceberg::Type& type, const iceberg::Value& value) {
    using Kind = iceberg::TypeKind;
    enumerators({Kind::boolean, Kind::int32, Kind::int64, Kind::float32, Kind::float64, Kind::decimal, Kind::date,
                 Kind::time, Kind::timestamp, Kind::timestamptz, Kind::timestamp_ns, Kind::timestamptz_ns, Kind::string,
                 Kind::uuid, Kind::fixed, Kind::binary, Kind::other});

    returns<iceberg::Type>(iceberg::parse_type(text));
    returns<std::optional<iceberg::Value>>(iceberg::decode_value(type, text));
    returns<std::string>(iceberg::format_value(type, value));
    returns<std::string>(iceberg::format_value(given<iceberg::PartitionField>(), value));
}

inline void iceberg_transforms(const iceberg::Transform& transform, const iceberg::Type& type) {
    using enum iceberg::Transform::Kind;
    enumerators({identity, bucket, truncate, year, month, day, hour, none, unknown});

    returns<iceberg::Transform>(iceberg::parse_transform(text));
    returns<std::optional<iceberg::Value>>(iceberg::apply_transform(transform, type, given<iceberg::Value>()));
    returns<iceberg::Type>(iceberg::result_type(transform, type));
}

inline void iceberg_metadata(const iceberg::Metadata& metadata, std::int32_t id) {
    returns<std::string>(given<iceberg::Column>().name());
    returns<const iceberg::Column*>(given<iceberg::Schema>().column(id));
    returns<bool>(given<iceberg::PartitionSpec>().is_partitioned());
    returns<std::optional<std::int64_t>>(given<iceberg::Snapshot>().figure(text));

    returns<iceberg::Metadata>(iceberg::parse_metadata(text));
    returns<iceberg::Metadata>(iceberg::parse_metadata(text, text));
    returns<const iceberg::Snapshot*>(metadata.snapshot(number));
    returns<const iceberg::Schema*>(metadata.schema(id));
    returns<const iceberg::PartitionSpec*>(metadata.spec(id));
    returns<const iceberg::Column*>(metadata.column(id));
    returns<iceberg::ChosenSnapshot>(iceberg::choose_snapshot(metadata));
    returns<iceberg::ChosenSnapshot>(iceberg::choose_snapshot(metadata, given<iceberg::SnapshotChoice>()));
}

inline void iceberg_tables(const iceberg::Table& table, const iceberg::Metadata& metadata) {
    returns<iceberg::Table>(iceberg::open_table(fs, text));
    takes<iceberg::Table>({metadata, string, string});
    returns<iceberg::Table>(iceberg::Table(metadata, string, string, string));
    returns<iceberg::Table>(iceberg::Table(metadata, string, string, string, given<Names>()));
    returns<const iceberg::Metadata&>(table.metadata());
    returns<const std::string&>(table.root());
    returns<const std::string&>(table.metadata_file());
    returns<bool>(table.is_guess());
    returns<const std::string&>(table.doubt());
    returns<const Names&>(table.hint_trail());
    returns<bool>(table.is_moved());
    returns<std::string>(table.resolve(text));
    returns<Names>(table.notices());
}

}  // namespace pin
