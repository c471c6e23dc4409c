#include <dredge/core/apply.hpp>
#include <dredge/fs/open.hpp>
#include <dredge/fs/s3.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("S3Fs obeys the file system laws on MinIO") {
    if (const auto root = s3_scratch()) {
        CHECK(testing::check_file_system_laws(S3Fs{}, *root, SystemClock{}) == testing::Violations{});
    }
}

TEST_CASE("S3Fs pages through a long listing and deletes more keys than one request holds") {
    const auto root = s3_scratch();
    if (!root) {
        return;
    }
    const S3Fs fs;
    constexpr std::size_t count = 1100;
    std::vector<std::string> names;
    names.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        names.push_back(detail::zero_padded(static_cast<std::int64_t>(i), 5));
    }
    detail::parallel_for(count, 8, [&](std::size_t i) { write_file(fs, join_path(*root, names[i]), "x"); });

    const auto entries = list_folder(fs, *root);
    CHECK(std::ranges::equal(entries, names, {}, &FileInfo::name));
    CHECK(list_folder(fs, *root, "01050").size() == 50);

    const std::vector<std::string_view> paths(names.begin(), names.end());
    CHECK(std::ranges::count(fs.remove(*root, paths), Removal::Outcome::removed, &Removal::outcome) == count);
    CHECK(list_folder(fs, *root).empty());
}

TEST_CASE("S3Fs uploads in parts, conditionally too, and moves large files") {
    const auto root = s3_scratch();
    if (!root) {
        return;
    }
    constexpr std::size_t part = std::size_t{5} << 20U;
    const S3Fs fs({.part_bytes = part, .copy_bytes = part});
    const std::string content = std::string(part, 'a') + std::string(part, 'b') + "tail";
    const std::string path = join_path(*root, "big");
    write_file(fs, path, content, WriteMode::if_absent);
    CHECK(fs.read(path, {.offset = part - 1, .length = 2}) == "ab");

    const Error error = error_of([&] { write_file(fs, path, content + "!", WriteMode::if_absent); });
    CHECK(error.kind() == ErrorKind::already_exists);
    fs.move(*root, "big", "moved");
    CHECK((read_file(fs, join_path(*root, "moved")) == content));
}

TEST_CASE("S3Fs keeps parts in order, however many are on their way") {
    const auto root = s3_scratch();
    if (!root) {
        return;
    }
    constexpr std::size_t part = std::size_t{5} << 20U;
    const S3Fs fs({.part_bytes = part});
    std::string content;
    for (const char letter : std::string_view("abcdef")) {
        content.append(part, letter);
    }
    for (const std::size_t requests : {1U, 2U, 64U}) {
        const std::string path = join_path(*root, std::to_string(requests));
        Executor({.requests = requests}).run([&] { write_file(fs, path, content); });
        CHECK((read_file(fs, path) == content));
    }
}

TEST_CASE("S3Fs deletes a key with a carriage return, not its twin with a line feed") {
    if (const auto root = s3_scratch()) {
        const S3Fs fs;
        write_file(fs, join_path(*root, "a\rb"), "1");
        write_file(fs, join_path(*root, "a\nb"), "2");
        CHECK(dredge::apply(fs, {{.root = *root}, {{{"a\rb"}}}}).ok());
        const auto left = list_folder(fs, *root);
        REQUIRE(left.size() == 1);
        CHECK(left.front().name == "a\nb");
    }
}

TEST_CASE("S3Fs reports a missing bucket and wrong credentials, never an empty folder") {
    const auto root = s3_scratch();
    if (!root) {
        return;
    }
    const Error missing = error_of([] { return list_folder(S3Fs{}, "s3://no-such-bucket/table"); });
    CHECK(mentions(missing, "s3://no-such-bucket/table: cannot list: NoSuchBucket"));
    CHECK(mentions(error_of([] { return S3Fs{}.stat("s3://no-such-bucket/a"); }), "NoSuchBucket"));
    CHECK(error_of([] { return read_file(S3Fs{}, "s3://no-such-bucket/a"); }).kind() == ErrorKind::io);
    CHECK_FALSE(S3Fs{}.stat(join_path(*root, "a")));

    const S3Fs stranger({.access_key_id = "dredge-test", .secret_access_key = "wrong-secret"});
    const Error denied = error_of([&] { return list_folder(stranger, *root); });
    CHECK(denied.kind() == ErrorKind::io);
    CHECK_FALSE(mentions(denied, "wrong-secret"));
    CHECK(error_of([&] { return stranger.stat(join_path(*root, "a")); }).kind() == ErrorKind::io);
}

TEST_CASE("open_location spells S3 URLs one way") {
    if (s3_scratch()) {
        CHECK(open_location("s3a://bucket/a b/").path == "s3://bucket/a b");
        CHECK(error_of([] { return open_location("s3:///table"); }).kind() == ErrorKind::invalid_argument);
    }
}

}  // namespace dredge::test
