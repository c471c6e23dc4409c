#include <dredge/fs/memory.hpp>
#include <dredge/testing.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("the wrappers obey the file system laws") {
    const testing::CountingFs fs(testing::FaultyFs(MemoryFs{}));
    CHECK(testing::check_file_system_laws(fs, "scratch") == testing::Violations{});
}

TEST_CASE("the law suite catches a file system that overwrites") {
    struct Careless : MemoryFs {
        // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): that is the fault.
        [[nodiscard]] Writer create(std::string_view path, WriteMode /*mode*/) const {
            return MemoryFs::create(path, WriteMode::replace);
        }
    };
    CHECK(testing::check_file_system_laws(Careless{}, "scratch").size() == 2);
}

TEST_CASE("each kind of fault has its effect") {
    using testing::Fault;
    for (const Fault fault : {Fault::fail, Fault::fail_after, Fault::crash, Fault::crash_after}) {
        const MemoryFs inner;
        const testing::FaultyFs fs(inner);
        fs.script().inject(2, fault);  // create, write, commit
        CHECK(error_of([&] { write_file(fs, "a", "x"); }).kind() == ErrorKind::io);
        CHECK(inner.stat("a").has_value() == (fault == Fault::fail_after || fault == Fault::crash_after));
        if (fault == Fault::crash || fault == Fault::crash_after) {
            CHECK_THROWS_AS(write_file(fs, "b", "x"), Error);
        } else {
            CHECK_NOTHROW(write_file(fs, "b", "x"));
        }
    }
}

TEST_CASE("CountingFs counts calls and bytes") {
    const testing::CountingFs fs{MemoryFs{}};
    write_file(fs, "a", "abcde");
    CHECK(fs.read("a", {.length = 2}) == "ab");
    CHECK(fs.calls(testing::Operation::commit) == 1);
    CHECK(fs.calls(testing::Operation::list) == 0);
    CHECK(fs.bytes_written() == 5);
    CHECK(fs.bytes_read() == 2);
}

}  // namespace dredge::test
