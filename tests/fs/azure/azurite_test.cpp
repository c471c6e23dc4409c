#include <dredge/fs/azure.hpp>
#include <dredge/testing/file_system_laws.hpp>

#include "support/support.hpp"

namespace dredge::test {
namespace {

std::optional<std::string> azure_scratch() {
    auto root = bucket_scratch("DREDGE_TEST_AZURE", "Azurite");
    if (root) {
        // The SDK can misread Azurite's refusal to create it twice.
        const auto container = detail::AzureConnection({}).find(*root).container;
        if (container->service().ListBlobContainers().BlobContainers.empty()) {
            container->blobs().Create();
        }
    }
    return root;
}

}  // namespace

TEST_CASE("AzureFs obeys the file system laws on Azurite") {
    if (const auto root = azure_scratch()) {
        CHECK(testing::check_file_system_laws(AzureFs{}, *root, SystemClock{}) == testing::Violations{});
    }
}

TEST_CASE("AzureFs uploads in blocks, conditionally too, and a move keeps the metadata") {
    const auto root = azure_scratch();
    if (!root) {
        return;
    }
    const AzureFs fs({.block_bytes = 4});
    write_file(fs, *root + "/a", "0123456789", WriteMode::if_absent);
    CHECK(error_of([&] { write_file(fs, *root + "/a", "another text", WriteMode::if_absent); }).kind() ==
          ErrorKind::already_exists);

    const detail::AzureBlob folder = detail::AzureConnection({}).find(*root);
    folder.below("a").client().SetMetadata({{"owner", "finance"}});
    fs.move(*root, "a", "b");
    CHECK(read_file(fs, *root + "/b") == "0123456789");
    CHECK(folder.below("b").client().GetProperties().Value.Metadata.at("owner") == "finance");
}

TEST_CASE("AzureFs lists in byte order where Azurite sorts by UTF-16, and takes no folder marker for a file") {
    const auto root = azure_scratch();
    if (!root) {
        return;
    }
    const AzureFs fs;
    for (const char* name : {"/\U0001F600", "/\uFF5E", "/marked"}) {
        write_file(fs, *root + name, "");
    }
    detail::AzureConnection({}).find(*root + "/marked").client().SetMetadata({{"hdi_isfolder", "true"}});
    const std::vector<FileInfo> entries = list_folder(fs, *root);
    CHECK(std::ranges::equal(entries, std::array{"marked", "\uFF5E", "\U0001F600"}, {}, &FileInfo::name));
    CHECK(entries.at(0).kind == FileKind::folder);
    CHECK_FALSE(fs.stat(*root + "/marked"));
    CHECK(error_of([&] { return read_file(fs, *root + "/marked"); }).kind() == ErrorKind::not_found);
}

TEST_CASE("AzureFs reports a blob with snapshots, and deletes the rest of the batch") {
    const auto root = azure_scratch();
    if (!root) {
        return;
    }
    const AzureFs fs;
    write_file(fs, *root + "/a", "x");
    write_file(fs, *root + "/b", "x");
    // The SDK cannot read Azurite's reply, but the snapshot is made.
    detail::attempt([&] { detail::AzureConnection({}).find(*root + "/a").client().CreateSnapshot(); });
    const std::vector<Removal> results = fs.remove(*root, std::array<std::string_view, 3>{"a", "b", "c"});
    CHECK(mentions(results.at(0).error, "SnapshotsPresent"));
    CHECK(results.at(1).outcome == Removal::Outcome::removed);
    CHECK(results.at(2).outcome == Removal::Outcome::missing);
}

TEST_CASE("AzureFs reports a missing container and a wrong key, never an empty folder") {
    const auto root = azure_scratch();
    if (!root) {
        return;
    }
    const std::string absent = "abfss://absent@dredge.dfs.core.windows.net/t";
    CHECK(mentions(error_of([&] { return list_folder(AzureFs{}, absent); }), "ContainerNotFound"));
    CHECK(error_of([&] { return AzureFs{}.stat(absent); }).kind() == ErrorKind::io);
    CHECK(error_of([&] { return read_file(AzureFs{}, absent); }).kind() == ErrorKind::io);
    CHECK(error_of([&] { return list_folder(AzureFs({.account_key = "d3Jvbmc="}), *root); }).is_denied());
}

}  // namespace dredge::test
