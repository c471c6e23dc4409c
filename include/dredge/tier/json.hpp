#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/time.hpp>
#include <dredge/table/json.hpp>
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/recovery_types.hpp>
#include <dredge/tier/types.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <utility>

// The documents of the tier commands. This header is the component `tier_json`.
namespace dredge::tier {

[[nodiscard]] inline JsonValue as_json(const AnyTier& tier) {
    const auto [data, parity] = tier.scheme();
    JsonValue document{{"kind", parity == 0 ? "cold" : "warm"}, {"locations", JsonValue::array()}};
    for (const auto& site : tier.sites()) {
        document["locations"].push_back(site.path);
    }
    if (parity != 0) {
        document["scheme"] = std::to_string(data) + "+" + std::to_string(parity);
    }
    return document;
}

[[nodiscard]] inline JsonValue as_json(const Settings& settings) {
    return {{"threshold", settings.threshold_percent},
            {"schedule", settings.schedule},
            {"recall_expiry", format_duration(settings.recall_expiry)},
            {"offload_older_than", format_duration(settings.rule.min_age)},
            {"offload_min_bytes", settings.rule.min_bytes},
            {"recall_on_read", settings.recall_on_read}};
}

[[nodiscard]] inline JsonValue as_json(const VolumeStatus& status, const AnyTier& tier) {
    return {{"files", status.files},
            {"snapshots", status.snapshots},
            {"objects", status.objects},
            {"live_bytes", status.live_bytes},
            {"local_bytes", status.local_bytes},
            {"recalled_bytes", status.recalled_bytes},
            {"offloaded_bytes", status.offloaded_bytes},
            {"stale_bytes", status.stale_bytes},
            {"tier_bytes", status.tier_bytes},
            {"segment_bytes", status.segment_bytes},
            {"index_bytes", status.index_bytes},
            {"record_bytes", status.record_bytes},
            {"recorded", status.recorded ? JsonValue(format_time(*status.recorded)) : JsonValue()},
            {"id", status.id},
            {"read_only", status.read_only},
            {"tier", as_json(tier)}};
}

[[nodiscard]] inline JsonValue as_json(const FoundVolume& volume) {
    return {{"id", volume.id},
            {"as_of", volume.as_of ? JsonValue(format_time(*volume.as_of)) : JsonValue()},
            {"folder", volume.folder},
            {"locations", volume.locations}};
}

[[nodiscard]] inline JsonValue as_json(const RecoveryReport& report) {
    JsonValue volumes = JsonValue::array();
    for (const FoundVolume& volume : report.volumes) {
        volumes.push_back(as_json(volume));
    }
    return {{"applied", report.applied},
            {"ok", report.ok()},
            {"read_only", report.read_only},
            {"volume", report.volume},
            {"as_of", format_time(report.as_of)},
            {"files", report.files},
            {"bytes", report.bytes},
            {"snapshots", report.snapshots},
            {"not_offloaded", report.not_offloaded},
            {"rescue_snapshots", report.rescue_snapshots},
            {"lost_files", report.lost_files},
            {"missing_locations", report.missing_locations},
            {"unrecorded_objects", report.unrecorded_objects},
            {"damage", report.damage.empty() ? JsonValue() : JsonValue(report.damage)},
            {"volumes", std::move(volumes)}};
}

[[nodiscard]] inline JsonValue as_json(const FileStatus& file) {
    return {{"name", file.name},
            {"bytes", file.bytes},
            {"modified", format_time(file.modified)},
            {"local_bytes", file.local_bytes},
            {"offloaded_bytes", file.offloaded_bytes}};
}

[[nodiscard]] inline JsonValue as_json(std::span<const SnapshotStatus> snapshots) {
    JsonValue list = JsonValue::array();
    for (const SnapshotStatus& snapshot : snapshots) {
        list.push_back({{"name", snapshot.name},
                        {"created", format_time(snapshot.created)},
                        {"files", snapshot.files},
                        {"bytes", snapshot.bytes}});
    }
    return {{"snapshots", std::move(list)}};
}

[[nodiscard]] inline JsonValue as_json(const CopyReport& report) {
    return {{"files", report.files}, {"bytes", report.bytes}, {"skipped_paths", report.skipped_paths}};
}

[[nodiscard]] inline JsonValue as_json(const TransferReport& report) {
    return {{"bytes", report.bytes}, {"objects", report.objects}, {"purged_bytes", report.purged_bytes}};
}

[[nodiscard]] inline JsonValue as_json(const VerifyReport& report) {
    JsonValue damage = JsonValue::array();
    for (const Damage& each : report.damage) {
        damage.push_back({{"path", each.path}, {"problem", each.problem}, {"repaired", each.repaired}});
    }
    JsonValue unread = JsonValue::array();
    for (const Failure& each : report.unread) {
        unread.push_back({{"path", each.path}, {"error", each.error}});
    }
    return {{"ok", report.ok()}, {"objects", report.objects},       {"bytes", report.bytes},
            {"damage", damage},  {"lost_files", report.lost_files}, {"unread", unread}};
}

[[nodiscard]] inline JsonValue as_json(const CompactionFigures& figures) {
    return {{"objects_deleted", figures.objects_deleted}, {"objects_rewritten", figures.objects_rewritten},
            {"objects_written", figures.objects_written}, {"freed_bytes", figures.freed_bytes},
            {"moved_bytes", figures.moved_bytes},         {"purged_bytes", figures.purged_bytes}};
}

[[nodiscard]] inline JsonValue as_json(const CompactionPlan& plan) {
    JsonValue json = dredge::as_json(plan);
    json.update(as_json(plan.figures));
    json["requests"] = plan.requests;
    return json;
}

[[nodiscard]] inline JsonValue as_json(const CompactionReceipt& receipt) {
    JsonValue json = dredge::as_json(receipt);
    json.update(as_json(receipt.figures));
    return json;
}

/// What the scheduled compactions of one watch came to.
struct WatchTotals {
    std::uint64_t runs = 0;
    std::uint64_t failures = 0;
    std::uint64_t freed_bytes = 0;
};

[[nodiscard]] inline JsonValue as_json(const WatchTotals& totals) {
    return {{"runs", totals.runs}, {"failures", totals.failures}, {"freed_bytes", totals.freed_bytes}};
}

// For the calls that return no report.

[[nodiscard]] inline JsonValue creation_json(const std::string& folder, const AnyTier& tier,
                                             std::uint64_t object_bytes) {
    return {{"path", folder}, {"tier", as_json(tier)}, {"object_bytes", object_bytes}};
}

[[nodiscard]] inline JsonValue removal_json(std::uint64_t files) { return {{"files", files}}; }

[[nodiscard]] inline JsonValue truncation_json(const std::string& name, std::uint64_t bytes) {
    return {{"name", name}, {"bytes", bytes}};
}

[[nodiscard]] inline JsonValue snapshot_json(const std::string& name) { return {{"name", name}}; }

}  // namespace dredge::tier
