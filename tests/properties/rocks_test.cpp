#include <dredge/testing/key_value_laws.hpp>

#include "properties/fixtures.hpp"

namespace dredge::properties::test {

TEST_CASE("both key-value stores obey the laws") {
    const ScratchFolder folder;
    CHECK(testing::check_key_value_laws(MemoryKv{}) == testing::Violations{});
    CHECK(testing::check_key_value_laws(RocksKv(folder.path())) == testing::Violations{});
}

TEST_CASE("a compaction takes the bytes off the disk, and counts them") {
    const ScratchFolder folder;
    const std::string secret = "the-secret-" + dredge::detail::random_hex(16);
    const auto scan = [&] {
        std::pair<bool, std::uint64_t> found_and_bytes;
        for (const FileInfo& file : list_folder(PosixFs{}, folder / "data")) {
            found_and_bytes.first |= mentions(read_file(PosixFs{}, folder / ("data/" + file.name)), "the-secret");
            found_and_bytes.second += file.bytes;
        }
        return found_and_bytes;
    };
    DiskStore store(RocksKv(folder.path()), ManualClock(at(100)));
    std::vector<Record> records{record_at(1, "kept"), record_at(1, "e", {}, {{"n", secret}})};
    for (int i = 0; i < 500; ++i) {
        records.push_back(record_at(1, "e", {{"k", std::to_string(i)}}, {{"n", dredge::detail::random_hex(2000)}}));
    }
    store.insert(records);
    SUBCASE("from the log") {}
    SUBCASE("from table files") { store.compact(); }
    store.remove({"t", "e", {}, false});
    const auto before = scan();
    REQUIRE(before.first);

    const CompactionReport report = store.compact();
    const auto after = scan();
    CHECK_FALSE(after.first);
    CHECK(report.bytes_after < 4096);
    CHECK(static_cast<double>(report.freed_bytes()) ==
          doctest::Approx(static_cast<double>(before.second - after.second)).epsilon(0.05));
    CHECK(entities_of(store.query(everything())) == "kept");
}

TEST_CASE("a store marks its folder, and refuses one that is not its own") {
    const ScratchFolder folder;
    const auto failure = [&](const char* name, bool create) {
        return error_of([&] { return RocksKv(folder / name, {.create = create}); }).kind();
    };
    CHECK(failure("store", false) == ErrorKind::not_found);
    {
        const RocksKv open(folder / "store");
        CHECK(failure("store", true) == ErrorKind::conflict);
    }
    CHECK(dredge::detail::root_kinds(PosixFs{}, folder / "store", list_folder(PosixFs{}, folder / "store")) ==
          std::vector{RootKind::property_store});
    write_file(PosixFs{}, folder / "store/dredge-properties", "format 2\n");
    CHECK(failure("store", true) == ErrorKind::unsupported);
    write_file(PosixFs{}, folder / "other/notes.txt", "mine");
    CHECK(failure("other", true) == ErrorKind::refused);
}

TEST_CASE("a store that has lost its CURRENT file is not started afresh") {
    const ScratchFolder folder;
    {
        DiskStore store(RocksKv(folder.path()), ManualClock(at(100)));
        store.insert(record_at(1, "kept"));
        store.compact();
    }
    PosixFs{}.move(folder.path(), "data/CURRENT", "aside");
    for (int attempt = 0; attempt < 2; ++attempt) {
        CHECK(error_of([&] { return RocksKv(folder.path()); }).kind() == ErrorKind::corrupt);
    }
    PosixFs{}.move(folder.path(), "aside", "data/CURRENT");
    CHECK(entities_of(DiskStore(RocksKv(folder.path()), ManualClock(at(100))).query(everything())) == "kept");
}

TEST_CASE("a file of the store that cannot be read is neither damaged nor missing") {
    const ScratchFolder folder;
    {
        DiskStore store(RocksKv(folder.path()), ManualClock(at(100)));
        store.insert(record_at(1, "flushed"));
        store.compact();
        store.insert(record_at(1, "logged"));
    }
    for (const FileInfo& file : list_folder(PosixFs{}, folder / "data")) {
        if (file.name != "CURRENT" && !file.name.starts_with("MANIFEST") && !detail::holds_entries(file)) {
            continue;
        }
        CAPTURE(file.name);
        const std::string path = folder / ("data/" + file.name);
        std::filesystem::rename(path, folder / "aside");
        // A link to itself fails every call, even for root.
        std::filesystem::create_symlink(file.name, path);
        const Error error = error_of([&] { return RocksKv(folder.path()); });
        CAPTURE(error.message());
        CHECK(error.kind() == ErrorKind::io);
        std::filesystem::rename(folder / "aside", path);
    }
    CHECK(DiskStore(RocksKv(folder.path()), ManualClock(at(100))).query(everything()).size() == 2);
}

}  // namespace dredge::properties::test
