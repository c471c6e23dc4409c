#pragma once

#include <dredge/fs/memory.hpp>
#include <dredge/testing/faulty_index.hpp>
#include <dredge/tier.hpp>

#include "support/support.hpp"

#include <map>
#include <random>

namespace dredge::tier::test {

using namespace dredge::test;
using testing::Fault;
using testing::FaultScript;
using testing::Operation;
using TestVolume = Volume<AnyFs, AnyTier, testing::FaultyIndex<SqliteIndex>, ManualClock>;

/// Objects hold four blocks.
inline constexpr std::uint64_t object = 4096;
inline constexpr std::uint64_t block = 1024;

inline std::string noise(std::size_t size, std::size_t seed) {
    std::minstd_rand random(static_cast<unsigned>(seed) + 1);
    std::string bytes(size, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random() >> 8U); });
    return bytes;
}

inline constexpr Scheme cold{1, 0};
inline constexpr Scheme warm{4, 2};

/// Whether this is a mark or a file of the record, and not an object or a segment.
inline bool is_bookkeeping(std::string_view path) {
    const std::string_view name = dredge::detail::base_name(path);
    return name == dredge::detail::tier_mark || name.starts_with(detail::record_prefix);
}

/// A volume with its segments in memory, whose every write can be made to fail.
struct Rig {
    explicit Rig(Scheme its_scheme = cold, const std::optional<Location>& site = {})
        : scheme(its_scheme),
          store(site.value_or(Location{AnyFs(memory), "tier"})),
          volume(TestVolume::create(AnyFs(testing::FaultyFs(memory, script)), "vol", tier(script), index(script), clock,
                                    object)) {}

    [[nodiscard]] AnyTier tier(const FaultScript& faults) const {
        std::vector<Site<AnyFs>> sites;
        sites.reserve(scheme.data + scheme.parity);
        for (std::size_t i = 0; i < scheme.data + scheme.parity; ++i) {
            sites.push_back({AnyFs(testing::FaultyFs(store.fs, faults)), store.path + std::to_string(i)});
        }
        return scheme == cold ? AnyTier(ColdTier(sites[0].fs, sites[0].path)) : AnyTier(WarmTier(sites, scheme));
    }

    [[nodiscard]] testing::FaultyIndex<SqliteIndex> index(const FaultScript& faults = {}) const {
        return testing::FaultyIndex(SqliteIndex(index_folder, {.create = true, .sync = false}), faults);
    }

    /// The volume as another process sees it.
    [[nodiscard]] TestVolume reopen(const FaultScript& faults = {}) const {
        return {AnyFs(testing::FaultyFs(memory, faults)), "vol", tier(faults), index(faults), clock};
    }

    /// Loses the volume's folder, and goes on with the one that the tier gives back.
    RecoveryReport lose_folder() {
        destroy("vol/");
        index_folder = folder / dredge::detail::random_hex(8);
        RecoveryReport report = recover(memory, "vol", tier({}), index());
        volume = reopen(script);
        return report;
    }

    void set_threshold(int percent) const { volume.configure({.threshold_percent = percent}); }

    static std::string name(std::size_t number) {
        return "f" + dredge::detail::zero_padded(static_cast<std::int64_t>(number), 2);
    }

    /// Offloads files of one block each, so that each object holds four in order.
    void fill(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            volume.write(name(i), 0, files[name(i)] = noise(block, i));
        }
        volume.offload({});
    }

    void erase(std::initializer_list<std::size_t> numbers) {
        for (const std::size_t number : numbers) {
            volume.remove(name(number));
            files.erase(name(number));
        }
    }

    /// The path and size of every pack in a listing of the tier.
    [[nodiscard]] std::map<std::string, std::uint64_t> objects() const {
        std::map<std::string, std::uint64_t> found;
        for (const auto& site : volume.tier().sites()) {
            for (const FileInfo& child : list_folder(store.fs, site.path)) {
                const std::string path = join_path(site.path, child.name);
                for (const FileInfo& file :
                     child.kind == FileKind::folder ? list_folder(store.fs, path) : std::vector<FileInfo>{}) {
                    if (!is_bookkeeping(file.name)) {
                        found[join_path(path, file.name)] = file.bytes;
                    }
                }
            }
        }
        return found;
    }

    [[nodiscard]] std::string first_object(std::size_t site = 0) const {
        return objects().lower_bound(store.path + std::to_string(site))->first;
    }

    void flip_byte(const std::string& path, std::size_t offset = 0) const {
        std::string content = read_file(memory, path);
        content.at(offset) = static_cast<char>(~content.at(offset));
        write_file(memory, path, content);
    }

    void destroy(const std::string& prefix) const {
        for (const std::string& path : memory.paths()) {
            if (const std::string_view view = path; view.starts_with(prefix)) {
                static_cast<void>(memory.remove("", {&view, 1}));
            }
        }
    }

    void check_files() const {
        for (const auto& [file, content] : files) {
            CAPTURE(file);
            REQUIRE((volume.read(file) == content));
        }
    }

    /// The status agrees with a listing of the tier and of the segments, so nothing has leaked.
    void check_listing() const {
        std::uint64_t tier_bytes = 0;
        std::uint64_t segment_bytes = 0;
        const auto listed = objects();
        for (const auto& [path, bytes] : listed) {
            tier_bytes += bytes;
        }
        for (const FileInfo& file : list_folder(memory, "vol/segments")) {
            segment_bytes += file.bytes;
        }
        const VolumeStatus status = volume.status();
        REQUIRE(status.tier_bytes == tier_bytes);
        REQUIRE(status.objects * (scheme.data + scheme.parity) == listed.size());
        REQUIRE(status.segment_bytes == segment_bytes);
        index().read(
            [&](Sql& sql) { REQUIRE(sql.number("SELECT sum(stored) FROM packs WHERE NOT on_tier") == segment_bytes); });
    }

    CompactionFigures compact(const CompactionOptions& options = {}) const {
        const CompactionReceipt receipt = volume.compact(options);
        INFO((receipt.failed.empty() ? "" : receipt.failed.front().error));
        REQUIRE(receipt.ok());
        return receipt.figures;
    }

    /// The index is on a real file system, in memory where there is one.
    ScratchFolder folder{std::filesystem::exists("/dev/shm") ? "/dev/shm" : std::filesystem::temp_directory_path()};
    std::string index_folder = folder.path();
    ManualClock clock{Time{std::chrono::days{20'000}}};
    MemoryFs memory;
    FaultScript script;
    Scheme scheme;
    Location store;
    TestVolume volume;
    std::map<std::string, std::string> files;
};

using Files = std::map<std::string, std::string>;
/// The current files under "", and each snapshot under its name.
using Contents = std::map<std::string, Files>;

inline Contents contents_of(const TestVolume& volume) {
    Contents contents{{"", {}}};
    for (const SnapshotStatus& snapshot : volume.snapshots()) {
        contents[snapshot.name] = {};
    }
    for (auto& entry : contents) {
        volume.list(
            "", [&](const FileStatus& file) { entry.second[file.name] = volume.read(file.name, {}, entry.first); },
            entry.first);
    }
    return contents;
}

/// A volume that is recovered beside the rig's own.
struct Recovered {
    explicit Recovered(const Rig& rig, const RecoveryOptions& options = {.read_only = true},
                       const FaultScript& faults = {})
        : index(SqliteIndex(folder.path(), {.create = true, .sync = false}), faults),
          report(recover(testing::FaultyFs(memory, faults), "vol", rig.tier(faults), index, options)),
          volume(AnyFs(memory), "vol", rig.tier({}), index, rig.clock) {}

    ScratchFolder folder{std::filesystem::exists("/dev/shm") ? "/dev/shm" : std::filesystem::temp_directory_path()};
    MemoryFs memory;
    testing::FaultyIndex<SqliteIndex> index;
    RecoveryReport report;
    TestVolume volume;
};

/// Makes the `at`th commit or delete meet `fault`, and counts them in `seen`.
inline FaultScript fault_at(std::uint64_t at, Fault fault, std::uint64_t& seen) {
    const FaultScript script;
    script.on_each([at, fault, &seen](Operation operation, std::string_view /*path*/) {
        const bool changes = operation == Operation::commit || operation == Operation::remove;
        return changes && seen++ == at ? fault : Fault::none;
    });
    return script;
}

/// Runs `action` once, just before the first operation of this kind whose path has `part` in it.
inline void before_first(const FaultScript& script, Operation operation, std::string part,
                         std::function<void()> action) {
    const auto done = std::make_shared<std::atomic<bool>>(false);
    script.on_each([=, part = std::move(part), action = std::move(action)](Operation seen, std::string_view path) {
        if (seen == operation && mentions(path, part) && !is_bookkeeping(path) && !done->exchange(true)) {
            action();
        }
        return Fault::none;
    });
}

inline const JobOptions one_thread{.threads = 1};

}  // namespace dredge::tier::test
