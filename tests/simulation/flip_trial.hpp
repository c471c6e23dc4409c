#pragma once

#include "simulation/volume_home.hpp"

#include <fstream>
#include <functional>
#include <set>

namespace dredge::simulation {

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
        std::erase_if(paths, [&](const std::string& path) { return read_file(memory_, path).empty(); });
        if (paths.empty()) {
            return;
        }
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

}  // namespace dredge::simulation
