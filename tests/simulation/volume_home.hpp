#pragma once

#include <dredge/testing/faulty_index.hpp>
#include <dredge/tier.hpp>

#include "simulation/world.hpp"
#include "support/scratch.hpp"

#include <functional>
#include <map>

namespace dredge::simulation {

using SimulatedIndex = testing::FaultyIndex<tier::SqliteIndex>;
using SimulatedVolume = tier::Volume<AnyFs, tier::AnyTier, SimulatedIndex, ManualClock>;
/// The content of each file, by snapshot and name. The current files are under "".
using VolumeContents = std::map<std::string, std::map<std::string, std::string>>;

/// Where one volume keeps its segments, its objects and its index, which is real SQLite.
struct VolumeHome {
    static constexpr std::size_t object_bytes = 4096;
    static constexpr std::size_t block_bytes = object_bytes / 4;
    /// Small pages give small tables several levels.
    static constexpr std::size_t copied_page_bytes = 512;

    VolumeHome(bool warm, MemoryFs its_segments, MemoryFs its_sites)
        : is_warm(warm), segments(std::move(its_segments)), sites(std::move(its_sites)) {}

    [[nodiscard]] std::string index_path() const { return folder / "index.db"; }

    void copy_index_of(const VolumeHome& other) const {
        const std::string copy = "PRAGMA synchronous = OFF; PRAGMA page_size = " + std::to_string(copied_page_bytes) +
                                 "; VACUUM INTO '" + index_path() + "'";
        tier::Sql(other.index_path(), SQLITE_OPEN_READWRITE).script(copy.c_str());
    }

    [[nodiscard]] tier::AnyTier tier(const FaultScript& script) const {
        const AnyFs fs(testing::FaultyFs(sites, script));
        if (!is_warm) {
            return tier::AnyTier(tier::ColdTier(fs, "site"));
        }
        return tier::AnyTier(tier::WarmTier<AnyFs>({{fs, "site0"}, {fs, "site1"}, {fs, "site2"}}, {2, 1}));
    }

    [[nodiscard]] SimulatedIndex index(const FaultScript& script) const {
        return SimulatedIndex(tier::SqliteIndex(folder.path(), {.create = true, .sync = false}), script);
    }

    [[nodiscard]] SimulatedVolume open(const ManualClock& clock, const FaultScript& script = {}) const {
        return {AnyFs(testing::FaultyFs(segments, script)), "volume", tier(script), index(script), clock};
    }

    static std::string without_checksums(const std::string& shard) {
        using tier::detail::Stripe;
        std::string payload;
        for (std::size_t at = 0; at < shard.size(); at += Stripe::frame_bytes) {
            const std::string frame = shard.substr(at, Stripe::frame_bytes);
            payload += frame.substr(0, frame.size() - Stripe::checksum_bytes);
        }
        return payload;
    }

    /// The content of every segment and object, end to end, as read without the index.
    [[nodiscard]] std::string stored_bytes() const {
        std::map<std::string, std::string> packs;
        for (const std::string& path : sites.paths()) {
            const std::string content = read_file(sites, path);
            if (path.starts_with("site0/") || path.starts_with("site1/")) {
                packs[path.substr(path.find('/'))] += without_checksums(content);
            } else {
                packs[path] = content;
            }
        }
        std::string stored;
        for (const auto& [name, content] : packs) {
            stored += content;
        }
        return stored;
    }

    /// Whether or not an index still leads to it. The zeros at the end of a block need not be stored.
    void require_stored(const VolumeContents& contents, const std::string& cause) const {
        const std::string stored = stored_bytes();
        for (const auto& [snapshot, files] : contents) {
            for (const auto& [name, content] : files) {
                for (std::size_t at = 0; at < content.size(); at += block_bytes) {
                    const std::string block = content.substr(at, block_bytes);
                    const std::string piece = block.substr(0, block.find_last_not_of('\0') + 1);
                    require(stored.find(piece) != std::string::npos, cause + " loses data of " + name);
                }
            }
        }
    }

    bool is_warm;
    MemoryFs segments;
    MemoryFs sites;
    test::ScratchFolder folder{std::filesystem::exists("/dev/shm") ? "/dev/shm"
                                                                   : std::filesystem::temp_directory_path()};
};

/// Says whether `job` ran without an `Error`, which damage excuses.
inline bool succeeds(const std::function<void()>& job) {
    try {
        job();
    } catch (const Error&) {
        return false;
    }
    return true;
}

}  // namespace dredge::simulation
