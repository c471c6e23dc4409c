#include <dredge/core/apply.hpp>

#include "scripted_s3.hpp"

#include <stop_token>

// What S3Fs will not take on trust.
namespace dredge::test {
namespace {

std::string s3_head(std::uint64_t bytes, const std::string& more = "") {
    return "HTTP/1.1 200 OK\r\nConnection: close\r\nETag: \"e\"\r\nContent-Length: " + std::to_string(bytes) + "\r\n" +
           more + "\r\n";
}

std::string s3_copied() { return S3::reply(200, "<CopyObjectResult><ETag>e</ETag></CopyObjectResult>"); }

}  // namespace

TEST_CASE("S3Fs relies on create-if-absent only after the store has turned one down") {
    S3 careless({S3::stored(), S3::stored(), S3::reply(204)});
    const S3Fs fs = careless.fs();
    for (int attempt = 0; attempt < 2; ++attempt) {
        CHECK(error_of([&] { write_file(fs, "s3://lake/t/commit", "x", WriteMode::if_absent); }).kind() ==
              ErrorKind::unsupported);
    }
    REQUIRE(careless.requests().size() == 3);
    CHECK(careless.was_sent(2, "delete /lake/t/.dredge-"));

    S3 sound(
        {S3::stored(), S3::error(412, "PreconditionFailed"), S3::stored(), S3::reply(204), S3::stored(), S3::stored()});
    const S3Fs trusted = sound.fs();
    write_file(trusted, "s3://lake/a", "x", WriteMode::if_absent);
    write_file(trusted, "s3://lake/b", "x", WriteMode::if_absent);
    CHECK(sound.requests().size() == 6);
}

TEST_CASE("S3Fs takes an empty 200 for no upload, copy or delete") {
    CHECK(mentions(error_of([] { write_file(S3({S3::reply(200), S3::reply(404)}).fs(), "s3://lake/a", "x"); }),
                   "did not confirm"));
    S3 store({s3_head(1), S3::reply(404), S3::reply(200), S3::reply(404), S3::reply(200)});
    CHECK(mentions(error_of([&] { store.fs().move("s3://lake", "a", "b"); }), "did not confirm"));
    const std::string_view path = "a";
    CHECK(store.fs().remove("s3://lake", {&path, 1}).at(0).outcome == Removal::Outcome::failed);
    CHECK(store.requests().size() == 5);
}

TEST_CASE("S3Fs moves only the file that it has seen, with its encryption") {
    const std::string key =
        "x-amz-server-side-encryption: aws:kms\r\nx-amz-server-side-encryption-aws-kms-key-id: k1\r\n";
    S3 store({s3_head(1, key), S3::reply(404), s3_copied(), S3::error(412, "PreconditionFailed")});
    CHECK(mentions(error_of([&] { store.fs().move("s3://lake", "a", "b"); }), "cannot delete the original"));
    CHECK(store.was_sent(2, "x-amz-copy-source-if-match: \"e\""));
    CHECK(store.was_sent(2, "kms-key-id: k1"));
    CHECK(store.was_sent(3, "if-match: \"e\""));

    S3 old({s3_head(1), S3::reply(404), s3_copied(), S3::error(501, "NotImplemented"), S3::reply(204)});
    old.fs().move("s3://lake", "a", "b");
    CHECK_FALSE(mentions(old.requests().back(), "if-match"));
}

TEST_CASE("S3Fs finishes a move whose reply was lost, unless it cannot tell the copy for its own") {
    const std::string taken = S3::error(412, "PreconditionFailed");
    S3 store({s3_head(1), S3::reply(404), "", taken, s3_head(1), S3::reply(204)});
    store.fs().move("s3://lake", "a", "b");
    CHECK(store.was_sent(5, "delete /lake/a"));

    const std::string encrypted = s3_head(1, "x-amz-server-side-encryption-aws-kms-key-id: k1\r\n");
    S3 unsure({encrypted, S3::reply(404), "", taken, detail::replaced(encrypted, "\"e\"", "\"f\"")});
    CHECK(mentions(error_of([&] { unsure.fs().move("s3://lake", "a", "b"); }), "both are kept"));
    CHECK(unsure.requests().size() == 5);
}

TEST_CASE("S3Fs does not move a file that is replaced between two of its parts") {
    const std::string tags = "<Tagging><TagSet><Tag><Key>class</Key><Value>a b</Value></Tag></TagSet></Tagging>";
    S3 store({s3_head(S3::part_bytes + 1, "x-amz-meta-owner: finance\r\n"), S3::reply(404), S3::reply(200, tags),
              S3::upload_started(), S3::reply(200, "<CopyPartResult><ETag>p</ETag></CopyPartResult>"),
              S3::error(412, "PreconditionFailed"), S3::reply(204)});
    CHECK(error_of([&] { store.fs().move("s3://lake", "a", "b"); }).kind() == ErrorKind::io);
    CHECK(store.was_sent(3, "x-amz-tagging: class=a%20b"));
    CHECK(store.was_sent(3, "x-amz-meta-owner: finance"));
    CHECK(store.was_sent(5, "x-amz-copy-source-if-match: \"e\""));
    CHECK(store.was_sent(6, "delete /lake/b?uploadid=1"));
    CHECK(store.requests().size() == 7);
}

TEST_CASE("S3Fs encrypts as a catalog says, or refuses") {
    S3 store({S3::stored()});
    write_file(S3Fs(s3_options_from({{"s3.sse.type", "kms"}, {"s3.sse.key", "k2"}}, store.options())), "s3://lake/a",
               "x");
    CHECK(store.was_sent(0, "x-amz-server-side-encryption: aws:kms"));
    CHECK(store.was_sent(0, "kms-key-id: k2"));
    CHECK(error_of([&] { return S3Fs(s3_options_from({{"s3.sse.type", "custom"}}, store.options())); }).kind() ==
          ErrorKind::unsupported);
}

TEST_CASE("S3Fs rides out a minute of SlowDown") {
    std::vector script(13, S3::error(503, "SlowDown"));
    script.push_back(S3::reply(200, "x"));
    const S3 store(script);
    const ManualClock clock;
    S3Options options = store.options();
    options.max_attempts = 0;
    options.clock = AnyClock(clock);
    CHECK(read_file(S3Fs(options), "s3://lake/a") == "x");
    CHECK(clock.slept() > std::chrono::minutes{1});
}

TEST_CASE("S3Fs sends nothing once it has been stopped") {
    S3 store({S3::stored()});
    std::stop_source source;
    source.request_stop();
    const detail::StopScope heeding(source.get_token());
    CHECK(error_of([&] { return list_folder(store.fs(), "s3://lake"); }).kind() == ErrorKind::cancelled);
    const Receipt receipt = dredge::apply(store.fs(), {{.root = "s3://lake"}, {{{"a"}}}});
    CHECK(receipt.cancelled);
    CHECK(receipt.removed.empty());
    CHECK(store.requests().empty());
}

TEST_CASE("a receipt from a versioned bucket says that nothing is freed yet") {
    for (const std::string status : {"", "<Status>Enabled</Status>", "<Status>Suspended</Status>"}) {
        const S3 store({S3::reply(200, "<DeleteResult></DeleteResult>"),
                        S3::reply(200, "<VersioningConfiguration>" + status + "</VersioningConfiguration>")});
        const Receipt receipt = dredge::apply(store.fs(), {{.root = "s3://lake"}, {{{"a"}}}});
        CHECK(receipt.removed.size() == 1);
        CHECK(receipt.is_still_stored == !status.empty());
        CHECK(std::ranges::count_if(receipt.notices, [](const std::string& text) {
                  return mentions(text, "lifecycle rule");
              }) == (status.empty() ? 0 : 1));
    }
}

}  // namespace dredge::test
