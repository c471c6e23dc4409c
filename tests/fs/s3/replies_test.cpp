#include "scripted_s3.hpp"

// Replies that S3, a compatible store or a proxy may give, and MinIO does not.
namespace dredge::test {

namespace {

/// What an upload of two parts throws, if anything, when `ending` answers its completion and what follows.
std::optional<ErrorKind> upload_ending_in(const std::vector<std::string>& ending) {
    const std::string ok = S3::stored();
    std::vector script{S3::upload_started(), ok, ok};
    // The trial of the condition: a file, an upload that is turned down, a look, an abort and a delete.
    script.insert(script.end(), {ok, S3::upload_started(), ok, S3::error(412, "PreconditionFailed"), ok, ok, ok});
    script.insert(script.end(), ending.begin(), ending.end());
    const S3 store(script);
    try {
        write_file(store.fs(), "s3://lake/a", std::string(S3::part_bytes + 1, 'a'), WriteMode::if_absent);
    } catch (const Error& error) {
        return error.kind();
    }
    return std::nullopt;
}

}  // namespace

TEST_CASE("S3Fs reads a reply that has no Content-Length") {
    const S3 store(
        {"HTTP/1.1 206 Partial\r\nConnection: close\r\nContent-Range: bytes 0-4/5\r\n"
         "Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n"});
    CHECK(read_file(store.fs(), "s3://lake/a") == "hello");
}

TEST_CASE("S3Fs takes no other range for the one that it asked for") {
    for (const char* range : {"bytes 2-4/9", "bytes 0-2/3", "bytes 2-8/9", "nonsense"}) {
        const S3 store({S3::reply(206, "abc", std::string("Content-Range: ") + range + "\r\n")});
        CHECK(error_of([&] { return store.fs().read("s3://lake/a", {.offset = 2}); }).kind() == ErrorKind::io);
    }
    const S3 store({S3::reply(206, "abc", "Content-Range: bytes 2-4/5\r\n"), S3::error(416, "InvalidRange"),
                    S3::reply(200), S3::reply(206, "", "Content-Range: bytes 0--1/0\r\n")});
    CHECK(store.fs().read("s3://lake/a", {.offset = 2}) == "abc");
    for (int spelling = 0; spelling < 3; ++spelling) {
        CHECK(read_file(store.fs(), "s3://lake/empty").empty());
    }
}

TEST_CASE("S3Fs trusts the 200 that ends an upload in parts only with its result") {
    const std::string ours = S3::reply(200, "", "x-amz-meta-dredge-writer: " + S3::writer_placeholder + "\r\n");
    const std::string done =
        S3::reply(200, "<CompleteMultipartUploadResult><ETag>e</ETag></CompleteMultipartUploadResult>");
    CHECK(upload_ending_in({S3::reply(200), S3::reply(404)}) == ErrorKind::io);
    CHECK_FALSE(upload_ending_in({S3::reply(200), ours}));
    CHECK(upload_ending_in({S3::error(200, "InvalidPart"), S3::reply(404)}) == ErrorKind::io);
    CHECK_FALSE(upload_ending_in({S3::error(200, "InternalError"), done}));
    CHECK_FALSE(upload_ending_in({"", S3::error(404, "NoSuchUpload"), ours}));
}

TEST_CASE("S3Fs never completes an upload of which a part failed on its way") {
    const S3 store({S3::upload_started(), S3::error(403, "AccessDenied"), S3::stored(), S3::reply(204)});
    auto writer = store.fs().create("s3://lake/a", WriteMode::replace);
    writer.write(std::string(S3::part_bytes + 1, 'a'));
    CHECK(mentions(error_of([&] { writer.commit(); }), "AccessDenied"));
    CHECK(mentions(error_of([&] { writer.commit(); }), "an earlier part"));
}

TEST_CASE("S3Fs reports a lost race for a name as such, however the upload in parts ends") {
    const std::string theirs = S3::reply(200);
    const std::string race = S3::error(409, "ConditionalRequestConflict");
    CHECK(upload_ending_in({race, S3::error(404, "NoSuchUpload"), theirs}) == ErrorKind::already_exists);
    CHECK(upload_ending_in({race, race, theirs}) == ErrorKind::already_exists);
    CHECK(upload_ending_in({S3::error(200, "PreconditionFailed"), theirs}) == ErrorKind::already_exists);
    CHECK(upload_ending_in({race, race, S3::reply(404)}) == ErrorKind::io);
}

TEST_CASE("S3Fs retries throttling and 5xx replies under names that the SDK does not know") {
    for (const std::string& busy : {S3::error(503, "SlowDownRead"), S3::error(429, "TooManyRequests")}) {
        const S3 store({busy, S3::reply(200, "x")});
        CHECK(read_file(store.fs(), "s3://lake/a") == "x");
    }
}

TEST_CASE("S3Fs takes only NoSuchKey for a missing file") {
    for (const std::string& reply :
         {S3::error(403, "AccessDenied"), S3::error(404, "NoSuchBucket"), S3::error(500, "InternalError"),
          S3::error(503, "SlowDown"), S3::reply(404), S3::reply(404, "<html>No backend</html>"), std::string()}) {
        CAPTURE(reply);
        const std::vector twice{reply, reply};
        CHECK(error_of([&] { return read_file(S3(twice).fs(), "s3://lake/a"); }).kind() == ErrorKind::io);
        CHECK(error_of([&] { return list_folder(S3(twice).fs(), "s3://lake/a"); }).kind() == ErrorKind::io);
        const S3 store({S3::reply(404), reply, reply});
        CHECK(error_of([&] { return store.fs().stat("s3://lake/a"); }).kind() == ErrorKind::io);
    }
    for (const int status : {403, 500, 503}) {
        const S3 store({S3::reply(status), S3::reply(status)});
        CHECK(error_of([&] { return store.fs().stat("s3://lake/a"); }).kind() == ErrorKind::io);
    }
    const S3 store({S3::error(404, "NoSuchKey")});
    CHECK(error_of([&] { return read_file(store.fs(), "s3://lake/a"); }).kind() == ErrorKind::not_found);
}

TEST_CASE("S3Fs asks whether a bucket exists only until it has answered") {
    S3 store({S3::reply(404), S3::error(404, "NoSuchKey"), S3::reply(404), S3::reply(200, "x"), S3::reply(404)});
    const S3Fs fs = store.fs();
    CHECK_FALSE(fs.stat("s3://lake/a"));
    CHECK_FALSE(fs.stat("s3://lake/b"));
    CHECK(read_file(fs, "s3://other/a") == "x");
    CHECK_FALSE(fs.stat("s3://other/b"));
    CHECK(store.requests().size() == 5);
}

TEST_CASE("S3Fs deletes again the keys of a batch whose failure may pass, and no others") {
    const auto failed = [](const std::string& key, const std::string& code) {
        return "<Error><Key>" + key + "</Key><Code>" + code + "</Code></Error>";
    };
    const auto result = [](const std::string& errors) {
        return S3::reply(200, "<DeleteResult>" + errors + "</DeleteResult>");
    };
    S3 store({result(failed("b", "InternalError") + failed("c", "AccessDenied") + failed("d", "NoSuchKey") +
                     failed("e", "SlowDown")),
              result(failed("e", "SlowDown"))});
    const std::vector<std::string_view> paths{"a", "b", "c", "d", "e"};
    using Outcome = Removal::Outcome;
    const std::array expected{Outcome::removed, Outcome::removed, Outcome::failed, Outcome::missing, Outcome::failed};
    CHECK(std::ranges::equal(store.fs().remove("s3://lake", paths), expected, {}, &Removal::outcome));
    REQUIRE(store.requests().size() == 2);
    CHECK(mentions(store.requests()[1], "<key>b</key>"));
    CHECK_FALSE(mentions(store.requests()[1], "<key>c</key>"));
}

TEST_CASE("S3Fs goes on after an empty page, and refuses a listing that it cannot trust") {
    const auto page = [](const std::string& content) {
        return S3::reply(200, "<ListBucketResult><Name>lake</Name>" + content + "</ListBucketResult>");
    };
    const auto dated = [&](const std::string& date) {
        return page("<Contents><Key>a</Key><Size>1</Size>" + date + "</Contents>");
    };
    const std::string more = page("<IsTruncated>true</IsTruncated><NextContinuationToken>t</NextContinuationToken>");
    const auto list = [](const std::vector<std::string>& script, const char* folder = "s3://lake") {
        return list_folder(S3(script).fs(), folder);
    };
    CHECK(list({more, dated("<LastModified>2025-01-01T00:00:00.000Z</LastModified>")}).size() == 1);
    CHECK(list({page("")}).empty());
    CHECK(mentions(error_of([&] { return list({more, S3::reply(200)}); }), "not a listing"));
    CHECK(mentions(error_of([&] { return list({S3::reply(200, "<html>Sign in</html>")}); }), "not a listing"));
    CHECK(mentions(error_of([&] { return list({more, more}); }), "no way to go on"));
    CHECK(mentions(error_of([&] { return list({dated("")}); }), "date"));
    CHECK(mentions(error_of([&] { return list({dated("<LastModified>today</LastModified>")}); }), "date"));
    CHECK(error_of([&] { return list({}, "s3://lake--use1-az4--x-s3"); }).kind() == ErrorKind::unsupported);
}

}  // namespace dredge::test
