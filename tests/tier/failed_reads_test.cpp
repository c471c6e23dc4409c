// A read that fails says nothing about the file, so nothing may be repaired, dropped or called damaged.
#include "tier/fixtures.hpp"

namespace dredge::tier::test {
namespace {

/// Fails every read of a path that has one of `parts` in it.
void fail_reads(const FaultScript& script, const std::vector<std::string>& parts) {
    script.on_each([parts](Operation operation, std::string_view path) {
        const bool is_hit = std::ranges::any_of(parts, [&](const std::string& part) { return mentions(path, part); });
        return operation == Operation::read && is_hit ? Fault::fail : Fault::none;
    });
}

/// A copy of a volume, which the original then leaves behind.
struct StaleCopy {
    explicit StaleCopy(Rig& rig) : segments(rig.memory.clone()) {
        std::filesystem::copy(rig.folder.path(), folder.path());
        rig.volume.write("newer", 0, rig.files["newer"] = noise(block, 77));
        rig.volume.offload({});
    }

    [[nodiscard]] TestVolume open(const Rig& rig) const {
        return {AnyFs(segments), "vol", rig.tier(script), testing::FaultyIndex(SqliteIndex(folder.path())), rig.clock};
    }

    ScratchFolder folder;
    MemoryFs segments;
    FaultScript script;
};

/// While it lives, SQLite's reads of any file fail as on a bad disk.
class FailingDisk {
public:
    FailingDisk() {
        for (const char* name : {"pread", "pread64"}) {
            vfs_->xSetSystemCall(vfs_, name, reinterpret_cast<sqlite3_syscall_ptr>(&fail));
        }
    }
    FailingDisk(const FailingDisk&) = delete;
    FailingDisk& operator=(const FailingDisk&) = delete;
    ~FailingDisk() { vfs_->xSetSystemCall(vfs_, nullptr, nullptr); }

private:
    static ssize_t fail(int /*file*/, void* /*bytes*/, std::size_t /*count*/, off_t /*offset*/) {
        errno = EIO;
        return -1;
    }

    sqlite3_vfs* vfs_ = ::sqlite3_vfs_find(nullptr);
};

}  // namespace

TEST_CASE("a stale copy does not take over a tier whose marks it cannot read") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        rig.fill(4);
        const StaleCopy stale(rig);
        const TestVolume copy = stale.open(rig);
        fail_reads(stale.script, {"dredge-tier"});
        CHECK(error_of([&] { return copy.verify(true); }).kind() == ErrorKind::io);
        CHECK(error_of([&] { return copy.compact(); }).kind() == ErrorKind::io);
        const VerifyReport report = copy.verify();
        CHECK(report.damage.empty());
        CHECK(report.unread.size() == scheme.data + scheme.parity);
        CHECK_FALSE(report.ok());

        stale.script.on_each({});
        CHECK(error_of([&] { return copy.compact(); }).kind() == ErrorKind::refused);
        rig.compact();
        rig.check_files();
    }
}

TEST_CASE_FIXTURE(Rig, "nor one whose mark is lost, or seems old, while it holds newer objects") {
    fill(4);
    const StaleCopy stale(*this);
    SUBCASE("lost") { destroy(std::string(dredge::detail::parent_path(first_object())) + "/dredge-tier"); }
    SUBCASE("seems old") {
        SqliteIndex(stale.folder.path()).write([](Sql& sql) { sql.run("UPDATE volume SET generation = 66"); });
    }
    const TestVolume copy = stale.open(*this);
    CHECK(mentions(copy.verify(true).damage.at(0).problem, "objects that this volume does not know"));
    CHECK(error_of([&] { return copy.compact(); }).kind() == ErrorKind::refused);
    CHECK(volume.verify(true).ok());
    check_files();
}

TEST_CASE("a repair keeps a copy that it cannot read, and calls nothing lost") {
    for (const Scheme scheme : {cold, warm}) {
        for (const auto& parts : std::vector<std::vector<std::string>>{{"segments"}, {"-00000"}}) {
            Rig rig(scheme);
            rig.fill(4);
            rig.volume.recall_files({"f00"});
            fail_reads(rig.script, parts);
            const VerifyReport report = rig.volume.verify(true);
            CHECK(report.damage.empty());
            CHECK(report.lost_files.empty());
            CHECK_FALSE(report.unread.empty());
            CHECK(rig.volume.status().recalled_bytes == block);
        }
    }
}

TEST_CASE_FIXTURE(Rig, "data is not lost or corrupt while its other copy cannot be read") {
    fill(1);
    volume.recall();
    const std::string segment = "vol/segments/" + list_folder(memory, "vol/segments").at(0).name;
    for (const auto& [damaged, unread] : {std::pair{segment, first_object()}, {first_object(), segment}}) {
        flip_byte(damaged);
        fail_reads(script, {unread});
        CHECK(error_of([&] { return volume.read("f00"); }).kind() == ErrorKind::io);
        const VerifyReport report = volume.verify(true);
        CHECK(report.lost_files.empty());
        CHECK_FALSE(report.damage.at(0).repaired);
        CHECK(report.unread.at(0).path == unread);
        flip_byte(damaged);
    }
    CHECK(volume.status().recalled_bytes == block);
}

TEST_CASE("a warm tier reads around a shard that it cannot read, and does not write over it") {
    Rig rig(warm);
    rig.volume.configure({.recall_on_read = false});
    rig.fill(4);
    const std::string shard = rig.first_object(0);
    rig.memory.set_modified(shard, Time{});
    fail_reads(rig.script, {shard});
    rig.check_files();
    const VerifyReport report = rig.volume.verify(true);
    CHECK(report.damage.empty());
    CHECK(report.unread.at(0).path == shard);
    CHECK(rig.memory.stat(shard)->modified == Time{});

    rig.flip_byte(rig.first_object(1));
    rig.flip_byte(rig.first_object(2));
    CHECK(error_of([&] { return rig.volume.read("f00"); }).kind() == ErrorKind::io);
    rig.flip_byte(rig.first_object(3));
    CHECK(error_of([&] { return rig.volume.read("f00"); }).kind() == ErrorKind::corrupt);
}

TEST_CASE_FIXTURE(Rig, "an index on a failing disk is not called damaged") {
    fill(1);
    const TestVolume other = reopen();
    const FailingDisk disk;
    CHECK(error_of([&] { return other.status(); }).kind() == ErrorKind::io);
}

}  // namespace dredge::tier::test
