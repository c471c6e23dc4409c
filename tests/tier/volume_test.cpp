#include <dredge/testing/tier_laws.hpp>

#include "tier/fixtures.hpp"

namespace dredge::tier::test {

TEST_CASE("the index and both tiers obey their laws" * doctest::test_suite("concurrent")) {
    const ScratchFolder folder;
    CHECK(testing::check_index_laws(SqliteIndex(folder / "a", {.create = true})) == testing::Violations{});
    CHECK(testing::check_index_laws(testing::FaultyIndex(SqliteIndex(folder / "b", {.create = true}))) ==
          testing::Violations{});
    for (const Scheme scheme : {cold, warm, Scheme{1, 1}, Scheme{12, 4}}) {
        CHECK(testing::check_tier_laws(Rig(scheme).tier({})) == testing::Violations{});
    }
}

TEST_CASE_FIXTURE(Rig, "files have holes, ranges and names") {
    volume.write("/a/b/", 3, "xyz");
    volume.write("a/b", 1, "_");
    CHECK(volume.read("a/b") == std::string("\0_\0xyz", 6));
    CHECK(volume.read("a/b", {4, 100}) == "yz");
    CHECK(volume.read("a/b", {100, 1}).empty());
    volume.truncate("a/b", 4);
    volume.truncate("a/b", 6);
    CHECK(volume.read("a/b", {3}) == std::string("x\0\0", 3));
    volume.write("it's; --\xff", 0, "");
    CHECK(volume.read("it's; --\xff").empty());

    for (const char* bad : {"", "../x", "a//b", "a/./b"}) {
        CHECK(error_of([&] { volume.write(bad, 0, "x"); }).kind() == ErrorKind::invalid_argument);
    }
    CHECK(error_of([&] { volume.write("x", ~std::uint64_t{0}, "x"); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { volume.write("a", 0, "x"); }).kind() == ErrorKind::already_exists);
    CHECK(error_of([&] { volume.write("a/b/c", 0, "x"); }).kind() == ErrorKind::already_exists);
    CHECK(error_of([&] { volume.remove("a"); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { volume.remove(std::vector<std::string>{"a/b", "typo"}); }).kind() == ErrorKind::not_found);
    CHECK(error_of([&] { return volume.read("a/b", {}, "typo"); }).kind() == ErrorKind::not_found);
    volume.write("a.txt", 0, "a neighbour of the folder");
    CHECK(volume.remove(std::vector<std::string>{"a"}, true) == 1);
    CHECK(volume.status().files == 2);
    check_listing();
}

TEST_CASE_FIXTURE(Rig,
                  "put and get take folders, and snapshots keep what they saw" * doctest::test_suite("concurrent")) {
    const AnyFs outside(memory);
    const std::map<std::string, std::string> tree{{"big", noise(5 * object, 1)}, {"d/empty", ""}, {"d/e/small", "hi"}};
    for (const auto& [path, content] : tree) {
        write_file(outside, "in/" + path, content);
    }
    CHECK(volume.put(outside, "in", "top").files == 3);
    volume.create_snapshot("before");
    CHECK(error_of([&] { volume.create_snapshot("before"); }).kind() == ErrorKind::already_exists);
    volume.put(outside, "in/d/e/small", "top/big");
    volume.offload({});
    CHECK(volume.status().tier_bytes == (5 * object) + 4);
    CHECK(compact().objects_deleted == 0);

    CHECK(volume.get("top", outside, "out", "before").bytes == (5 * object) + 2);
    for (const auto& [path, content] : tree) {
        CHECK((read_file(outside, "out/" + path) == content));
    }
    volume.get("top/big", outside, "single");
    CHECK(read_file(outside, "single") == "hi");
    volume.remove_snapshot("before");
    CHECK(compact().freed_bytes == 5 * object);
    CHECK(error_of([&] { volume.put(outside, "typo", "x"); }).kind() == ErrorKind::not_found);
}

TEST_CASE_FIXTURE(Rig, "many small files page through listings and jobs") {
    for (std::size_t i = 0; i < 4500; ++i) {
        write_file(memory, "in/" + std::to_string(i), std::to_string(i + 1000));
    }
    volume.put(AnyFs(memory), "in", ".");
    volume.create_snapshot("shares every extent");
    CHECK(volume.offload({}).bytes == 4500 * 4);
    CHECK(volume.recall().bytes == 4500 * 4);
    std::size_t recalled = 0;
    volume.list(
        "", [&](const FileStatus& file) { recalled += file.local_bytes == 4 && file.offloaded_bytes == 4 ? 1 : 0; });
    CHECK(recalled == 4500);
    CHECK(compact({.force_recall_expiry = true}).purged_bytes == 4500 * 4);
    CHECK(volume.read("4499") == "5499");
}

TEST_CASE_FIXTURE(Rig, "an offload follows the rule, and frees the local space") {
    write_file(memory, "in/large", noise(2000, 1));
    write_file(memory, "in/small", noise(100, 2));
    volume.put(AnyFs(memory), "in", "old");
    clock.advance(std::chrono::days{2});
    volume.write("new", 0, noise(3000, 3));
    CHECK(volume.offload({.min_age = std::chrono::days{2}, .min_bytes = 2000}).bytes == 2000);
    CHECK(volume.status().segment_bytes == 3100);
    CHECK(volume.offload_files({"new"}).bytes == 3000);
    CHECK(volume.offload({}).bytes == 100);
    CHECK(volume.status().segment_bytes == 0);
    check_listing();
}

TEST_CASE("a read recalls from either tier unless a setting forbids it; an overwrite always does") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        rig.fill(3);
        CHECK(rig.volume.read("f00", {5, 1}) == rig.files["f00"].substr(5, 1));
        CHECK(rig.volume.status().recalled_bytes == block);
        rig.volume.configure({.recall_on_read = false});
        CHECK((rig.reopen().read("f02") == rig.files["f02"]));
        CHECK(rig.volume.get("", AnyFs(rig.memory), "out").files == 3);
        CHECK(rig.volume.status().recalled_bytes == block);
        rig.volume.write("f01", 5, "x");
        rig.files["f01"][5] = 'x';
        CHECK(rig.volume.status().local_bytes - rig.volume.status().recalled_bytes == block);
        CHECK(rig.volume.status().stale_bytes == block);
        rig.check_files();
    }
}

TEST_CASE_FIXTURE(Rig, "a cold read works on a full disk") {
    fill(2);
    script.on_each([](Operation operation, std::string_view /*path*/) {
        return operation == Operation::write ? Fault::fail : Fault::none;
    });
    check_files();
    CHECK(volume.get("", AnyFs(memory), "out").files == 2);
    CHECK(volume.status().local_bytes == 0);
}

TEST_CASE_FIXTURE(Rig, "damage is never returned as data, and a second copy mends it") {
    fill(3);
    volume.create_snapshot("s");
    volume.recall_files({"f00", "f02"});
    flip_byte(first_object(), 0);
    flip_byte(first_object(), block);
    flip_byte("vol/segments/" + list_folder(memory, "vol/segments").at(0).name, block);

    const Error error = error_of([&] { return volume.read("f01"); });
    CHECK(error.kind() == ErrorKind::corrupt);
    CHECK(error.path() == first_object());
    CHECK(volume.verify().lost_files == std::vector<std::string>{"f01", "f01@s"});
    volume.remove_snapshot("s");
    erase({1});
    check_files();
    CHECK(volume.verify().damage.size() == 2);
    CHECK(volume.verify(true).ok());
    compact({.force_recall_expiry = true});
    CHECK(volume.verify().damage.empty());
    check_files();
}

TEST_CASE("a warm volume reads with any two sites missing or corrupt, and is mended") {
    Rig rig(warm);
    rig.volume.configure({.recall_on_read = false});
    rig.fill(3);
    const auto intact = rig.objects();
    for (std::size_t lost = 0; lost < 6; ++lost) {
        for (std::size_t corrupt = 0; corrupt < 6; ++corrupt) {
            rig.flip_byte(rig.first_object(corrupt), 7);
            rig.destroy("tier" + std::to_string(lost));
            rig.check_files();
            CHECK_FALSE(rig.volume.verify().ok());
            CHECK(error_of([&] { rig.volume.offload({}); }).kind() == ErrorKind::refused);
            CHECK(rig.volume.verify(true).ok());
            CHECK(rig.volume.verify().damage.empty());
            CHECK(rig.memory.stat("tier" + std::to_string(lost) + "/dredge-tier"));
        }
    }
    CHECK((rig.objects() == intact));
    // A sound shard at the wrong site must not pass for the right one.
    write_file(rig.memory, rig.first_object(0), read_file(rig.memory, rig.first_object(1)));
    rig.destroy("tier4");
    rig.check_files();
    rig.destroy("tier5");
    CHECK(error_of([&] { return rig.volume.read("f00"); }).kind() == ErrorKind::corrupt);
    CHECK(rig.volume.verify(true).lost_files == std::vector<std::string>{"f00"});
}

TEST_CASE_FIXTURE(Rig, "put and get keep away from a volume's own files") {
    const MemoryFs outside;
    for (const char* path : {"home/a", "home/vol/dredge-volume", "home/vol/index.db", "home/vol/index.db-shm"}) {
        write_file(outside, path, "precious");
    }
    const CopyReport report = volume.put(outside, "home", "backup");
    CHECK(report.files == 1);
    CHECK(report.skipped_paths == std::vector<std::string>{"home/vol"});
    CHECK(error_of([&] { volume.put(outside, "home/vol", "x"); }).kind() == ErrorKind::refused);
    CHECK(error_of([&] { volume.put(outside, "home/vol/index.db-shm", "x"); }).kind() == ErrorKind::refused);

    volume.write("index.db", 0, "another program's");
    CHECK(error_of([&] { volume.get("", outside, "home/vol"); }).path() == "home/vol/index.db");
    CHECK(read_file(outside, "home/vol/index.db") == "precious");
}

TEST_CASE("reading back in pieces finds a wrong, missing or extra byte anywhere") {
    const ScratchFolder folder;
    const std::string path = join_path(folder.path(), "object");
    const std::string content = noise(2 * PosixFs::best_read_bytes(), 1);
    detail::write_and_verify(PosixFs{}, path, content);
    std::string changed = content;
    changed.back() = static_cast<char>(~changed.back());
    for (const std::string& stored : {changed, content + 'x', content.substr(0, content.size() / 2)}) {
        write_file(PosixFs{}, path, stored);
        CHECK(error_of([&] { detail::require_content(PosixFs{}, path, content); }).path() == path);
    }
}

TEST_CASE_FIXTURE(Rig, "marks tell other cleaners to keep out, and a newer format is refused") {
    const auto kinds = [&](const char* path) {
        return dredge::detail::root_kinds(memory, path, list_folder(memory, path));
    };
    CHECK(kinds("vol") == std::vector{RootKind::volume});
    CHECK(kinds("tier0") == std::vector{RootKind::tier});

    const ScratchFolder other;
    const auto create_on = [&](const char* path) {
        return TestVolume::create(AnyFs(memory), "vol2", AnyTier(ColdTier(AnyFs(memory), path)),
                                  testing::FaultyIndex(SqliteIndex(other.path(), {.create = true})), clock);
    };
    write_file(memory, "lake/table/_delta_log/0.json", "{}");
    CHECK(error_of([&] { create_on("lake/table"); }).kind() == ErrorKind::refused);
    create_on("lake");
    CHECK(kinds("lake").empty());

    index().write([](Sql& sql) { sql.script("PRAGMA user_version = 3"); });
    CHECK(error_of([&] { return reopen(); }).kind() == ErrorKind::unsupported);
    write_file(memory, "vol/dredge-volume", "format 3\n");
    CHECK(error_of([&] { return reopen(); }).path() == "vol/dredge-volume");
}

TEST_CASE("a warm object of many slabs reads back with two sites lost") {
    const MemoryFs memory;
    const WarmTier<MemoryFs> tier(
        {{memory, "a"}, {memory, "b"}, {memory, "c"}, {memory, "d"}, {memory, "e"}, {memory, "f"}});
    const std::string content = noise((3 << 20) + 5, 1);
    tier.put("x", content);
    std::ignore = memory.remove("", std::array<std::string_view, 2>{"a/x", "d/x"});
    CHECK((tier.read("x", content.size(), {0, content.size()}) == content));
}

TEST_CASE("an object that does not read back is not committed, and the local copy stays") {
    for (const Scheme scheme : {cold, warm}) {
        Rig rig(scheme);
        rig.volume.write("a", 0, rig.files["a"] = noise(block, 1));
        before_first(rig.script, Operation::read, "tier0/", [&] { rig.flip_byte(rig.first_object()); });
        CHECK(mentions(error_of([&] { rig.volume.offload({}, one_thread); }), "does not read back"));
        CHECK(rig.volume.status().offloaded_bytes == 0);
        rig.check_files();
    }
}

}  // namespace dredge::tier::test
