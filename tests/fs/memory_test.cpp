#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("MemoryFs obeys the file system laws, bare and inside AnyFs" * doctest::test_suite("concurrent")) {
    CHECK(testing::check_file_system_laws(MemoryFs{}, "scratch") == testing::Violations{});
    CHECK(testing::check_file_system_laws(AnyFs(MemoryFs{}), "s3://bucket") == testing::Violations{});
}

TEST_CASE("MemoryFs stamps files with its clock, and a clone is independent") {
    const ManualClock clock(Time{Duration{5}});
    const MemoryFs fs(clock);
    write_file(fs, "a", "1");
    const MemoryFs clone = fs.clone();
    clock.advance(Duration{1});
    write_file(clone, "a", "2");
    CHECK(fs.stat("a")->modified == Time{Duration{5}});
    CHECK(clone.stat("a")->modified == Time{Duration{6}});
    CHECK(read_file(fs, "a") == "1");
}

TEST_CASE("a MemoryFs listing spans pages, and its visitor may use the file system") {
    const MemoryFs fs;
    for (int i = 0; i < 2500; ++i) {
        write_file(fs, "t/" + std::to_string(i) + (i % 2 == 0 ? "/inner" : ""), "x");
    }
    int files = 0;
    int folders = 0;
    fs.list("t", "", [&](FileInfo&& entry) { return ++(fs.stat(join_path("t", entry.name)) ? files : folders) != 0; });
    CHECK(files == 1250);
    CHECK(folders == 1250);
}

}  // namespace dredge::test
