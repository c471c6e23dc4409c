#pragma once

#include "simulation/flip_trial.hpp"

#include <algorithm>
#include <optional>

namespace dredge::simulation {

/// A volume's files and its snapshot must read back byte for byte, in the end from its tier alone.
class TierSubject : public Subject {
public:
    explicit TierSubject(World& world)
        : world_(&world),
          home_(world.chance(30), world.memory, world.memory),
          volume_(SimulatedVolume::create(world.fs(own_), "volume", home_.tier(own_), home_.index(own_), world.clock,
                                          VolumeHome::object_bytes)) {
        volume_.configure({.threshold_percent = world.one_of({0, 30})});
    }

    void write() override {
        const std::string name = "f" + std::to_string(world_->below(4));
        const std::size_t offset = world_->below(VolumeHome::object_bytes);
        const std::size_t roll = world_->below(10);
        Files& files = contents_[""];
        world_->note("a volume changes", name);
        if (roll < 1 && contents_.erase("snapshot") != 0) {
            volume_.remove_snapshot("snapshot");
        } else if (roll < 1) {
            contents_["snapshot"] = files;
            volume_.create_snapshot("snapshot");
        } else if (roll < 3 && files.erase(name) != 0) {
            volume_.remove(name);
        } else if (roll < 5 && files.contains(name)) {
            files[name].resize(offset);
            volume_.truncate(name, offset);
        } else {
            const std::string bytes = dredge::detail::random_hex(1 + world_->below(VolumeHome::object_bytes));
            files[name].resize(std::max(files[name].size(), offset));
            files[name].replace(offset, bytes.size(), bytes);
            volume_.write(name, offset, bytes);
        }
    }

    /// While a job handles the generation mark it holds the index, and a real writer would wait.
    void race(Operation /*operation*/, std::string_view path) override {
        if (path.find(dredge::detail::tier_mark) == std::string_view::npos) {
            write();
        }
    }

    void clean(const FaultScript& script) override {
        if (world_->chance(40)) {
            meet_a_mishap();
        }
        const SimulatedVolume volume = home_.open(world_->cleaner_clock, script);
        const std::size_t roll = world_->below(10);
        if (roll < 4) {
            world_->note("tier offload");
            volume.offload({}, {.threads = 1});
        } else if (roll < 5) {
            world_->note("tier recall");
            volume.recall({.threads = 1});
        } else {
            world_->note("tier compact");
            std::ignore = volume.compact({.force_recall_expiry = roll == 5}, {.threads = 1});
        }
    }

    void check() override {
        // A read recalls its data if it can, which would hide damage on the tier.
        own_.on_each([](Operation operation, std::string_view /*path*/) {
            return operation == Operation::create ? testing::Fault::fail : testing::Fault::none;
        });
        require_contents(volume_, "the volume reads back wrong");
        own_.on_each({});
        require(tier::plan_recovery(home_.tier({})).ok(), "the record is damaged, or leads to a deleted object");
    }

    void finish() override {
        world_->let_all_expire();
        volume_.configure({.threshold_percent = 0});
        volume_.offload({}, {.threads = 1});
        require(volume_.compact({}, {.threads = 1}).ok(), "the last compaction fails");
        std::uint64_t stored = 0;
        for (const std::string& path : world_->memory.paths()) {
            const bool is_data = path.starts_with("site") || path.starts_with("volume/segments/");
            stored += is_data && !path.ends_with(dredge::detail::tier_mark) ? world_->memory.stat(path)->bytes : 0;
        }
        const tier::VolumeStatus status = volume_.status();
        require(status.stale_bytes == 0 && stored == status.tier_bytes + status.record_bytes,
                "some object, segment or old record is never reclaimed");

        world_->note("a volume's folder is lost");
        const VolumeHome heir(home_.is_warm, MemoryFs{}, world_->memory.clone());
        tier::recover(heir.segments, "volume", heir.tier({}), heir.index({}));
        require_contents(heir.open(world_->clock), "the recovered volume reads back wrong");
    }

private:
    using Files = VolumeContents::mapped_type;

    void require_contents(const SimulatedVolume& volume, const std::string& otherwise) const {
        for (const auto& [snapshot, expected] : contents_) {
            Files found;
            const std::string& from = snapshot;
            volume.list(
                "", [&](const tier::FileStatus& file) { found[file.name] = volume.read(file.name, {}, from); }, from);
            require(found == expected, otherwise);
        }
    }

    void meet_a_mishap() {
        const std::size_t roll = world_->below(10);
        if (roll < 6) {
            FlipTrial(*world_, home_, contents_).flip_in_index();
        } else if (roll < 7) {
            FlipTrial trial(*world_, home_, contents_);
            world_->chance(70) ? trial.flip_in_storage() : trial.flip_in_a_name();
        } else if (roll < 8) {
            repair_during_an_outage();
        } else if (!backup_) {
            world_->note("a volume is backed up");
            backup_.emplace(home_.is_warm, world_->memory.clone(), world_->memory);
            backup_->copy_index_of(home_);
        } else if (generation_of(home_) > generation_of(*backup_) + 1) {  // A crash can leave the marks one behind.
            repair_the_backup();
            backup_.reset();
        }
    }

    static FaultScript failing_reads(const std::string& part) {
        FaultScript script;
        script.on_each([part](Operation operation, std::string_view path) {
            const bool is_hit = operation == Operation::read && path.find(part) != std::string_view::npos;
            return is_hit ? testing::Fault::fail : testing::Fault::none;
        });
        return script;
    }

    /// Nothing is damaged, so nothing may be called so, and no copy forgotten.
    void repair_during_an_outage() {
        const std::string part = world_->one_of({"segments/", "site", "site1/", "-000000", "dredge-tier"});
        world_->note("reads fail for a while", part);
        const SimulatedVolume volume = home_.open(world_->cleaner_clock, failing_reads(part));
        const std::uint64_t recalled_bytes = volume.status().recalled_bytes;
        try {
            const tier::VerifyReport report = volume.verify(true, {.threads = 1});
            require(report.damage.empty() && report.lost_files.empty(), "a failed read is called damage");
            require(volume.status().recalled_bytes == recalled_bytes, "a copy that could not be read is dropped");
            for (const auto& [name, content] : contents_[""]) {
                require(volume.read(name) == content, "the volume reads back wrong during an outage");
            }
        } catch (const Error& error) {
            require(error.kind() == ErrorKind::io, "a failed read is called damage");
        }
    }

    /// A backup that has missed a change cannot tell so from marks that it cannot read, or that are damaged.
    /// It works on a copy of the tier, which it may take over if that holds nothing newer.
    void repair_the_backup() {
        backup_->sites = world_->memory.clone();
        const bool are_damaged = world_->chance(60);
        world_->note("a stale backup is repaired", are_damaged ? "over damaged marks" : "in an outage");
        for (const std::string& path : backup_->sites.paths()) {
            if (are_damaged && path.ends_with(dredge::detail::tier_mark)) {
                write_file(backup_->sites, path, "a mark that is garbled");
            }
        }
        const FaultScript outage = are_damaged ? FaultScript{} : failing_reads("dredge-tier");
        const SimulatedVolume stale = backup_->open(world_->cleaner_clock, outage);
        succeeds([&] { std::ignore = stale.verify(true, {.threads = 1}); });
        outage.on_each({});
        const bool compacts = succeeds([&] { std::ignore = stale.compact({}, {.threads = 1}); });
        require(are_damaged || !compacts, "a stale backup takes over the tier");
        backup_->require_stored(contents_, "a stale backup");
    }

    static std::int64_t generation_of(const VolumeHome& home) {
        std::int64_t count = 0;
        home.index({}).read([&](tier::Sql& sql) { count = tier::detail::Generation::read(sql).count; });
        return count;
    }

    World* world_;
    VolumeHome home_;
    FaultScript own_;
    SimulatedVolume volume_;
    VolumeContents contents_{{"", {}}};
    std::optional<VolumeHome> backup_;
};

}  // namespace dredge::simulation
