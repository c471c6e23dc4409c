// A volume on a disk with little room. tests/interop/test_tier_full_disk.py fills a real one.
#include <dredge/fs/forwarding.hpp>

#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

/// It only reports its room, so that a test sees what the volume takes.
class SmallDisk : public Forwarding<SmallDisk, MemoryFs> {
public:
    SmallDisk(MemoryFs memory, std::uint64_t total_bytes) : Forwarding(std::move(memory)), total_bytes_(total_bytes) {}

    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): this is how a wrapper replaces a member.
    [[nodiscard]] std::optional<DiskSpace> disk_space(std::string_view /*folder*/) const {
        const std::uint64_t used = detail::listed_bytes(inner(), "vol/segments");
        return DiskSpace{.total_bytes = total_bytes_, .free_bytes = total_bytes_ - std::min(used, total_bytes_)};
    }

private:
    std::uint64_t total_bytes_;
};

TestVolume on_small_disk(const Rig& rig, std::uint64_t total_bytes) {
    return {AnyFs(SmallDisk(rig.memory, total_bytes)), "vol", rig.tier({}), rig.index(), rig.clock};
}

}  // namespace

TEST_CASE_FIXTURE(Rig, "reads stop recalling at a margin, and get recalls only what leaves room for its copies") {
    fill(32);
    const TestVolume small = on_small_disk(*this, 16 * block);
    CHECK(small.get("", AnyFs(memory), "out").files == 32);
    CHECK(small.status().segment_bytes == 0);
    small.get("f00", AnyFs(memory), "single");
    CHECK(small.status().segment_bytes == block);
    CHECK((contents_of(small).at("") == files));
    CHECK(small.status().segment_bytes == 12 * block);
}

TEST_CASE_FIXTURE(Rig, "on a full disk, a delete frees its segment at once, and waste waits for room") {
    index().write([](Sql& sql) { sql.script("CREATE TABLE ballast AS SELECT zeroblob(600000)"); });
    volume.write("a", 0, noise(object, 1));
    volume.write("b", 0, noise(object, 2));
    const TestVolume full = on_small_disk(*this, 2 * object);
    full.remove("a");
    CHECK(full.status().segment_bytes == object);

    full.truncate("b", block);
    const CompactionReceipt receipt = full.compact();
    CHECK((receipt.ok() && mentions(receipt.notices.at(0), "no room")));
    CHECK(on_small_disk(*this, 100 * block).compact().notices.empty());
    CHECK(full.status().segment_bytes == block);
}

TEST_CASE_FIXTURE(Rig, "a job that fails keeps the packs that it wrote, and the status counts what a crash leaves") {
    fill(12);
    int segments = 0;
    script.on_each([&](Operation operation, std::string_view path) {
        return operation == Operation::commit && mentions(path, "segments") && ++segments > 2 ? Fault::fail
                                                                                              : Fault::none;
    });
    CHECK(error_of([&] { volume.recall(one_thread); }).kind() == ErrorKind::io);
    CHECK(volume.status().recalled_bytes == 2 * object);

    std::uint64_t seen = 0;
    CHECK(error_of([&] { reopen(fault_at(1, Fault::crash_after, seen)).recall(one_thread); }).kind() == ErrorKind::io);
    CHECK(volume.status().recalled_bytes == 2 * object);
    CHECK(volume.status().segment_bytes == 3 * object);
}

}  // namespace dredge::tier::test
