#include "mock_server.hpp"

namespace iceberg_tests {

TEST_CASE("the REST catalog obeys the catalog laws") {
    const Served served;
    served.lake.writer.set_ref("first", "tag", 1);
    CHECK(testing::check_catalog_laws(served.catalog(), orders) == Names{});
}

TEST_CASE("a 409 is planned again, so a branch that was rolled back keeps its files") {
    Served served;
    served.lake.writer.set_ref("work", "branch", 3);
    served.on_first_commit([&](const Request&, Response&) {
        served.lake.writer.set_ref("work", "branch", 1);
        return false;
    });
    CHECK(served.expire().versions_lost == Ids{2});
    CHECK(served.server.requests("POST") == 2);
    CHECK(served.lake.data_files() == Names{"f1", "f3"});
}

TEST_CASE("a tag made after the plan, which no requirement can name, is still a conflict") {
    const Served served;
    const RestCatalog catalog = served.catalog();
    const Table base = catalog.load(orders);
    served.lake.writer.set_ref("late", "tag", 1);
    CHECK(error_of([&] { catalog.commit(orders, base, {.snapshot_ids = {1}}); }).kind() == ErrorKind::conflict);
    CHECK(served.lake.snapshot_ids().size() == 3);
}

TEST_CASE("after a 5xx or a dropped reply the commit is not resent, and only a reload permits deletes") {
    for (const int status : {0, 500, 503}) {
        for (const bool lands : {true, false}) {
            Served served;
            served.on_first_commit([&](const Request& request, Response& response) {
                if (lands) {
                    served.server.serve(request, response);
                }
                return status == 0 ? MockServer::drop(response)
                                   : MockServer::refuse(response, status, "upstream failed");
            });
            if (lands) {
                CHECK(served.expire().ok());
            } else {
                CHECK(error_of([&] { served.expire(); }).kind() == ErrorKind::unknown_outcome);
            }
            CHECK(served.server.requests("POST") == 1);
            CHECK(served.lake.data_files().size() == (lands ? 1 : 3));
        }
    }
}

TEST_CASE("if the catalog goes down after a commit that landed, nothing is deleted until the next run") {
    Served served;
    served.server.intercept([&, is_down = false](const Request& request, Response& response) mutable {
        if (request.method == "POST") {
            served.server.serve(request, response);
            is_down = true;
        }
        return is_down && MockServer::refuse(response, 503, "down");
    });
    CHECK(error_of([&] { served.expire(); }).kind() == ErrorKind::unknown_outcome);
    CHECK(served.lake.data_files().size() == 3);
    served.server.intercept({});
    CHECK(served.expire().ok());
    CHECK(served.lake.data_files() == Names{"f3"});
}

TEST_CASE("a 400 is a conflict if another branch has taken the next sequence number") {
    for (const bool is_overtaken : {true, false}) {
        Served served;
        served.on_first_commit([&](const Request&, Response& response) {
            if (is_overtaken) {
                served.lake.writer.append({"data/staged"}, {}, "audit");
            }
            return MockServer::refuse(response, 400, "Cannot add snapshot with sequence number 4");
        });
        const auto commit = [&] {
            served.catalog().commit(orders, served.catalog().load(orders), {.snapshot_ids = {1}});
        };
        CHECK(error_of(commit).kind() == (is_overtaken ? ErrorKind::conflict : ErrorKind::refused));
    }
}

TEST_CASE("a commit that is forbidden deletes nothing, and a read is retried") {
    Served served;
    served.on_first_commit(
        [](const Request&, Response& response) { return MockServer::refuse(response, 403, "read only"); });
    CHECK(mentions(error_of([&] { served.expire(); }), "403: 'read only'"));
    CHECK(served.lake.data_files().size() == 3);
    served.server.intercept([count = 0](const Request&, Response& response) mutable {
        return count++ % 2 == 0 && MockServer::drop(response);
    });
    CHECK(served.catalog().load(orders).metadata().snapshots.size() == 3);
}

TEST_CASE("orphan removal does not take the catalog's word for who owns a folder") {
    Served served;
    const RestCatalog catalog = served.catalog();
    const Json empty = iceberg::detail::read_metadata_json(served.lake.fs, "/w/t/metadata/v1.metadata.json");
    const auto refusal = [&](const Json& reply) {
        served.server.intercept(
            [reply](const Request&, Response& response) { return MockServer::answer(response, 200, reply); });
        return error_of([&] { return plan_orphan_removal(served.lake.fs, served.lake.clock, catalog, orders); });
    };
    Json elsewhere{{"metadata-location", "/w/t/metadata/v1.metadata.json"}, {"metadata", empty}};
    elsewhere["metadata"]["location"] = "/home";
    CHECK(mentions(refusal(elsewhere), "owns this folder"));

    served.lake.put("metadata/00000-a.metadata.json", empty.dump());
    served.lake.put("metadata/00007-b.metadata.json", empty.dump());
    CHECK(mentions(refusal({{"metadata-location", "/w/t/metadata/00000-a.metadata.json"}, {"metadata", empty}}),
                   "another catalog"));
}

TEST_CASE("OAuth2 tokens are fetched and renewed, and no secret reaches a message") {
    Served served;
    std::string valid;
    int issued = 0;
    served.server.intercept([&](const Request& request, Response& response) {
        if (request.path != "/v1/oauth/tokens") {
            const std::string given = request.get_header_value("Authorization");
            return given != "Bearer " + valid && MockServer::refuse(response, 401, "bad " + given);
        }
        if (request.get_param_value("client_id") != "me" || request.get_param_value("client_secret") != "s3&cr:et=") {
            return MockServer::refuse(response, 400, request.body);
        }
        valid = "token-" + std::to_string(++issued);
        return MockServer::answer(response, 200, {{"access_token", valid}});
    });
    const RestCatalog catalog = served.catalog({.credential = "me:s3&cr:et="});
    valid = "expired";
    CHECK(catalog.load(orders).root() == Lake::root);
    CHECK(issued == 2);
    CHECK(served.catalog({.token = "token-2\n"}).load(orders).root() == Lake::root);

    for (const RestOptions& options :
         {RestOptions{.token = "hunter2"}, {.credential = "me:hunter2&"}, {.token = "hunter2\r\nX: y"}}) {
        CHECK(!mentions(error_of([&] { return served.catalog(options); }), "hunter2"));
    }
    CHECK(!mentions(error_of([] { return RestCatalog({.url = "http://me:hunter2@127.0.0.1"}); }), "hunter2"));
}

TEST_CASE("a certificate must be trusted, and must name the host") {
    const test::ScratchFolder scratch;
    const Lake lake;
    for (const std::string name : {"IP:127.0.0.1", "DNS:other.invalid"}) {
        const std::string certificate = scratch / "cert.pem";
        const std::string key = scratch / "key.pem";
        if (!test::run_program({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                                "-addext", "subjectAltName=" + name, "-keyout", key, "-out", certificate})) {
            test::skip_without("the openssl command");
            return;
        }
        MockServer server(lake, std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str()));
        CHECK(mentions(error_of([&] { return RestCatalog({.url = server.url("https"), .token = "t"}); }),
                       "option `ca_file`"));
        CHECK(server.requests("") == 0);
        const auto load = [&] {
            return RestCatalog({.url = server.url("https"), .ca_file = certificate}).load(orders);
        };
        CHECK((name.starts_with("IP") ? load().root() == Lake::root : mentions(error_of(load), "verification")));
    }
}

TEST_CASE("listing follows pages and nested namespaces, and names stay text") {
    Served served;
    served.server.intercept([](const Request& request, Response& response) {
        const std::string parent = request.get_param_value("parent");
        const bool is_first = request.get_param_value("pageToken") != "p&2";
        Json page{{"next-page-token", is_first ? Json("p&2") : Json()}};
        if (request.path.ends_with("/namespaces")) {
            const Json top = Json::array({is_first ? "sales" : "hr"});
            page["namespaces"] = Json::array({parent.empty() ? top : Json::array({"sales", "eu"})});
        } else if (request.path.ends_with("eu/tables")) {
            page["identifiers"] = {{{"name", is_first ? "orders" : "a.b`/../c?"}}};
        }
        return request.path != "/v1/config" && MockServer::answer(response, 200, page);
    });
    const RestCatalog catalog = served.catalog({.warehouse = "s3://w&x"});
    const Names tables = catalog.list_tables();
    CHECK(tables == Names{"sales.eu.`a.b``/../c?`", orders});
    CHECK(catalog.list_tables("hr").empty());
    served.server.intercept({});
    CHECK(error_of([&] { return catalog.load(tables[0]); }).kind() == ErrorKind::not_found);
    CHECK(served.server.requests("/tables/a.b%60%2F..%2Fc%3F?") == 1);
    CHECK(served.server.requests("%26x") == 1);
    for (const char* name : {"orders", "sales.`..`", "sales..orders"}) {
        CHECK(error_of([&] { return catalog.load(name); }).kind() == ErrorKind::invalid_argument);
    }
    served.server.intercept([](const Request&, Response& response) {
        return MockServer::answer(response, 200, {{"next-page-token", "again"}});
    });
    CHECK(mentions(error_of([&] { return catalog.list_tables(); }), "next-page-token"));
}

TEST_CASE("the vended credential with the longest matching prefix wins") {
    Served served;
    const RestCatalog catalog = served.catalog();
    served.server.intercept([&](const Request& request, Response& response) {
        Json reply = served.server.loaded();
        reply["metadata"]["location"] = "s3a://bucket/sales/orders";
        reply["config"] = {{"s3.access-key-id", "general"},
                           {"s3.session-token", request.get_header_value("X-Iceberg-Access-Delegation")}};
        for (const char* prefix : {"s3", "s3://bucket/sales/", "s3://bucket/sales/orders_2", "s3://bucket"}) {
            reply["storage-credentials"].push_back({{"prefix", prefix}, {"config", {{"s3.access-key-id", prefix}}}});
        }
        return MockServer::answer(response, 200, reply);
    });
    const S3Options options = catalog.s3_options(orders);
    CHECK(options.access_key_id == "s3://bucket/sales/");
    CHECK(options.session_token == "vended-credentials");
    CHECK(options.region == "eu-west-1");
    CHECK(catalog.load(orders).root() == "s3://bucket/sales/orders");
}

TEST_CASE("a server that takes one snapshot in each update can expire several") {
    Served served;
    served.on_first_commit([](const Request& request, Response& response) {
        const Json updates = Json::parse(request.body)["updates"];
        const auto has_several = [](const Json& update) { return update.value("snapshot-ids", Ids{}).size() > 1; };
        return std::ranges::any_of(updates, has_several) && MockServer::refuse(response, 500, "one id at a time");
    });
    CHECK(served.expire().versions_lost == Ids{1, 2});
}

TEST_CASE("a URL with an impossible port is refused") {
    for (const char* url : {"http://127.0.0.1:81810", "https://127.0.0.1:81810/api"}) {
        CHECK(error_of([&] { return RestCatalog({.url = url}); }).kind() == ErrorKind::invalid_argument);
    }
}

TEST_CASE("a long commit does not wait for leave to send its body") {
    Served served;
    for (int i = 0; i < 30; ++i) {
        served.lake.writer.set_ref("tag-" + std::to_string(i), "tag", 3);
    }
    served.on_first_commit([](const Request& request, Response& response) {
        CHECK(request.body.size() > 1024);
        return request.has_header("Expect") && MockServer::refuse(response, 417, "no expectations");
    });
    CHECK(served.expire().ok());
}

TEST_CASE("a write to a closed connection fails without ending the process") {
    std::array<int, 2> ends{};
    REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
    ::close(ends[1]);
    // Any httplib server, such as the mock, makes the whole process ignore the signal.
    const auto before = std::signal(SIGPIPE, SIG_DFL);
    {
        const iceberg::detail::SigpipeGuard guard;
        CHECK(::write(ends[0], "x", 1) == -1);
    }
    CHECK(std::signal(SIGPIPE, before) == SIG_DFL);
    ::close(ends[0]);
}

TEST_CASE("a read waits as long as Retry-After asks") {
    using Steady = std::chrono::steady_clock;
    Served served;
    const RestCatalog catalog = served.catalog();
    served.server.intercept([until = std::optional<Steady::time_point>()](const Request&, Response& response) mutable {
        until = until.value_or(Steady::now() + 1s);
        response.set_header("Retry-After", "1");
        return Steady::now() < *until && MockServer::refuse(response, 429, "too many requests");
    });
    CHECK(catalog.load(orders).root() == Lake::root);
}

TEST_CASE("a commit carries the token that came with the table, or ours once that has expired") {
    for (const std::string accepted : {"for-orders", "ours", "neither"}) {
        Served served;
        const RestCatalog catalog = served.catalog({.token = "ours"});
        served.server.intercept([&](const Request& request, Response& response) {
            if (request.method == "POST") {
                const std::string given = request.get_header_value("Authorization");
                return given != "Bearer " + accepted &&
                       MockServer::refuse(response, accepted == "ours" ? 419 : 403, given);
            }
            Json reply = served.server.loaded();
            reply["config"]["token"] = "for-orders";
            return MockServer::answer(response, 200, reply);
        });
        const auto expire = [&] { return expire_snapshots(served.lake.fs, served.lake.clock, catalog, orders); };
        CHECK((accepted == "neither" ? mentions(error_of(expire), "Bearer ***") : expire().ok()));
    }
}

TEST_CASE("a namespace that is dropped during a listing is left out, unless it was asked for") {
    Served served;
    const RestCatalog catalog = served.catalog();
    served.server.intercept([](const Request& request, Response& response) {
        if (mentions(request.target, "gone")) {
            return MockServer::refuse(response, 404, "no such namespace");
        }
        return MockServer::answer(response, 200,
                                  Json::parse(R"({"namespaces":[["gone"],["hr"]],"identifiers":[{"name":"pay"}]})"));
    });
    CHECK(catalog.list_tables() == Names{"hr.pay"});
    CHECK(error_of([&] { return catalog.list_tables("gone"); }).kind() == ErrorKind::not_found);
}

TEST_CASE("a level that holds the server's separator does not reach another table") {
    Served served;
    served.server.intercept([&](const Request& request, Response& response) {
        const Json config{{"overrides", {{"namespace-separator", "%2E"}}}};
        return MockServer::answer(response, 200, request.path == "/v1/config" ? config : served.server.loaded());
    });
    const RestCatalog catalog = served.catalog();
    CHECK(catalog.load(orders).root() == Lake::root);
    CHECK(error_of([&] { return catalog.load("`sales.eu`.orders"); }).kind() == ErrorKind::invalid_argument);
    CHECK(served.server.requests("/namespaces/sales.eu/tables/orders") == 1);
}

}  // namespace iceberg_tests
