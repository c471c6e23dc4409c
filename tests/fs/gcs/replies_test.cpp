#include <dredge/fs/gcs.hpp>

#include "support/scripted_server.hpp"

#include <openssl/rsa.h>

// What Google's servers may answer, and fake-gcs-server does not.
namespace dredge::test {
namespace {

/// A script, and the replies that go into it.
struct Gcs : ScriptedServer {
    using Json = nlohmann::json;
    using ScriptedServer::ScriptedServer;

    [[nodiscard]] GcsFs fs() const {
        return GcsFs({.endpoint = url(),
                      .access_token = "dummy",
                      .max_attempts = 2,
                      .piece_bytes = 1,
                      .clock = AnyClock(ManualClock{})});
    }

    static std::string json(const Json& document) { return reply(200, document.dump()); }

    static Json description(const std::string& name, const Json& more = Json::object()) {
        Json object{{"name", name},
                    {"size", "1"},
                    {"generation", "7"},
                    {"crc32c", "c"},
                    {"timeCreated", "2025-01-01T00:00:00.000Z"}};
        object.update(more);
        return object;
    }
    static std::string object(const std::string& name, const Json& more = Json::object()) {
        return json(description(name, more));
    }

    static std::string page(Json content) {
        content["kind"] = "storage#objects";
        return json(content);
    }
};

std::string new_private_key() {
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(EVP_RSA_gen(1024), ::EVP_PKEY_free);
    const std::unique_ptr<BIO, int (*)(BIO*)> sink(::BIO_new(::BIO_s_mem()), ::BIO_free);
    ::PEM_write_bio_PrivateKey(sink.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    std::string text(4096, '\0');
    text.resize(static_cast<std::size_t>(::BIO_read(sink.get(), text.data(), static_cast<int>(text.size()))));
    return text;
}

/// Reads one file with these credentials, whose "$URL" stands for a server that gives `tokens`. Returns its requests.
std::vector<std::string> requests_with(const nlohmann::json& credentials, std::vector<std::string> tokens) {
    tokens.push_back(Gcs::reply(200, "x"));
    Gcs server(tokens);
    const ScratchFolder scratch;
    const std::string file = scratch.path() + "/credentials.json";
    write_file(PosixFs{}, file, detail::replaced(credentials.dump(), "$URL", server.url()));
    CHECK(read_file(GcsFs({.endpoint = server.url(), .credentials_file = file, .max_attempts = 1}), "gs://lake/a") ==
          "x");
    CHECK(mentions(server.requests().back(), "authorization: bearer last"));
    return server.requests();
}

}  // namespace

TEST_CASE("GcsFs goes on after an empty page, and holds back a folder that comes too early") {
    const Gcs store({Gcs::page({{"items", {Gcs::description("a")}}, {"prefixes", {"c/"}}, {"nextPageToken", "1"}}),
                     Gcs::page({{"nextPageToken", "2"}}),
                     Gcs::page({{"items", {Gcs::description("b")}}, {"prefixes", {"c/"}}})});
    CHECK(std::ranges::equal(list_folder(store.fs(), "gs://lake"), std::array{"a", "b", "c"}, {}, &FileInfo::name));
    CHECK(mentions(error_of([] { return list_folder(Gcs({Gcs::reply(200)}).fs(), "gs://lake"); }), "not a listing"));
}

TEST_CASE("GcsFs moves only the generation that it has seen, to a free name, under the same key") {
    Gcs store({Gcs::object("a", {{"kmsKeyName", "k/cryptoKeyVersions/1"}}), Gcs::reply(404),
               Gcs::json({{"rewriteToken", "more"}}), Gcs::json({{"done", true}}), Gcs::reply(412)});
    CHECK(mentions(error_of([&] { store.fs().move("gs://lake", "a", "b"); }), "cannot delete the original"));
    CHECK(store.was_sent(2, "ifgenerationmatch=0&ifsourcegenerationmatch=7&destinationkmskeyname=k "));
    CHECK(store.was_sent(3, "rewritetoken=more"));
    CHECK(store.was_sent(4, "delete /storage/v1/b/lake/o/a?ifgenerationmatch=7"));
}

TEST_CASE("GcsFs tells its own first try from another writer's file") {
    const auto move = [](const std::string& checksum) {
        Gcs({Gcs::object("a"), Gcs::reply(404), "", Gcs::reply(412), Gcs::object("b", {{"crc32c", checksum}}),
             Gcs::reply(204)})
            .fs()
            .move("gs://lake", "a", "b");
    };
    CHECK_NOTHROW(move("c"));
    CHECK(error_of([&] { move("other"); }).kind() == ErrorKind::already_exists);

    const auto write = [](const std::string& mark) {
        const Gcs store({"", Gcs::reply(412), Gcs::object("a", {{"metadata", {{"dredge-writer", mark}}}})});
        write_file(store.fs(), "gs://lake/a", "x", WriteMode::if_absent);
    };
    CHECK_NOTHROW(write(Gcs::writer_placeholder));
    CHECK(error_of([&] { write("theirs"); }).kind() == ErrorKind::already_exists);
}

TEST_CASE("GcsFs sends again the part of a piece that the store did not keep") {
    Gcs store({Gcs::reply(200, "", "Location: http://elsewhere/upload/storage/v1/b/lake/o?upload_id=1\r\n"),
               Gcs::reply(308, "", "Range: bytes=0-99\r\n"), Gcs::reply(308, "", "Range: bytes=0-262143\r\n"),
               Gcs::object("a")});
    write_file(store.fs(), "gs://lake/a", std::string(262'145, 'x'));
    CHECK(store.was_sent(2, "content-range: bytes 100-262143/*"));
    CHECK(store.was_sent(3, "content-range: bytes 262144-262144/262145"));
}

TEST_CASE("GcsFs deletes singly what a batch has not confirmed") {
    Gcs store({Gcs::reply(200, "--b\r\nContent-ID: <response-1>\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n--b--"),
               Gcs::reply(403)});
    const auto results = store.fs().remove("gs://lake", std::array<std::string_view, 2>{"held", "b"});
    CHECK(results.at(0).outcome == Removal::Outcome::failed);
    CHECK(results.at(1).outcome == Removal::Outcome::removed);
    CHECK(store.was_sent(1, "delete /storage/v1/b/lake/o/held"));
}

TEST_CASE("GcsFs deletes the empty folders of a hierarchical bucket, and says how long soft delete lasts") {
    Gcs store({Gcs::json({{"name", "lake"},
                          {"hierarchicalNamespace", {{"enabled", true}}},
                          {"softDeletePolicy", {{"retentionDurationSeconds", "604800"}}}}),
               Gcs::reply(204), Gcs::reply(409)});
    const GcsFs fs = store.fs();
    const auto results = fs.remove("gs://lake", std::array<std::string_view, 2>{"empty/", "full/"});
    CHECK(results.at(0).outcome == Removal::Outcome::removed);
    CHECK(results.at(1).outcome == Removal::Outcome::missing);
    CHECK(store.was_sent(1, "delete /storage/v1/b/lake/folders/empty%2f"));
    CHECK(mentions(fs.why_not_freed("gs://lake"), "7 days"));
}

TEST_CASE("GcsFs reads the stored bytes of a file that is marked as gzip") {
    Gcs store({Gcs::reply(200, "stored", "Content-Encoding: gzip\r\n")});
    CHECK(read_file(store.fs(), "gs://lake/a") == "stored");
    CHECK(store.was_sent(0, "accept-encoding: gzip"));
}

TEST_CASE("GcsFs signs in with each type of Google's credentials") {
    const std::string first = Gcs::json({{"access_token", "first"}});
    const std::string last = Gcs::json({{"access_token", "last"}, {"expires_in", 3600}});
    const std::string impersonated = Gcs::json({{"accessToken", "last"}});
    const Gcs::Json user{{"type", "authorized_user"}, {"refresh_token", "r"}, {"token_uri", "$URL/token"}};

    CHECK(mentions(requests_with(user, {last}).at(0), "grant_type=refresh_token&refresh_token=r"));
    CHECK(mentions(
        requests_with({{"type", "service_account"}, {"private_key", new_private_key()}, {"token_uri", "$URL/token"}},
                      {last})
            .at(0),
        "jwt-bearer&assertion=eyj"));
    CHECK(mentions(requests_with({{"type", "impersonated_service_account"},
                                  {"source_credentials", user},
                                  {"service_account_impersonation_url", "$URL/as"}},
                                 {first, impersonated})
                       .at(1),
                   "authorization: bearer first"));
    CHECK(mentions(
        requests_with(
            {{"type", "external_account"}, {"token_url", "$URL/sts"}, {"credential_source", {{"url", "$URL/subject"}}}},
            {Gcs::reply(200, "identity\n"), last})
            .at(1),
        "subject_token=identity"));
    CHECK(
        mentions(requests_with({{"type", "external_account_authorized_user"}, {"token_url", "$URL/sts"}}, {last}).at(0),
                 "authorization: basic"));
    CHECK(requests_with(user, {first, Gcs::reply(401), last}).size() == 4);
}

TEST_CASE("a missing file of Google credentials is no missing file of the table") {
    const Gcs store({Gcs::reply(200)});
    const Error error = error_of([&] {
        return read_file(GcsFs({.endpoint = store.url(), .credentials_file = "/no/such.json"}), "gs://lake/a");
    });
    CHECK(error.kind() == ErrorKind::io);
    CHECK(mentions(error, "/no/such.json"));
}

}  // namespace dredge::test
