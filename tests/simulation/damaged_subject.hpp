#pragma once

#include "simulation/any_job.hpp"
#include "simulation/delta_subject.hpp"
#include "simulation/iceberg_subject.hpp"

namespace dredge::simulation {

/// A table whose metadata is damaged partway through its life, after which nobody writes to it. Jobs
/// may fail, but every file of its last true version must stay, for a repair to find.
class DamagedSubject : public Subject {
public:
    explicit DamagedSubject(World& world) : world_(&world), writes_left_(3 + world.below(6)) {
        if (world.chance(50)) {
            sound_ = &delta_.emplace(world);
        } else {
            sound_ = &iceberg_.emplace(world);
        }
    }

    void write() override {
        if (writes_left_ != 0) {
            sound_->write();
            if (--writes_left_ == 0) {
                damage();
            }
        }
    }

    void race(Operation /*operation*/, std::string_view /*path*/) override {}

    void clean(const FaultScript& script) override {
        if (writes_left_ != 0) {
            sound_->clean(script);
        } else if (delta_) {
            run_any_job(*world_, world_->fs(script), DeltaSubject::root, RootKind::delta);
        } else {
            run_any_job(*world_, world_->fs(script), iceberg_->root(), RootKind::iceberg);
        }
    }

    void check() override {
        if (writes_left_ != 0) {
            sound_->check();
        } else if (delta_) {
            delta_->files().require_whole(delta_->log().files());
        } else {
            iceberg_->files().require_whole(iceberg_->current_files());
        }
    }

    void finish() override {
        world_->let_all_expire();
        for (int job = 0; job < 4 && writes_left_ == 0; ++job) {
            clean({});
        }
    }

private:
    struct Spot {
        std::string path;
        std::size_t first;
        std::size_t bytes;
        std::optional<std::size_t> bit{};
    };

    void damage() {
        // Only a checksum shows that a commit was cut at the end of a line.
        if (delta_ && delta_->log().writes_checksums() && world_->chance(30)) {
            const test::DeltaTable& table = delta_->log().table();
            const std::string path = table.at(test::DeltaTable::log_path(table.version));
            const std::string content = read_file(world_->memory, path);
            world_->note("a commit is cut short", path);
            world_->memory.put(path, content.substr(0, content.find('\n') + 1), world_->memory.stat(path)->modified);
            return;
        }
        std::vector<std::string> paths = world_->memory.paths();
        const std::string folder = delta_ ? delta_->log().table().at("_delta_log") : iceberg_->root() + "/metadata";
        std::erase_if(paths, [&](const std::string& path) { return !dredge::detail::is_under(path, folder); });
        std::vector<Spot> spots = world_->chance(60) ? spots_that_name_live_files(paths) : std::vector<Spot>{};
        if (iceberg_ && world_->chance(40)) {
            spots = statuses_among(spots);
        }
        if (!spots.empty()) {
            flip_a_bit(spots[world_->below(spots.size())]);
        } else if (const std::string& path = paths[world_->below(paths.size())];
                   world_->memory.stat(path)->bytes != 0) {
            flip_a_bit({path, 0, world_->memory.stat(path)->bytes});
        }
    }

    /// Most flips elsewhere are harmless. A spot is the file's path, or the start of its record.
    [[nodiscard]] std::vector<Spot> spots_that_name_live_files(const std::vector<std::string>& paths) const {
        constexpr std::size_t start_bytes = 8;
        std::vector<Spot> spots;
        for (const std::string& path : paths) {
            const std::string content = read_file(world_->memory, path);
            for (const std::string& live : delta_ ? delta_->log().files() : iceberg_->current_files()) {
                const std::string name = delta_ ? live.substr(delta_->log().root().size() + 1) : live;
                if (const auto at = content.find(name); at != std::string::npos && at >= start_bytes) {
                    spots.push_back({path, at, name.size()});
                    spots.push_back({path, delta_ ? content.rfind('\n', at) + 1 : at - start_bytes, start_bytes});
                }
            }
        }
        return spots;
    }

    /// An entry's status of "existing" is a zero byte, and one bit away from "deleted".
    [[nodiscard]] std::vector<Spot> statuses_among(const std::vector<Spot>& spots) const {
        std::vector<Spot> zeros;
        for (const Spot& spot : spots) {
            const std::string content = read_file(world_->memory, spot.path);
            for (std::size_t at = spot.first; at < spot.first + spot.bytes; ++at) {
                if (content[at] == 0) {
                    zeros.push_back({spot.path, at, 1, 2});
                }
            }
        }
        return zeros;
    }

    /// The file keeps its time.
    void flip_a_bit(const Spot& spot) const {
        std::string content = read_file(world_->memory, spot.path);
        const std::size_t at = spot.first + world_->below(spot.bytes);
        content[at] =
            static_cast<char>(static_cast<unsigned char>(content[at]) ^ (1U << spot.bit.value_or(world_->below(8))));
        world_->note("a bit flips in metadata", spot.path + " at " + std::to_string(at));
        world_->memory.put(spot.path, std::move(content), world_->memory.stat(spot.path)->modified);
    }

    World* world_;
    std::size_t writes_left_;
    std::optional<DeltaSubject> delta_;
    std::optional<IcebergSubject> iceberg_;
    Subject* sound_ = nullptr;
};

}  // namespace dredge::simulation
