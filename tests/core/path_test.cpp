#include <dredge/core/path.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/memory.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("two spellings of a location compare equal") {
    using detail::parse_uri;
    for (const char* text : {"/a/b", "file:/a/b", "file:///a/b/", "FILE://localhost/a//b", "/a/c/../b/."}) {
        CAPTURE(text);
        CHECK(parse_uri(text) == detail::Uri{.path = "/a/b"});
    }
    CHECK(parse_uri("s3a://bucket/a") == parse_uri("s3://bucket/a/"));
    CHECK(parse_uri("s3://bucket/a") != parse_uri("s3://other/a"));
    CHECK(parse_uri("file://host/a") != parse_uri("/a"));
    CHECK(parse_uri("t=12:/x").path == "t=12:/x");
    CHECK(parse_uri("a/../../b").path == "../b");
}

TEST_CASE("percent_decode decodes once and leaves the rest") {
    CHECK(detail::percent_decode("x=A%252FA+b%20c%zz%4") == "x=A%2FA+b c%zz%4");
}

TEST_CASE("root_kinds knows every mark, and wants proof of Iceberg") {
    const MemoryFs fs;
    for (const char* path :
         {"a/_delta_log/x", "a/metadata/v1.metadata.json", "b/metadata/notes.txt", "c/.hoodie/x", "c/dredge-tier"}) {
        write_file(fs, path, "");
    }
    const auto kinds = [&](const char* folder) { return detail::root_kinds(fs, folder, list_folder(fs, folder)); };
    CHECK((kinds("a") == std::vector{RootKind::delta, RootKind::iceberg}));
    CHECK(kinds("b").empty());
    CHECK((kinds("c") == std::vector{RootKind::hudi, RootKind::tier}));
}

}  // namespace dredge::test
