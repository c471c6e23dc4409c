#include <dredge/fs/azure.hpp>

#include "support/scripted_server.hpp"

// What Azure may answer and Azurite does not, such as for an account with a hierarchical namespace.
namespace dredge::test {
namespace {

/// A script, and the replies that go into it.
struct Blobs : ScriptedServer {
    static inline const std::string root = "abfss://lake@acct.dfs.core.windows.net/t";
    static inline const std::string dated = "ETag: \"e\"\r\nLast-Modified: Wed, 01 Jan 2025 00:00:00 GMT\r\n";
    static inline const std::string directory = "x-ms-resource-type: directory\r\nx-ms-meta-hdi_isfolder: true\r\n";
    static inline const std::string in_hierarchy = "x-ms-resource-type: file\r\n";

    using ScriptedServer::ScriptedServer;

    [[nodiscard]] AzureFs fs() const {
        return AzureFs({.account = "acct",
                        .sas_token = "sv=1&sig=secret",
                        .endpoint = url() + "/acct",
                        .max_attempts = 2,
                        .clock = AnyClock(ManualClock{})});
    }

    static std::string error(int status, const std::string& code) {
        return reply(status, "", "x-ms-error-code: " + code + "\r\n");
    }
    static std::string missing() { return error(404, "BlobNotFound"); }

    static std::string blob(const std::string& more = "") {
        return reply(200, "",
                     dated +
                         "x-ms-creation-time: Wed, 01 Jan 2025 00:00:00 GMT\r\nx-ms-blob-type: "
                         "BlockBlob\r\nx-ms-server-encrypted: true\r\n" +
                         more);
    }

    static std::string account(bool is_hierarchical) {
        return reply(
            200, "",
            std::string("x-ms-sku-name: Standard_LRS\r\nx-ms-account-kind: StorageV2\r\nx-ms-is-hns-enabled: ") +
                (is_hierarchical ? "true\r\n" : "false\r\n"));
    }

    static std::string entry(const std::string& name, bool is_directory = false) {
        return "<Blob><Name>t/" + name +
               "</Name><Properties><Last-Modified>Wed, 01 Jan 2025 00:00:00 GMT</Last-Modified>"
               "<Content-Length>0</Content-Length></Properties><Metadata>" +
               (is_directory ? "<hdi_isfolder>true</hdi_isfolder>" : "") + "</Metadata></Blob>";
    }

    static std::string page(const std::string& entries, const std::string& marker = "") {
        return reply(200, "<EnumerationResults ContainerName=\"lake\"><Blobs>" + entries + "</Blobs><NextMarker>" +
                              marker + "</NextMarker></EnumerationResults>");
    }

    static std::string copy(const std::string& status, const std::string& id = "ours") {
        return blob("x-ms-copy-id: " + id +
                    "\r\nx-ms-copy-source: http://host/acct/lake/t/a\r\nx-ms-copy-status: " + status + "\r\n");
    }

    static std::string copy_started() {
        return reply(202, "", dated + "x-ms-copy-id: ours\r\nx-ms-copy-status: pending\r\n");
    }
};

}  // namespace

TEST_CASE("AzureFs goes on after an empty page, and tells a directory from an empty file") {
    Blobs store({Blobs::page(Blobs::entry("a", true), "1"), Blobs::page("", "2"),
                 Blobs::page(Blobs::entry("a/b") + Blobs::entry("a.txt"))});
    std::vector<std::string> files;
    store.fs().list_tree(Blobs::root, [&](FileInfo&& entry) {
        files.push_back(entry.name + (entry.kind == FileKind::file ? "" : "/"));
    });
    CHECK(files == std::vector<std::string>{"a/", "a/b", "a.txt"});
    CHECK(store.was_sent(2, "marker=2"));

    CHECK_FALSE(Blobs({Blobs::blob(Blobs::directory)}).fs().stat(Blobs::root + "/a"));
    const Blobs through_a_file({Blobs::error(400, "InvalidOperation"), Blobs::missing(), Blobs::blob()});
    CHECK(list_folder(through_a_file.fs(), Blobs::root + "/file/below").empty());
}

TEST_CASE("AzureFs takes only BlobNotFound for a missing file, and shows no signature") {
    for (const std::string& reply : {Blobs::reply(404), Blobs::reply(200), Blobs::error(403, "AuthorizationFailure"),
                                     Blobs::error(503, "ServerBusy"), std::string()}) {
        CAPTURE(reply);
        for (const Error& error : {error_of([&] { return Blobs({reply, reply}).fs().stat(Blobs::root); }),
                                   error_of([&] { return read_file(Blobs({reply, reply}).fs(), Blobs::root); }),
                                   error_of([&] { return list_folder(Blobs({reply, reply}).fs(), Blobs::root); })}) {
            CHECK(error.kind() == ErrorKind::io);
            CHECK_FALSE(mentions(error, "secret"));
        }
    }
}

TEST_CASE("AzureFs deletes a directory only if it is one, and is empty") {
    Blobs store({Blobs::account(true), Blobs::blob(Blobs::directory), Blobs::reply(200), Blobs::blob(Blobs::directory),
                 Blobs::error(409, "DirectoryNotEmpty"), Blobs::blob(Blobs::in_hierarchy)});
    const auto results = store.fs().remove(Blobs::root, std::array<std::string_view, 3>{"empty/", "full/", "file/"});
    using Outcome = Removal::Outcome;
    CHECK(std::ranges::equal(results, std::array{Outcome::removed, Outcome::missing, Outcome::missing}, {},
                             &Removal::outcome));
    CHECK(store.was_sent(2, "recursive=false"));
    CHECK(store.requests().size() == 6);
}

TEST_CASE("AzureFs renames in a hierarchical namespace, never over another file") {
    const std::string made = Blobs::reply(201, "", Blobs::dated + "x-ms-request-server-encrypted: true\r\n");
    Blobs store({Blobs::blob(Blobs::in_hierarchy), Blobs::missing(),
                 Blobs::error(404, "RenameDestinationParentPathNotFound"), made, made});
    store.fs().move(Blobs::root, "a", "new/b");
    CHECK(store.was_sent(3, "resource=directory"));
    CHECK(store.was_sent(4, "x-ms-rename-source"));
    CHECK(store.was_sent(4, "if-none-match: *"));

    const std::string file = Blobs::blob(Blobs::in_hierarchy);
    const Blobs lost_reply(
        {file, Blobs::missing(), "", Blobs::error(404, "SourcePathNotFound"), file, Blobs::missing()});
    CHECK_NOTHROW(lost_reply.fs().move(Blobs::root, "a", "b"));
    const Blobs lost_race({file, Blobs::missing(), Blobs::error(409, "PathAlreadyExists"), file, file});
    CHECK(error_of([&] { lost_race.fs().move(Blobs::root, "a", "b"); }).kind() == ErrorKind::already_exists);
}

TEST_CASE("AzureFs deletes the original only once its copy is complete") {
    const auto copying = [](const std::vector<std::string>& ending) {
        std::vector script{Blobs::blob(), Blobs::missing(), Blobs::account(false), Blobs::copy_started()};
        script.insert(script.end(), ending.begin(), ending.end());
        return script;
    };
    Blobs slow(copying({Blobs::copy("pending"), Blobs::copy("success"), Blobs::reply(202)}));
    slow.fs().move(Blobs::root, "a", "b");
    CHECK(slow.was_sent(6, "delete /acct/lake/t/a"));

    Blobs failed(copying({Blobs::copy("failed"), Blobs::copy("failed"), Blobs::reply(202)}));
    CHECK(error_of([&] { failed.fs().move(Blobs::root, "a", "b"); }).kind() == ErrorKind::io);
    CHECK(failed.was_sent(6, "delete /acct/lake/t/b"));

    Blobs replaced(copying({Blobs::copy("failed"), Blobs::copy("success", "theirs")}));
    CHECK(error_of([&] { replaced.fs().move(Blobs::root, "a", "b"); }).kind() == ErrorKind::io);
    CHECK(replaced.requests().size() == 6);
}

TEST_CASE("AzureFs does not lose a race to its own first try") {
    const auto write = [](const std::string& mark) {
        const Blobs store({Blobs::error(500, "OperationTimedOut"), Blobs::error(409, "BlobAlreadyExists"),
                           Blobs::blob("x-ms-meta-dredge_writer: " + mark + "\r\n")});
        write_file(store.fs(), Blobs::root, "x", WriteMode::if_absent);
    };
    CHECK_NOTHROW(write(Blobs::writer_placeholder));
    CHECK(error_of([&] { write("theirs"); }).kind() == ErrorKind::already_exists);
}

TEST_CASE("AzureFs deletes singly after a batch that is refused, empty or cut short") {
    const std::string one_part =
        "--b\r\nContent-Type: application/http\r\nContent-ID: 0\r\n\r\nHTTP/1.1 202 Accepted\r\n\r\n--b--";
    for (const std::string& batch : {Blobs::error(403, "AuthorizationFailure"), Blobs::reply(202),
                                     Blobs::reply(202, one_part, "Content-Type: multipart/mixed; boundary=b\r\n")}) {
        Blobs store({batch, Blobs::reply(202), Blobs::reply(202)});
        const auto results = store.fs().remove(Blobs::root, std::array<std::string_view, 2>{"a", "b"});
        CHECK(std::ranges::count(results, Removal::Outcome::removed, &Removal::outcome) == 2);
        CHECK(store.requests().size() == 3);
    }
}

TEST_CASE("AzureFs says for how long soft delete keeps the bytes") {
    const Blobs store(
        {Blobs::reply(200,
                      "<StorageServiceProperties><DeleteRetentionPolicy><Enabled>true</Enabled><Days>7</Days>"
                      "</DeleteRetentionPolicy></StorageServiceProperties>")});
    CHECK(mentions(store.fs().why_not_freed(Blobs::root), "7 days"));
}

TEST_CASE("the settings of one Azure account never serve another") {
    const auto url_for = [](const AzureOptions& options, const std::string& account) {
        return detail::AzureSettings(options).access_to(account + ".dfs.core.windows.net", "").blob_url;
    };
    const AzureOptions prod{.account = "prod", .endpoint = "https://prod.blob.core.windows.net"};
    CHECK(url_for(prod, "prod") == prod.endpoint);
    CHECK(error_of([&] { return url_for(prod, "staging"); }).kind() == ErrorKind::invalid_argument);
    CHECK(error_of([&] { return url_for({.account = "staging", .endpoint = prod.endpoint}, "staging"); }).kind() ==
          ErrorKind::invalid_argument);
    CHECK(url_for(azure_options_from({{"adls.account-name", "staging"}}, prod), "staging") ==
          "https://staging.blob.core.windows.net");

    const AzureOptions vended = azure_options_from(
        {{"adls.connection-string.a", "http://127.0.0.1:1/a"}, {"adls.connection-string.b", "http://127.0.0.1:1/b"}});
    CHECK(url_for(vended, "a") == "http://127.0.0.1:1/a");
    CHECK(url_for(vended, "b") == "http://127.0.0.1:1/b");
    CHECK(mentions(error_of([] { return detail::AzureSettings({.account = "a"}).access_to("a.example.com", ""); }),
                   "not a host"));
}

}  // namespace dredge::test
