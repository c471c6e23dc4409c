#include <dredge/fs.hpp>
#include <dredge/fs/open.hpp>
#include <dredge/fs/s3_options.hpp>

#include "support/support.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace dredge::test {

TEST_CASE("a store is opened by any of its schemes, and its paths have one spelling") {
    const MemoryFs memory;
    memory.put("mem://bucket/t/a", "x", Time{});
    StoreProperties given;
    Stores stores;
    stores.add({.schemes = {"mem", "memory"},
                .open =
                    [&](const StoreProperties& properties) {
                        given = properties;
                        return AnyFs(memory);
                    },
                .canonical = [](const std::string& url) { return detail::replaced(url, "@account", ""); }});

    for (const char* url : {"mem://bucket/t", "MEMORY://bucket/t//", "mem://bucket@account/t/"}) {
        CAPTURE(url);
        const Location location = stores.open(url, {{"token", "secret"}});
        CHECK(location.path == "mem://bucket/t");
        CHECK(location.fs.stat(location.path + "/a"));
        CHECK(given.at("token") == "secret");
    }
    CHECK(mentions(error_of([&] { return stores.open("mem:///t"); }), "no bucket"));
    const Error unknown = error_of([&] { return stores.open("ftp://host/t"); });
    CHECK(unknown.kind() == ErrorKind::invalid_argument);
    CHECK(mentions(unknown, "file://, mem://"));
    CHECK(error_of([&] { return stores.storage_of("ftp://host/t"); }).kind() == ErrorKind::unsupported);
}

TEST_CASE("a unit without S3 has its own open_location, which says what it lacks") {
    CHECK((&open_location == &without_s3::open_location));
    CHECK(error_of([] { return open_location("s3a://bucket/t"); }).kind() == ErrorKind::unsupported);
}

TEST_CASE("a place behind a link has two spellings") {
    const ScratchFolder scratch;
    const std::string top = Stores().canonical(scratch.path());
    std::filesystem::create_directory(top + "/real");
    std::filesystem::create_directory_symlink(top + "/real", top + "/link");
    const std::vector<std::string> places{top + "/link/", top + "/link/../real"};
    CHECK(Stores().spellings_of(places) == std::vector{top + "/real", top + "/link", top + "/real"});
    CHECK(is_local_folder(top + "/link"));
    CHECK_FALSE(is_local_folder(top + "/absent"));
}

TEST_CASE("vended keys replace the caller's whole, and other settings stay") {
    const S3Options own{.endpoint = "http://127.0.0.1:1", .access_key_id = "own", .session_token = "own"};
    const S3Options vended = s3_options_from({{"s3.access-key-id", "vended"}, {"client.region", "eu"}}, own);
    CHECK(vended.endpoint == own.endpoint);
    CHECK(vended.region == "eu");
    CHECK(vended.access_key_id == "vended");
    CHECK(vended.session_token.empty());
}

}  // namespace dredge::test
