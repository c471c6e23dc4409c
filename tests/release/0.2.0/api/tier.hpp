#pragma once

// Written by record_api.py.
#include "models.hpp"

// clang-format off
namespace pin::in_tier {
using namespace dredge::tier;
PIN_CALL((an<const tier::Sql&>().throw_damaged(an<std::string_view>())), void);
PIN_FIELDS(tier::Settings, FIELD(threshold_percent, int), FIELD(schedule, std::string), FIELD(recall_expiry, Duration), FIELD(rule, tier::OffloadRule), FIELD(recall_on_read, bool));
PIN_FIELDS(tier::VolumeStatus, FIELD(files, uint64_t), FIELD(snapshots, uint64_t), FIELD(objects, uint64_t), FIELD(live_bytes, uint64_t), FIELD(local_bytes, uint64_t), FIELD(recalled_bytes, uint64_t), FIELD(offloaded_bytes, uint64_t), FIELD(stale_bytes, uint64_t), FIELD(tier_bytes, uint64_t), FIELD(segment_bytes, uint64_t), FIELD(index_bytes, uint64_t), FIELD(record_bytes, uint64_t), FIELD(recorded, std::optional<Time>), FIELD(id, std::string), FIELD(read_only, bool));
PIN_FIELDS(tier::VerifyReport, FIELD(objects, uint64_t), FIELD(bytes, uint64_t), FIELD(damage, std::vector<tier::Damage>), FIELD(lost_files, std::vector<std::string>), FIELD(unread, std::vector<Failure>));
PIN_TYPE(tier::FoundVolume);
PIN_FIELDS(tier::FoundVolume, FIELD(id, std::string), FIELD(as_of, std::optional<Time>), FIELD(folder, std::string), FIELD(locations, std::vector<std::string>), FIELD(scheme, tier::Scheme), FIELD(object_bytes, uint64_t));
PIN_TYPE(tier::RecoveryOptions);
PIN_FIELDS(tier::RecoveryOptions, FIELD(volume, std::string), FIELD(read_only, bool), FIELD(stop, std::stop_token));
PIN_TYPE(tier::RecoveryReport);
PIN_FIELDS(tier::RecoveryReport, FIELD(applied, bool), FIELD(read_only, bool), FIELD(volume, std::string), FIELD(as_of, Time), FIELD(files, uint64_t), FIELD(bytes, uint64_t), FIELD(snapshots, uint64_t), FIELD(not_offloaded, std::vector<std::string>), FIELD(rescue_snapshots, std::vector<std::string>), FIELD(lost_files, std::vector<std::string>), FIELD(missing_locations, std::vector<std::string>), FIELD(unrecorded_objects, uint64_t), FIELD(damage, std::string), FIELD(volumes, std::vector<tier::FoundVolume>));
PIN_CALL((an<const tier::RecoveryReport&>().ok()), bool);
PIN_CALL((dredge::tier::parse_scheme(an<std::string_view>())), tier::Scheme);
PIN_CALL((dredge::tier::find_volumes(an<const std::vector<tier::Site<OwnFs>> &>())), std::vector<tier::FoundVolume>);
PIN_NAME(tier::plan_recovery);
PIN_NAME(tier::recover);
PIN_CALL((dredge::tier::plan_volume_recovery(an<const std::string &>(), an<const std::vector<std::string> &>(), an<const tier::Opener &>())), tier::RecoveryReport);
PIN_CALL((dredge::tier::plan_volume_recovery(an<const std::string &>(), an<const std::vector<std::string> &>(), an<const tier::Opener &>(), an<const tier::RecoveryOptions &>())), tier::RecoveryReport);
PIN_CALL((dredge::tier::recover_volume(an<const std::string &>(), an<const std::vector<std::string> &>(), an<const tier::Opener &>())), tier::RecoveryReport);
PIN_CALL((dredge::tier::recover_volume(an<const std::string &>(), an<const std::vector<std::string> &>(), an<const tier::Opener &>(), an<const tier::RecoveryOptions &>())), tier::RecoveryReport);
PIN_CALL((dredge::tier::copy_in(an<const tier::LocalVolume &>(), an<const std::string &>(), an<const Location &>(), an<const std::string &>())), tier::CopyReport);
PIN_CALL((dredge::tier::copy_in(an<const tier::LocalVolume &>(), an<const std::string &>(), an<const Location &>(), an<const std::string &>(), an<const tier::JobOptions &>())), tier::CopyReport);
PIN_CALL((dredge::tier::copy_out(an<const tier::LocalVolume &>(), an<const std::string &>(), an<const std::string &>(), an<Location>())), tier::CopyReport);
PIN_CALL((dredge::tier::copy_out(an<const tier::LocalVolume &>(), an<const std::string &>(), an<const std::string &>(), an<Location>(), an<const std::string &>(), an<const tier::JobOptions &>())), tier::CopyReport);
PIN_CALL((dredge::tier::as_json(an<const tier::AnyTier &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::Settings &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::VolumeStatus &>(), an<const tier::AnyTier &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::FoundVolume &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::RecoveryReport &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::FileStatus &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<std::span<const tier::SnapshotStatus>>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::CopyReport &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::TransferReport &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::VerifyReport &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::CompactionFigures &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::CompactionPlan &>())), JsonValue);
PIN_CALL((dredge::tier::as_json(an<const tier::CompactionReceipt &>())), JsonValue);
PIN_TYPE(tier::WatchTotals);
PIN_FIELDS(tier::WatchTotals, FIELD(runs, uint64_t), FIELD(failures, uint64_t), FIELD(freed_bytes, uint64_t));
PIN_CALL((dredge::tier::as_json(an<const tier::WatchTotals &>())), JsonValue);
PIN_CALL((dredge::tier::creation_json(an<const std::string &>(), an<const tier::AnyTier &>(), an<uint64_t>())), JsonValue);
PIN_CALL((dredge::tier::removal_json(an<uint64_t>())), JsonValue);
PIN_CALL((dredge::tier::truncation_json(an<const std::string &>(), an<uint64_t>())), JsonValue);
PIN_CALL((dredge::tier::snapshot_json(an<const std::string &>())), JsonValue);
}
