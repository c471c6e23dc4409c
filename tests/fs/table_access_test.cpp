// The modes, owners and groups of what PosixFs makes.
#include <dredge/fs/posix.hpp>

#include "support/support.hpp"

#include <filesystem>

namespace dredge::test {
namespace {

constexpr const char* first_commit = "t/_delta_log/00000000000000000000.json";

/// A lake that belongs to another user if the test runs as root, cleaned under a umask of 077.
class SharedLake {
public:
    SharedLake() {
        for (const char* name : {first_commit, "t/p=1/q=2/a.parquet", "ice/metadata/v1.metadata.json", "metadata/a"}) {
            write_file(PosixFs{}, scratch / name, "x");
        }
        for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch.path())) {
            REQUIRE(::chown(entry.path().c_str(), owner, group) == 0);
            REQUIRE(::chmod(entry.path().c_str(), entry.is_directory() ? 0750 : 0640) == 0);
        }
    }
    SharedLake(const SharedLake&) = delete;
    SharedLake& operator=(const SharedLake&) = delete;
    ~SharedLake() { ::umask(old_umask_); }

    /// The owner, group and mode.
    using Access = std::vector<unsigned>;

    [[nodiscard]] Access access(const std::string& name) const {
        struct ::stat status{};
        REQUIRE(::stat((scratch / name).c_str(), &status) == 0);
        return {status.st_uid, status.st_gid, status.st_mode & 07777};
    }

    [[nodiscard]] Access added(const std::string& name, WriteMode mode) const {
        write_file(PosixFs{}, scratch / name, "x", mode);
        return access(name);
    }

    void set_mode(const std::string& name, mode_t mode) const { REQUIRE(::chmod((scratch / name).c_str(), mode) == 0); }

    [[nodiscard]] Access theirs(unsigned mode) const { return {owner, group, mode}; }
    [[nodiscard]] static Access ours(unsigned mode) { return {::geteuid(), ::getegid(), mode}; }

    ScratchFolder scratch;
    std::string uuid = detail::random_uuid();
    uid_t owner = ::geteuid() == 0 ? 4242 : ::geteuid();
    gid_t group = ::geteuid() == 0 ? 4343 : ::getegid();

private:
    mode_t old_umask_ = ::umask(077);
};

}  // namespace

TEST_CASE_FIXTURE(SharedLake, "checkpoints, hints and metadata are as readable as the table's versions") {
    for (const char* name : {"t/_delta_log/00000000000000000000.checkpoint.parquet", "t/_delta_log/_sidecars/a.parquet",
                             "ice/metadata/v2.metadata.json"}) {
        CHECK(added(name, WriteMode::if_absent) == theirs(0640));
    }
    CHECK(access("t/_delta_log/_sidecars") == theirs(0750));
    for (const char* name : {"t/_delta_log/00000000000000000000.checkpoint.parquet", "t/_delta_log/_last_checkpoint",
                             "ice/metadata/version-hint.text", "ice/metadata/.version-hint.text.crc"}) {
        CHECK(added(name, WriteMode::replace) == theirs(0640));
    }
}

TEST_CASE_FIXTURE(SharedLake, "so are the data files, delete files and manifests of a rewrite") {
    for (const char* start : {"t/part-", "t/p=1/q=2/part-", "t/p=2/part-", "ice/data/p=1/", "ice/metadata/snap-"}) {
        CHECK(added(start + uuid + ".parquet", WriteMode::replace) == theirs(0640));
    }
    for (const char* folder : {"t/p=2", "ice/data", "ice/data/p=1"}) {
        CHECK(access(folder) == theirs(0750));
    }
    std::filesystem::create_directory_symlink(scratch / "metadata", scratch / "t/link");
    for (const char* outside : {"", "t/link/"}) {
        CHECK(added(outside + uuid + ".parquet", WriteMode::replace) == ours(0600));
    }
}

TEST_CASE_FIXTURE(SharedLake, "and no more readable") {
    ::umask(0);
    set_mode("t/p=1/q=2/a.parquet", 0400);
    CHECK(added("t/p=1/q=2/" + uuid + ".parquet", WriteMode::replace) == theirs(0400));
    set_mode(first_commit, 0600);
    CHECK(added("t/_delta_log/_last_checkpoint", WriteMode::replace) == theirs(0600));
}

TEST_CASE_FIXTURE(SharedLake, "the trash follows the table, and each partition keeps its access there and back") {
    set_mode("t/p=1", 02700);
    CHECK(added("t/_dredge_trash/run/journal-1.json", WriteMode::if_absent) == theirs(0640));
    const std::string trashed = "_dredge_trash/run/files/p=1/q=2/a.parquet";
    PosixFs::move(scratch / "t", "p=1/q=2/a.parquet", trashed);
    for (const char* folder : {"", "/run", "/run/files", "/run/files/p=1/q=2"}) {
        CHECK(access(std::string("t/_dredge_trash") + folder) == theirs(0750));
    }
    CHECK(access("t/_dredge_trash/run/files/p=1") == theirs(02700));

    std::filesystem::remove_all(scratch / "t/p=1");
    PosixFs::move(scratch / "t", trashed, "p=1/q=2/a.parquet");
    CHECK(access("t/p=1") == theirs(02700));
    CHECK(access("t/p=1/q=2") == theirs(0750));
    CHECK(access("t/p=1/q=2/a.parquet") == theirs(0640));
}

TEST_CASE_FIXTURE(SharedLake, "outputs, volumes and restored copies stay private") {
    set_mode("metadata", 01777);
    for (const char* name : {"t/out.parquet", "metadata/checkpoint.json", "metadata/volume/segments/1",
                             "metadata/_delta_log/_last_checkpoint", "metadata/_dredge_trash/run/journal-1.json"}) {
        CHECK(added(name, WriteMode::replace) == ours(0600));
    }
    CHECK(added("metadata/dredge-volume", WriteMode::if_absent) == ours(0600));
    PosixFs::move(scratch / "metadata", "a", "moved/a");
    for (const char* folder : {"volume", "_delta_log", "_dredge_trash", "moved"}) {
        CHECK(access(std::string("metadata/") + folder) == ours(0700));
    }
}

TEST_CASE_FIXTURE(SharedLake, "a user outside the table's group gives its own no more than everyone has") {
    if (::geteuid() != 0) {
        return;
    }
    constexpr unsigned stranger = 4444;
    set_mode("", 0755);
    set_mode("t", 0755);
    set_mode("t/_delta_log", 0777);
    set_mode(first_commit, 0664);
    REQUIRE(::seteuid(stranger) == 0);
    CHECK_NOTHROW(write_file(PosixFs{}, scratch / "t/_delta_log/_last_checkpoint", "x"));
    REQUIRE(::seteuid(0) == 0);
    CHECK(access("t/_delta_log/_last_checkpoint") == Access{stranger, ::getegid(), 0644});
}

}  // namespace dredge::test
