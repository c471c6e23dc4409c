#include <dredge/core/apply.hpp>
#include <dredge/fs/open.hpp>
#include <dredge/fs/posix.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>

namespace dredge::test {

TEST_CASE("PosixFs obeys the file system laws" * doctest::test_suite("concurrent")) {
    const ScratchFolder scratch;
    CHECK(testing::check_file_system_laws(PosixFs{}, scratch.path(), SystemClock{}) == testing::Violations{});
}

TEST_CASE("without unnamed files, only a file with content goes through a temporary") {
    const ScratchFolder scratch;
    const auto start = [&](const char* name, WriteMode mode) { return PosixFs::Writer(scratch / name, mode, false); };
    const auto count = [&] { return list_folder(PosixFs{}, scratch.path()).size(); };

    auto marker = start("marker", WriteMode::if_absent);
    marker.write("");
    CHECK(count() == 0);
    marker.commit();
    CHECK(read_file(PosixFs{}, scratch / "marker").empty());

    auto data = start("data", WriteMode::if_absent);
    data.write("rows");
    CHECK(count() == 2);
    CHECK_FALSE(PosixFs{}.stat(scratch / "data"));
    data.commit();
    CHECK(error_of([&] { start("data", WriteMode::if_absent).commit(); }).kind() == ErrorKind::already_exists);
    CHECK(read_file(PosixFs{}, scratch / "data") == "rows");

    start("data", WriteMode::replace).commit();
    start("abandoned", WriteMode::replace).write("rows");
    CHECK(read_file(PosixFs{}, scratch / "data").empty());
    CHECK(count() == 2);
}

TEST_CASE("PosixFs never deletes or moves through a symbolic link") {
    const ScratchFolder scratch;
    const PosixFs fs;
    write_file(fs, scratch / "outside/precious", "x");
    write_file(fs, scratch / "table/own", "x");
    std::filesystem::create_directory_symlink(scratch / "outside", scratch / "table/link");

    CHECK(list_folder(fs, scratch / "table").front().kind == FileKind::link);
    const Receipt receipt = dredge::apply(fs, {{.root = scratch / "table"}, {{{"link/precious"}}}});
    CHECK(mentions(receipt.failed.at(0).error, "symbolic link"));
    CHECK_THROWS_AS(PosixFs::move(scratch / "table", "link/precious", "taken"), Error);
    CHECK_THROWS_AS(PosixFs::move(scratch / "table", "own", "link/own"), Error);
    CHECK(list_folder(fs, scratch / "outside").size() == 1);
}

TEST_CASE("PosixFs keeps a file's time when it moves") {
    const ScratchFolder scratch;
    write_file(PosixFs{}, scratch / "a", "x");
    set_modified(scratch / "a", Time{Duration{1'000'123}});
    PosixFs::move(scratch.path(), "a", "b/c");
    CHECK(PosixFs::stat(scratch / "b/c")->modified == Time{Duration{1'000'123}});
}

TEST_CASE("a large file, which is synced as it grows, appears only when committed" *
          doctest::test_suite("concurrent")) {
    const ScratchFolder scratch;
    const std::string piece(std::size_t{40} << 20U, 'x');
    PosixFs::create(scratch / "abandoned", WriteMode::replace).write(piece);
    auto writer = PosixFs::create(scratch / "a", WriteMode::replace);
    writer.write(piece);
    auto moved = std::move(writer);
    moved.write(piece);
    CHECK(!PosixFs::stat(scratch / "a"));
    moved.commit();
    CHECK(PosixFs::stat(scratch / "a")->bytes == 2 * piece.size());
    CHECK(list_folder(PosixFs{}, scratch.path()).size() == 1);
}

TEST_CASE("a write that runs out of room cannot be committed, and leaves the old file") {
    const ScratchFolder scratch;
    write_file(PosixFs{}, scratch / "a", "old");
    auto writer = PosixFs::create(scratch / "a", WriteMode::replace);

    rlimit original{};
    ::getrlimit(RLIMIT_FSIZE, &original);
    const rlimit tiny{.rlim_cur = 10, .rlim_max = original.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &tiny);
    const Error error = error_of([&] { writer.write(std::string(100, 'x')); });
    ::setrlimit(RLIMIT_FSIZE, &original);
    static_cast<void>(std::signal(SIGXFSZ, handler));

    CHECK(error.path() == scratch / "a");
    CHECK_THROWS_AS(writer.commit(), Error);
    CHECK(read_file(PosixFs{}, scratch / "a") == "old");
}

TEST_CASE("PosixFs reports a listing that fails, and a path with a NUL") {
    const ScratchFolder scratch;
    std::filesystem::create_symlink("loop", scratch / "loop");
    CHECK(error_of([&] { return list_folder(PosixFs{}, scratch / "loop"); }).kind() == ErrorKind::io);
    CHECK(error_of([] { return PosixFs::stat(std::string_view("a\0b", 3)); }).kind() == ErrorKind::invalid_argument);
}

TEST_CASE("read_file refuses a file past its limit") {
    const ScratchFolder scratch;
    write_file(PosixFs{}, scratch / "a", "abcd");
    CHECK(read_file(PosixFs{}, scratch / "a", 4) == "abcd");
    CHECK(error_of([&] { return read_file(PosixFs{}, scratch / "a", 3); }).kind() == ErrorKind::limit_exceeded);
}

TEST_CASE("open_location takes paths and file URLs, and refuses other stores") {
    const ScratchFolder scratch;
    CHECK(open_location(scratch / "a%20b/").path == scratch / "a%20b");
    CHECK(open_location("file://" + scratch / "a%20b/").path == scratch / "a b");
    CHECK(open_location(".").path == std::filesystem::current_path().native());
    CHECK(error_of([] { return open_location("hdfs://cluster/table"); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([] { return open_location(""); }).kind() == ErrorKind::invalid_argument);
}

}  // namespace dredge::test
