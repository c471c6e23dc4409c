#include <dredge/fs/open.hpp>
#include <dredge/tier.hpp>

#include "support/scratch.hpp"

#include <benchmark/benchmark.h>

#include <map>
#include <memory>

namespace dredge::tier::bench {
namespace {

/// The index of a volume with this many live extents of 64 KiB, in objects from empty to full.
/// Planning reads no object, so none is written.
void describe_objects(Sql& sql, std::int64_t extents) {
    constexpr std::int64_t extent_bytes = 64 << 10;
    constexpr std::int64_t slots = default_object_bytes / extent_bytes;
    for (std::int64_t number = 0, entered = 0; entered < extents; ++number) {
        const std::string name = "1000000000000000-" + dredge::detail::zero_padded(number, 10);
        const std::int64_t pack =
            detail::insert_pack(sql, detail::Place::tier, {0, name, default_object_bytes, default_object_bytes}, {});
        for (std::int64_t slot = 0; slot < number * 37 % (slots + 1) && entered < extents; ++slot, ++entered) {
            sql.run("INSERT INTO extents (length, live, checksum, tier_pack, tier_offset) VALUES (?1, ?1, 0, ?2, ?3)",
                    extent_bytes, pack, slot * extent_bytes);
        }
    }
}

const LocalVolume& volume_of(std::int64_t extents) {
    static const test::ScratchFolder scratch;
    static std::map<std::int64_t, LocalVolume> volumes;
    if (!volumes.contains(extents)) {
        const std::string folder = scratch / std::to_string(extents);
        volumes.emplace(extents, create_volume(folder, {{scratch / "cold"}}, open_location));
        SqliteIndex(folder).write([&](Sql& sql) { describe_objects(sql, extents); });
    }
    return volumes.at(extents);
}

void plan_compaction(benchmark::State& state) {
    const LocalVolume& volume = volume_of(state.range(0));
    for ([[maybe_unused]] const auto iteration : state) {
        state.counters["objects"] = static_cast<double>(volume.plan_compaction().file_count());
    }
}

BENCHMARK(plan_compaction)->Arg(100'000)->Arg(1'000'000)->Iterations(1)->UseRealTime();

}  // namespace
}  // namespace dredge::tier::bench
