#pragma once

#include <dredge/delta.hpp>

#include "core_models.hpp"

namespace pin {

PIN_FIELDS(delta::Protocol, FIELD(min_reader_version, std::int64_t), FIELD(min_writer_version, std::int64_t),
           FIELD(reader_features, Names), FIELD(writer_features, Names));
PIN_FIELDS(delta::Metadata, FIELD(id, std::string), FIELD(name, std::string), FIELD(schema_json, std::string),
           FIELD(partition_columns, Names), FIELD(properties, TextMap));
PIN_FIELDS(delta::DeletionVector, FIELD(storage_type, char), FIELD(path_or_inline, std::string),
           FIELD(offset, std::optional<std::int64_t>), FIELD(cardinality, std::int64_t));
PIN_FIELDS(delta::DataFile, FIELD(path, std::string_view), FIELD(bytes, std::uint64_t), FIELD(modified, Time),
           FIELD(deletion_vector, const delta::DeletionVector*));
PIN_FIELDS(delta::Snapshot, FIELD(version, std::int64_t), FIELD(protocol, delta::Protocol),
           FIELD(metadata, delta::Metadata), FIELD(files, std::vector<delta::DataFile>), FIELD(notices, Names),
           FIELD(storage, std::shared_ptr<const void>));
PIN_FIELDS(delta::SnapshotOptions, FIELD(version, std::optional<std::int64_t>), FIELD(as_of, std::optional<Time>),
           FIELD(threads, std::size_t));
PIN_FIELDS(delta::VersionStatus, FIELD(version, std::int64_t), FIELD(timestamp, std::optional<Time>),
           FIELD(missing_files, std::size_t), FIELD(problem, std::string));
PIN_FIELDS(delta::Versions, FIELD(versions, std::vector<delta::VersionStatus>), FIELD(notices, Names));
PIN_FIELDS(delta::VersionsOptions, FIELD(threads, std::size_t));
PIN_FIELDS(delta::CheckpointOptions, FIELD(threads, std::size_t));
PIN_FIELDS(delta::CheckpointReport, FIELD(version, std::int64_t), FIELD(needed, bool), FIELD(is_v2, bool),
           FIELD(actions, std::uint64_t), FIELD(written, Names), FIELD(written_bytes, std::uint64_t),
           FIELD(notices, Names));
PIN_FIELDS(delta::CleanupOptions, FIELD(retention, std::optional<Duration>), FIELD(threads, std::size_t));
PIN_FIELDS(delta::VacuumOptions, FIELD(retention, std::optional<Duration>), FIELD(force, bool), FIELD(log_only, bool),
           FIELD(threads, std::size_t));

inline void delta_reading() {
    returns<delta::Snapshot>(delta::load_snapshot(fs, text));
    returns<delta::Snapshot>(delta::load_snapshot(fs, text, given<delta::SnapshotOptions>()));
    returns<std::uint64_t>(given<delta::Snapshot>().bytes());
    returns<delta::Versions>(delta::check_versions(fs, text));
    returns<delta::Versions>(delta::check_versions(fs, text, given<delta::VersionsOptions>()));
    returns<bool>(given<delta::VersionStatus>().readable());
}

inline void delta_checkpoints(const delta::CheckpointOptions& options) {
    returns<delta::CheckpointReport>(delta::plan_checkpoint(fs, clock, text));
    returns<delta::CheckpointReport>(delta::plan_checkpoint(fs, clock, text, options));
    returns<delta::CheckpointReport>(delta::write_checkpoint(fs, clock, text));
    returns<delta::CheckpointReport>(delta::write_checkpoint(fs, clock, text, options));
}

inline void delta_cleaners(const Plan& plan) {
    returns<Plan>(delta::plan_cleanup(fs, clock, text));
    returns<Plan>(delta::plan_cleanup(fs, clock, text, given<delta::CleanupOptions>()));
    returns<Plan>(delta::plan_vacuum(fs, clock, text));
    returns<Plan>(delta::plan_vacuum(fs, clock, text, given<delta::VacuumOptions>()));
    returns<Receipt>(delta::apply_vacuum(fs, plan));
    returns<Receipt>(delta::apply_vacuum(fs, plan, given<ApplyOptions>()));
}

}  // namespace pin
