#pragma once

#include <dredge/testing/faulty_index.hpp>
#include <dredge/tier.hpp>

#include "simulation/world.hpp"
#include "support/scratch.hpp"

#include <algorithm>
#include <fstream>
#include <functional>
#include <optional>
#include <set>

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

/// Flips bits in a copy of a volume, so that each mishap starts from a sound one.
class FlipTrial {
public:
    FlipTrial(World& world, const VolumeHome& original, VolumeContents contents)
        : world_(&world),
          contents_(std::move(contents)),
          memory_(world.memory.clone()),
          home_(original.is_warm, memory_, memory_) {
        home_.copy_index_of(original);
    }

    /// Jobs may refuse, but what was wanted stays in storage, where a backup of the index would find it.
    void flip_in_index() {
        if (!contents_.contains("snapshot") && world_->chance(60)) {
            home_.index({}).write([](tier::Sql& sql) { tier::detail::create_snapshot(sql, "snapshot", {}); });
            contents_["snapshot"] = contents_[""];
        }
        // Most flips are harmless, so most aim at what says whose data is where.
        const std::size_t roll = world_->below(10);
        if (roll < 1) {
            flip_in_a_trigger();
        } else if (roll < 3) {
            flip_in_a_column();
        } else {
            flip_in_a_page(roll < 5);
        }
        if (!succeeds([&] { run_every_job(home_.open(world_->cleaner_clock)); })) {
            world_->note("a damaged index does not open");
        }
        home_.require_stored(contents_, "a flipped bit in the index");
    }

    /// The pack then looks like litter, and is the only copy of its data.
    void flip_in_a_name() {
        std::vector<std::string> paths = memory_.paths();
        std::erase_if(paths, [](const std::string& path) { return !path.starts_with("volume/segments/"); });
        if (paths.empty()) {
            return;
        }
        const std::string from = paths[world_->below(paths.size())];
        std::string to = from;
        flip(to, to.size() - 3, "a bit flips in a name");
        memory_.move("", from, to);
        std::ignore = home_.open(world_->cleaner_clock).compact({}, one_thread);
        home_.require_stored(contents_, "a flipped bit in a name");
    }

    /// Data with a second copy or with parity survives. Any other loss is reported, and never read as data.
    void flip_in_storage() {
        std::vector<std::string> paths = memory_.paths();
        std::erase(paths, "volume/dredge-volume");
        const std::string path = paths[world_->below(paths.size())];
        std::string content = read_file(memory_, path);
        flip(content, world_->below(content.size()), "a bit flips in a stored file");
        write_file(memory_, path, content);

        const SimulatedVolume volume = home_.open(world_->cleaner_clock);
        const std::vector<std::string> reported = volume.verify(true, one_thread).lost_files;
        const bool has_one_copy = path.starts_with("volume/") || !home_.is_warm;
        require(reported.empty() || has_one_copy, "parity does not cover one flipped bit");
        succeeds([&] { volume.offload({}, one_thread); });
        succeeds([&] { std::ignore = volume.compact({.force_recall_expiry = true}, one_thread); });
        require(unreadable_files(volume) == std::set(reported.begin(), reported.end()),
                "verify does not name exactly the files that are lost");
        if (!reported.empty()) {
            world_->note("a loss is reported");
        }
    }

private:
    static inline const tier::JobOptions one_thread{.threads = 1};

    void flip(std::string& bytes, std::size_t at, const char* event) {
        const std::size_t bit = world_->below(8);
        world_->note(event, std::to_string(at) + "." + std::to_string(bit));
        bytes[at] = static_cast<char>(bytes[at] ^ (1U << bit));
    }

    [[nodiscard]] std::string read_index() const { return read_file(PosixFs{}, home_.index_path()); }
    void write_index(const std::string& bytes) const { std::ofstream(home_.index_path(), std::ios::binary) << bytes; }

    /// The lowest bit turns "=" into "<".
    void flip_in_a_trigger() {
        std::string index = read_index();
        std::vector<std::size_t> places;
        for (auto at = index.find("= old."); at != std::string::npos; at = index.find("= old.", at + 1)) {
            places.push_back(at);
        }
        const std::size_t at = places[world_->below(places.size())];
        world_->note("a bit flips in the index", std::to_string(at) + ".0");
        index[at] = '<';
        write_index(index);
    }

    void flip_in_a_column() {
        const auto [table, column] = world_->one_of<std::pair<std::string, std::string>>(
            {{"extents", "live"}, {"extents", "local_offset"}, {"extents", "tier_offset"}, {"packs", "retired"}});
        const std::size_t bit = std::size_t{1} << world_->one_of({0, 9, 10});
        const std::size_t row = world_->below(4);
        world_->note("a bit flips in the index", table + "." + column);
        const std::string flipped = "(" + column + " | ?1) - (" + column + " & ?1)";
        const std::string chosen = "(SELECT id FROM " + table + " ORDER BY id DESC LIMIT 1 OFFSET ?2)";
        home_.index({}).write([&, update = "UPDATE " + table + " SET " + column + " = "](tier::Sql& sql) {
            sql.run(update + flipped + " WHERE id = " + chosen, bit, row);
        });
    }

    void flip_in_a_page(bool is_any_page) {
        constexpr std::size_t page_bytes = VolumeHome::copied_page_bytes;
        std::string index = read_index();
        const std::size_t page = is_any_page ? world_->below(index.size() / page_bytes) : root_of_a_tree() - 1;
        std::vector<std::size_t> used;
        for (std::size_t at = page * page_bytes; at < (page + 1) * page_bytes; ++at) {
            if (used.empty() || index[at] != 0 || index[at - 1] != 0) {
                used.push_back(at);
            }
        }
        for (int flips = world_->one_of({1, 1, 2, 3}); flips > 0; --flips) {
            flip(index, used[world_->below(used.size())], "a bit flips in the index");
        }
        write_index(index);
    }

    std::size_t root_of_a_tree() {
        const char* tree = world_->one_of({"sqlite_autoindex_files_1", "blocks", "blocks_by_extent", "blocks_by_extent",
                                           "extents", "extents_by_local_pack", "sqlite_autoindex_packs_1"});
        tier::Sql sql(home_.index_path(), SQLITE_OPEN_READWRITE);
        return sql.number("SELECT rootpage FROM sqlite_master WHERE name = ?", tree);
    }

    void run_every_job(const SimulatedVolume& volume) {
        std::vector<std::function<void()>> jobs{
            [&] { change_a_file(volume); },
            [&] { change_a_file(volume); },
            [&] { volume.offload({}, one_thread); },
            [&] { volume.recall(one_thread); },
            [&] { std::ignore = volume.verify(true, one_thread); },
            [&] { std::ignore = volume.compact({.force_recall_expiry = true}, one_thread); },
        };
        while (!jobs.empty()) {
            std::swap(jobs[world_->below(jobs.size())], jobs.back());
            if (!succeeds(jobs.back())) {
                world_->note("a job refuses a damaged index");
            }
            jobs.pop_back();
        }
    }

    /// What the change gives up is no longer wanted, whether or not it succeeds.
    void change_a_file(const SimulatedVolume& volume) {
        const auto& files = contents_[""];
        const std::string name =
            files.empty() ? "f0" : std::next(files.begin(), static_cast<int>(world_->below(files.size())))->first;
        if (contents_.contains("snapshot") && world_->chance(30)) {
            contents_.erase("snapshot");
            volume.remove_snapshot("snapshot");
        } else if (world_->chance(50)) {
            contents_[""].erase(name);
            volume.remove(name);
        } else {
            std::string& content = contents_[""][name];
            content.resize(world_->below(content.size() + 1));
            volume.truncate(name, content.size());
        }
    }

    /// Spelt as `verify` spells them.
    [[nodiscard]] std::set<std::string> unreadable_files(const SimulatedVolume& volume) const {
        std::set<std::string> names;
        for (const auto& version : contents_) {
            for (const auto& file : version.second) {
                const auto read = [&] {
                    require(volume.read(file.first, {}, version.first) == file.second, "damage is read as data");
                };
                if (!succeeds(read)) {
                    names.insert(version.first.empty() ? file.first : file.first + "@" + version.first);
                }
            }
        }
        return names;
    }

    World* world_;
    VolumeContents contents_;
    MemoryFs memory_;
    VolumeHome home_;
};

/// A volume's files and its snapshot must read back byte for byte.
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
    using Files = VolumeContents::mapped_type;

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
