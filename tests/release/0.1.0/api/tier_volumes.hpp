#pragma once

#include <dredge/tier.hpp>

#include "tier_policies.hpp"

namespace pin {

using OwnVolume = tier::Volume<OwnFs, OwnTier, OwnIndex, OwnClock>;

static_assert(std::same_as<decltype(tier::default_object_bytes), const std::uint64_t>);
static_assert(std::same_as<tier::LocalVolume, tier::Volume<PosixFs, tier::AnyTier, tier::SqliteIndex, SystemClock>>);
static_assert(std::same_as<tier::Opener, std::function<Location(std::string_view)>>);
static_assert(std::copyable<tier::LocalVolume>);
static_assert(std::equality_comparable<tier::OffloadRule> && std::equality_comparable<tier::Settings>);

PIN_FIELDS(tier::VolumeLayout, FIELD(locations, Names), FIELD(scheme, std::optional<tier::Scheme>),
           FIELD(object_bytes, std::uint64_t));
PIN_FIELDS(tier::OffloadRule, FIELD(min_age, Duration), FIELD(min_bytes, std::uint64_t));
PIN_FIELDS(tier::Settings, FIELD(threshold_percent, int), FIELD(schedule, std::string), FIELD(recall_expiry, Duration),
           FIELD(rule, tier::OffloadRule));
PIN_FIELDS(tier::FileStatus, FIELD(name, std::string), FIELD(bytes, std::uint64_t), FIELD(modified, Time),
           FIELD(local_bytes, std::uint64_t), FIELD(offloaded_bytes, std::uint64_t));
PIN_FIELDS(tier::SnapshotStatus, FIELD(name, std::string), FIELD(created, Time), FIELD(files, std::uint64_t),
           FIELD(bytes, std::uint64_t));
PIN_FIELDS(tier::VolumeStatus, FIELD(files, std::uint64_t), FIELD(snapshots, std::uint64_t),
           FIELD(objects, std::uint64_t), FIELD(live_bytes, std::uint64_t), FIELD(local_bytes, std::uint64_t),
           FIELD(recalled_bytes, std::uint64_t), FIELD(offloaded_bytes, std::uint64_t),
           FIELD(stale_bytes, std::uint64_t), FIELD(tier_bytes, std::uint64_t), FIELD(segment_bytes, std::uint64_t));
PIN_FIELDS(tier::JobOptions, FIELD(threads, std::size_t), FIELD(stop, std::stop_token), FIELD(progress, Progress));
PIN_FIELDS(tier::TransferReport, FIELD(bytes, std::uint64_t), FIELD(objects, std::uint64_t),
           FIELD(purged_bytes, std::uint64_t));
PIN_FIELDS(tier::CopyReport, FIELD(files, std::uint64_t), FIELD(bytes, std::uint64_t), FIELD(skipped_paths, Names));
PIN_FIELDS(tier::CompactionOptions, FIELD(force_recall_expiry, bool), FIELD(max_rewrite_bytes, std::uint64_t),
           FIELD(min_object_age, Duration));
PIN_FIELDS(tier::CompactionFigures, FIELD(objects_deleted, std::uint64_t), FIELD(objects_rewritten, std::uint64_t),
           FIELD(objects_written, std::uint64_t), FIELD(moved_bytes, std::uint64_t), FIELD(freed_bytes, std::uint64_t),
           FIELD(purged_bytes, std::uint64_t));
PIN_DERIVED_FIELDS(tier::CompactionPlan, Plan, FIELD(figures, tier::CompactionFigures), FIELD(requests, std::uint64_t));
PIN_DERIVED_FIELDS(tier::CompactionReceipt, Receipt, FIELD(figures, tier::CompactionFigures));
PIN_FIELDS(tier::VerifyReport, FIELD(objects, std::uint64_t), FIELD(bytes, std::uint64_t),
           FIELD(damage, std::vector<tier::Damage>), FIELD(lost_files, Names));

inline void opening_volumes(const OwnTier& own_tier, const OwnIndex& own_index, const tier::Opener& opener) {
    returns<OwnVolume>(tier::Volume(fs, string, own_tier, own_index, clock));
    returns<OwnVolume>(OwnVolume::create(fs, string, own_tier, own_index, clock));
    returns<OwnVolume>(OwnVolume::create(fs, string, own_tier, own_index, clock, bytes));

    using Local = tier::Volume<PosixFs, tier::AnyTier, tier::SqliteIndex>;
    returns<Local>(Local(PosixFs{}, string, given<tier::AnyTier>(), given<tier::SqliteIndex>()));
    returns<Local>(Local::create(PosixFs{}, string, given<tier::AnyTier>(), given<tier::SqliteIndex>()));
    returns<Local>(tier::create_volume(string, given<tier::VolumeLayout>(), opener));
    returns<Local>(tier::open_volume(string, opener));
}

inline void volume_state(const OwnVolume& volume) {
    returns<const OwnTier&>(volume.tier());
    returns<const OwnClock&>(volume.clock());
    returns<tier::VolumeStatus>(volume.status());
    returns<tier::Settings>(volume.settings());
    volume.configure(given<tier::Settings>());
    volume.create_snapshot(text);
    volume.remove_snapshot(text);
    returns<std::vector<tier::SnapshotStatus>>(volume.snapshots());
}

inline void volume_files(const OwnVolume& volume, std::span<const std::string> names, const tier::JobOptions& job) {
    volume.write(text, bytes, text);
    returns<std::string>(volume.read(text));
    returns<std::string>(volume.read(text, ByteRange{}));
    returns<std::string>(volume.read(text, ByteRange{}, text));
    volume.truncate(text, bytes);
    returns<std::uint64_t>(volume.remove(names));
    returns<std::uint64_t>(volume.remove(names, flag));
    volume.remove(string);

    const auto visit = [](const tier::FileStatus& /*file*/) {};
    volume.list(text, visit);
    volume.list(text, visit, text);
    returns<tier::CopyReport>(volume.put(fs, string, text));
    returns<tier::CopyReport>(volume.put(fs, string, text, job));
    returns<tier::CopyReport>(volume.get(text, fs, string));
    returns<tier::CopyReport>(volume.get(text, fs, string, text));
    returns<tier::CopyReport>(volume.get(text, fs, string, text, job));
}

inline void volume_jobs(const OwnVolume& volume, const Names& names, const tier::JobOptions& job) {
    returns<tier::TransferReport>(volume.offload(given<tier::OffloadRule>()));
    returns<tier::TransferReport>(volume.offload(given<tier::OffloadRule>(), job));
    returns<tier::TransferReport>(volume.recall());
    returns<tier::TransferReport>(volume.recall(job));
    returns<tier::TransferReport>(volume.offload_files(names));
    returns<tier::TransferReport>(volume.offload_files(names, job));
    returns<tier::TransferReport>(volume.recall_files(names));
    returns<tier::TransferReport>(volume.recall_files(names, job));
    returns<tier::VerifyReport>(volume.verify());
    returns<tier::VerifyReport>(volume.verify(flag));
    returns<tier::VerifyReport>(volume.verify(flag, job));
    returns<bool>(given<tier::VerifyReport>().ok());
}

inline void volume_compaction(const OwnVolume& volume, const tier::CompactionOptions& options,
                              const tier::JobOptions& job) {
    returns<tier::CompactionPlan>(volume.plan_compaction());
    returns<tier::CompactionPlan>(volume.plan_compaction(options));
    returns<tier::CompactionReceipt>(volume.compact());
    returns<tier::CompactionReceipt>(volume.compact(options));
    returns<tier::CompactionReceipt>(volume.compact(options, job));
    returns<bool>(volume.needs_compaction());

    using Scheduler = tier::Scheduler<OwnFs, OwnTier, OwnIndex, OwnClock>;
    returns<Scheduler>(tier::Scheduler(volume));
    returns<Scheduler>(tier::Scheduler(volume, options));
    Scheduler scheduler(volume, options, job);
    returns<std::optional<tier::CompactionReceipt>>(scheduler.tick());
    scheduler.run([](const tier::CompactionReceipt& /*receipt*/) {}, [](const Error& /*error*/) {});
}

}  // namespace pin
