#pragma once

#include <dredge/iceberg/detail/manifests/layout.hpp>
#include <dredge/iceberg/files.hpp>

#include <array>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Decodes the records of manifest lists that share one Avro schema.
class ListLayout {
public:
    ListLayout(std::string_view schema, std::string_view path)
        : schema_(schema, path), steps_(compile_record<Id>(schema_.root(), manifest_fields, path)) {
        if (const auto step = std::ranges::find(steps_, Id::partitions, &Step<Id>::id); step != steps_.end()) {
            if (const avro::Type* items = step->type->without_null().items) {
                summary_steps_ = compile_record<Id>(items->without_null(), summary_fields, path);
            }
        }
    }

    /// Overwrites `manifest`, whose storage it reuses.
    void read(avro::Cursor& cursor, Manifest& manifest, bool with_partitions) const {
        manifest = {.path = std::move(manifest.path)};
        manifest.path.clear();
        for (const auto& [id, declared] : steps_) {
            const avro::Type& type = cursor.read_branch(*declared);
            if (type.kind == avro::Kind::null) {
                continue;
            }
            if (id == Id::other || (id == Id::partitions && !with_partitions)) {
                cursor.skip(type);
            } else if (id == Id::partitions) {
                cursor.read_items([&] { manifest.partitions.push_back(read_summary(cursor, *type.items)); });
            } else if (id == Id::path) {
                manifest.path = cursor.read_bytes();
            } else if (id == Id::key_metadata) {
                manifest.key_metadata = cursor.read_bytes();
            } else {
                store(id, cursor, manifest);
            }
        }
        cursor.require(!manifest.path.empty(), "a manifest has no path");
    }

private:
    enum class Id : std::int32_t {
        other = -1,
        path = 500,
        bytes = 501,
        spec_id = 502,
        added_snapshot_id = 503,
        added_files = 504,
        existing_files = 505,
        deleted_files = 506,
        partitions = 507,
        has_null = 509,
        lower = 510,
        upper = 511,
        added_records = 512,
        existing_records = 513,
        deleted_records = 514,
        sequence_number = 515,
        min_sequence_number = 516,
        content = 517,
        has_nan = 518,
        key_metadata = 519,
        first_row_id = 520,
    };

    static constexpr std::array<KnownField<Id>, 19> manifest_fields{{
        {Id::path, "manifest_path", avro::Kind::string, true},
        {Id::bytes, "manifest_length", avro::Kind::int64, true},
        {Id::spec_id, "partition_spec_id", avro::Kind::int64, true},
        {Id::added_snapshot_id, "added_snapshot_id", avro::Kind::int64},
        {Id::added_files, "added_files_count", avro::Kind::int64},
        {Id::existing_files, "existing_files_count", avro::Kind::int64},
        {Id::deleted_files, "deleted_files_count", avro::Kind::int64},
        {Id::partitions, "partitions", avro::Kind::array},
        {Id::added_records, "added_rows_count", avro::Kind::int64},
        {Id::existing_records, "existing_rows_count", avro::Kind::int64},
        {Id::deleted_records, "deleted_rows_count", avro::Kind::int64},
        {Id::sequence_number, "sequence_number", avro::Kind::int64},
        {Id::min_sequence_number, "min_sequence_number", avro::Kind::int64},
        {Id::content, "content", avro::Kind::int64},
        {Id::first_row_id, "first_row_id", avro::Kind::int64},
        {Id::key_metadata, "key_metadata", avro::Kind::bytes},
        {Id::added_files, "added_data_files_count", avro::Kind::int64},
        {Id::existing_files, "existing_data_files_count", avro::Kind::int64},
        {Id::deleted_files, "deleted_data_files_count", avro::Kind::int64},
    }};

    static constexpr std::array<KnownField<Id>, 4> summary_fields{{
        {Id::has_null, "contains_null", avro::Kind::boolean, true},
        {Id::has_nan, "contains_nan", avro::Kind::boolean},
        {Id::lower, "lower_bound", avro::Kind::bytes},
        {Id::upper, "upper_bound", avro::Kind::bytes},
    }};

    [[gnu::always_inline]] static void store(Id id, avro::Cursor& cursor, Manifest& manifest) {
        const std::int64_t number = cursor.read_long();
        const auto count = number < 0 ? std::nullopt : std::optional{number};
        switch (id) {
            case Id::bytes: manifest.bytes = number; break;
            case Id::spec_id: manifest.spec_id = static_cast<std::int32_t>(number); break;
            case Id::added_snapshot_id: manifest.added_snapshot_id = number; break;
            case Id::added_files: manifest.files.added = count; break;
            case Id::existing_files: manifest.files.existing = count; break;
            case Id::deleted_files: manifest.files.deleted = count; break;
            case Id::added_records: manifest.records.added = count; break;
            case Id::existing_records: manifest.records.existing = count; break;
            case Id::deleted_records: manifest.records.deleted = count; break;
            case Id::sequence_number: manifest.sequence_number = number; break;
            case Id::min_sequence_number: manifest.min_sequence_number = number; break;
            case Id::first_row_id: manifest.first_row_id = number; break;
            default:
                cursor.require(number == 0 || number == 1, "a manifest holds neither data nor deletes");
                manifest.holds_deletes = number == 1;
        }
    }

    PartitionSummary read_summary(avro::Cursor& cursor, const avro::Type& item) const {
        PartitionSummary summary;
        cursor.require(cursor.read_branch(item).kind == avro::Kind::record, "a partition summary is null");
        for (const auto& [id, declared] : summary_steps_) {
            const avro::Type& type = cursor.read_branch(*declared);
            switch (type.kind == avro::Kind::null ? Id::other : id) {
                case Id::has_null: summary.has_null = cursor.read_boolean(); break;
                case Id::has_nan: summary.has_nan = cursor.read_boolean(); break;
                case Id::lower: summary.lower = cursor.read_bytes(); break;
                case Id::upper: summary.upper = cursor.read_bytes(); break;
                default: cursor.skip(type);
            }
        }
        return summary;
    }

    avro::Schema schema_;
    std::vector<Step<Id>> steps_;
    std::vector<Step<Id>> summary_steps_;
};

}  // namespace dredge::iceberg::detail
