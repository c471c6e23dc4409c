#include <dredge/fs/gcs.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

namespace dredge::test {
namespace {

std::optional<std::string> gcs_scratch() { return bucket_scratch("DREDGE_TEST_GCS", "fake-gcs-server"); }

}  // namespace

TEST_CASE("GcsFs obeys the file system laws on fake-gcs-server") {
    if (const auto root = gcs_scratch()) {
        CHECK(testing::check_file_system_laws(GcsFs{}, *root, SystemClock{}) == testing::Violations{});
    }
}

TEST_CASE("GcsFs uploads in pieces, conditionally too") {
    const auto root = gcs_scratch();
    if (!root) {
        return;
    }
    constexpr std::size_t piece = 256U << 10U;
    const GcsFs fs({.piece_bytes = piece});
    for (const std::string& content : {std::string(2 * piece, 'a'), std::string(piece, 'b') + "tail"}) {
        const std::string path = join_path(*root, content.substr(0, 1));
        write_file(fs, path, content, WriteMode::if_absent);
        CHECK(error_of([&] { write_file(fs, path, content + "!", WriteMode::if_absent); }).kind() ==
              ErrorKind::already_exists);
        CHECK((read_file(fs, path) == content));
    }
}

TEST_CASE("GcsFs reports a missing bucket, never an empty folder or a missing file") {
    if (gcs_scratch()) {
        CHECK(error_of([] { return list_folder(GcsFs{}, "gs://absent/t"); }).kind() == ErrorKind::io);
        CHECK(error_of([] { return GcsFs{}.stat("gs://absent/t"); }).kind() == ErrorKind::io);
        CHECK(error_of([] { return read_file(GcsFs{}, "gs://absent/t"); }).kind() == ErrorKind::io);
    }
}

}  // namespace dredge::test
