#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/stores.hpp>

#include "support/support.hpp"

namespace dredge::test {

TEST_CASE("every spelling of an Azure blob is one place") {
    const std::string canonical = "abfss://lake@acct.dfs.core.windows.net/t/a b";
    for (const char* url :
         {"abfs://lake@acct.dfs.core.windows.net/t/a b", "wasbs://lake@acct.blob.core.windows.net/t/a b",
          "WASB://lake@ACCT.blob.core.windows.net/t/a b", "az://lake@acct/t/a b",
          "abfss://lake@acct.privatelink.dfs.core.windows.net/t/a b", "abfss://acct.dfs.core.windows.net/lake/t/a b",
          "https://acct.blob.core.windows.net/lake/t/a%20b?sv=1&sig=secret",
          "abfss://lake@acct.dfs.core.windows.net/t/a b?sv=1&sig=secret"}) {
        CAPTURE(url);
        CHECK(detail::normal_location(url) == canonical);
    }
    const auto is_same = [&](const char* url) {
        return detail::same_place(detail::parse_uri(url), detail::parse_uri(canonical));
    };
    CHECK(is_same("az://lake/t/a b"));
    CHECK_FALSE(is_same("abfss://lake@other.dfs.core.windows.net/t/a b"));
    CHECK_FALSE(is_same("abfss://lake@acct.dfs.core.chinacloudapi.cn/t/a b"));
    CHECK_FALSE(is_same("abfss://pond@acct.dfs.core.windows.net/t/a b"));
}

TEST_CASE("a key that looks like a query stays whole, and a login is no part of a place") {
    for (const std::string bucket : {"s3://b", "gs://b", "abfss://c@a.dfs.core.windows.net"}) {
        CHECK(detail::normal_location(bucket + "/q=x?token=1/f") == bucket + "/q=x?token=1/f");
    }
    CHECK(detail::normal_location("s3a://id:se/cret@b/t") == "s3://b/t");
    CHECK(detail::normal_location("gcs://b/t") == "gs://b/t");
}

TEST_CASE("no secret in a URL reaches an error") {
    for (const std::string url :
         {"abfss://c@a.dfs.core.windows.net/t?sv=1&sig=hush", "s3://id:hush@b/t", "s3://id:a/hush@b/t",
          "https://host:9000/a b?X-Amz-Signature=hush", "ftp://user:hush@host/t"}) {
        CAPTURE(url);
        const Error error(ErrorKind::io, url, "cannot open '" + url + "' today");
        CHECK_FALSE(mentions(error, "hush"));
        CHECK_FALSE(mentions(error.path(), "hush"));
        CHECK(error.message().ends_with("' today"));
        CHECK_FALSE(mentions(error_of([&] { return Stores().open(url); }), "hush"));
    }
    CHECK(Error(ErrorKind::io, "http://host:80/a@b?c=d", "").path() == "http://host:80/a@b?c=d");
}

}  // namespace dredge::test
