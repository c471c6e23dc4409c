#pragma once

#include <dredge/testing/faulty_index.hpp>
#include <dredge/tier.hpp>

#include "simulation/world.hpp"
#include "support/scratch.hpp"

namespace dredge::simulation {

/// A volume's files and its snapshot must read back byte for byte. Its index is real SQLite.
class TierSubject : public Subject {
public:
    explicit TierSubject(World& world)
        : world_(&world),
          is_warm_(world.chance(30)),
          volume_(Volume::create(world.fs(own_), "volume", tier(own_), index(own_), world.clock, object_bytes)) {
        volume_.configure({.threshold_percent = world.one_of({0, 30})});
    }

    void write() override {
        const std::string name = "f" + std::to_string(world_->below(4));
        const std::size_t offset = world_->below(object_bytes);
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
            const std::string bytes = dredge::detail::random_hex(1 + world_->below(object_bytes));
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
        const Volume volume(world_->fs(script), "volume", tier(script), index(script), world_->cleaner_clock);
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
        // A cold read recalls its data if it can, which would hide damage on the tier.
        own_.on_each([](Operation operation, std::string_view /*path*/) {
            return operation == Operation::create ? testing::Fault::fail : testing::Fault::none;
        });
        for (const auto& [snapshot, expected] : contents_) {
            Files found;
            const std::string& from = snapshot;
            volume_.list(
                "", [&](const tier::FileStatus& file) { found[file.name] = volume_.read(file.name, {}, from); }, from);
            require(found == expected, "the volume reads back wrong");
        }
        own_.on_each({});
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
        require(status.stale_bytes == 0 && stored == status.tier_bytes, "some object or segment is never reclaimed");
    }

private:
    using Index = testing::FaultyIndex<tier::SqliteIndex>;
    using Volume = tier::Volume<AnyFs, tier::AnyTier, Index, ManualClock>;
    using Files = std::map<std::string, std::string>;

    static constexpr std::size_t object_bytes = 4096;

    [[nodiscard]] tier::AnyTier tier(const FaultScript& script) const {
        const AnyFs fs = world_->fs(script);
        if (!is_warm_) {
            return tier::AnyTier(tier::ColdTier(fs, "site"));
        }
        return tier::AnyTier(tier::WarmTier<AnyFs>({{fs, "site0"}, {fs, "site1"}, {fs, "site2"}}, {2, 1}));
    }

    [[nodiscard]] Index index(const FaultScript& script) const {
        return Index(tier::SqliteIndex(folder_.path(), {.create = true, .sync = false}), script);
    }

    World* world_;
    bool is_warm_;
    test::ScratchFolder folder_{std::filesystem::exists("/dev/shm") ? "/dev/shm"
                                                                    : std::filesystem::temp_directory_path()};
    FaultScript own_;
    Volume volume_;
    /// The current files under "", and the snapshot's under its name.
    std::map<std::string, Files> contents_{{"", {}}};
};

}  // namespace dredge::simulation
