#include <dredge/iceberg/detail/rest/client.hpp>

#include "mock_server.hpp"

namespace iceberg_tests {
namespace {

/// Answers the request for the configuration, and adds `more` to each table.
void configure(Served& served, const Json& config, const Json& more = Json::object()) {
    served.server.intercept([&served, config, more](const Request& request, Response& response) {
        Json reply = request.path == "/v1/config" ? config : served.server.loaded();
        if (request.path == "/v1/config") {
            reply["overrides"]["prefix"] = "ws/main|1";
        } else {
            reply.update(more);
        }
        return request.method == "GET" && MockServer::answer(response, 200, reply);
    });
}

}  // namespace

TEST_CASE("settings rise from the server's defaults through the client's and the overrides to the table's") {
    Served served;
    const auto all_from = [](const Names& keys, const std::string& value) {
        Properties properties;
        std::ranges::for_each(keys, [&](const std::string& key) { properties[key] = value; });
        return properties;
    };
    configure(served,
              {{"defaults", all_from({"a", "b", "c", "d", "e"}, "default")},
               {"overrides", all_from({"c", "d", "e"}, "override")}},
              {{"config", all_from({"d", "e"}, "table")},
               {"storage-credentials", {{{"prefix", "/w"}, {"config", all_from({"e"}, "vended")}}}}});
    Properties found =
        served.catalog({.properties = all_from({"b", "c", "d", "e"}, "client")}).storage_properties(orders);
    CHECK(Names{found["a"], found["b"], found["c"], found["d"], found["e"]} ==
          Names{"default", "client", "override", "table", "vended"});
}

TEST_CASE("where the catalog turns deletes off, an expiry only commits and orphans are refused") {
    Served served;
    const Lake& lake = served.lake;
    configure(served, Json::object(), {{"config", {{"s3.delete-enabled", "false"}}}});
    const Receipt receipt = served.expire();
    CHECK((receipt.ok() && receipt.removed.empty() && files_held(receipt, "s3.delete-enabled") != 0));
    CHECK((lake.snapshot_ids() == Ids{3} && lake.data_files().size() == 3));
    const Error error = error_of([&] { return remove_orphans(lake.fs, lake.clock, served.catalog(), orders); });
    CHECK((error.kind() == ErrorKind::refused && mentions(error, "s3.delete-enabled")));
}

TEST_CASE("a catalog that does not offer commits is not sent one") {
    Served served;
    configure(served, {{"endpoints", {"GET /v1/{prefix}/namespaces/{namespace}/tables/{table}"}}});
    CHECK(mentions(error_of([&] { return served.expire(); }), "updateTable"));
    CHECK((served.server.requests("POST") == 0 && served.lake.data_files().size() == 3));
}

TEST_CASE("a forbidden namespace is named, and hides neither its neighbours nor its children") {
    Served served;
    served.server.intercept([](const Request& request, Response& response) {
        const std::string parent = request.get_param_value("parent");
        if (request.path.ends_with("/hr/tables") || request.path.ends_with("/legal/tables") || parent == "legal") {
            return MockServer::refuse(response, 403, "not yours");
        }
        const Json spaces = parent.empty() ? R"([["hr"], ["legal"], ["sales"]])"_json : R"([["hr", "open"]])"_json;
        return request.path != "/v1/config" &&
               MockServer::answer(response, 200, {{"namespaces", spaces}, {"identifiers", {{{"name", "t"}}}}});
    });
    const RestCatalog catalog = served.catalog();
    const CatalogListing listing = catalog.list_contents();
    CHECK(listing.tables == Names{"hr.open.t", "sales.t"});
    REQUIRE(listing.forbidden.size() == 2);
    CHECK((listing.forbidden[0].path == "hr" && mentions(listing.forbidden[1].error, "not yours")));
    CHECK(error_of([&] { return catalog.list_tables(); }).is_denied());
    CHECK(catalog.list_tables("sales") == Names{"sales.t"});
}

TEST_CASE("a table is reached in one request, and its credentials are renewed at their endpoint or by a load") {
    Served served;
    const ManualClock& clock = served.lake.clock;
    bool has_endpoint = true;
    served.server.intercept([&](const Request& request, Response& response) {
        const bool is_endpoint = request.path.ends_with("/credentials");
        const Time expiry = clock.now() + 1h;
        Json reply = served.server.loaded();
        reply["metadata"]["location"] = "s3://b/t";
        reply["storage-credentials"] = {{{"prefix", "s3://b/t/data"},
                                         {"config",
                                          {{"key", is_endpoint ? "renewed" : "loaded"},
                                           {"s3.session-token-expires-at-ms", expiry.time_since_epoch().count()}}}}};
        return request.path != "/v1/config" && (has_endpoint || !is_endpoint) &&
               MockServer::answer(response, 200, reply);
    });
    Names keys;
    Stores stores;
    stores.add({{"s3"}, [&](const StoreProperties& given) {
                    keys.push_back(given.contains("key") ? given.at("key") : "ambient");
                    return served.lake.fs;
                }});
    const AnyFs fs = served.catalog({.clock = AnyClock(clock)}).reach(orders, stores).fs;
    CHECK(served.server.requests("/tables/") == 1);
    keys.clear();
    for (const bool next_has_endpoint : {true, false, false}) {
        CHECK(!fs.stat("s3://b/t/data/a"));
        has_endpoint = next_has_endpoint;
        clock.advance(40min);
    }
    CHECK(keys == Names{"loaded", "renewed", "loaded"});
}

TEST_CASE("credentials that also came among a table's settings are renewed by a load") {
    Served served;
    const Json keys{{"s3.session-token-expires-at-ms", "1"}};
    configure(served, Json::object(),
              {{"config", keys}, {"storage-credentials", {{{"prefix", "/w"}, {"config", keys}}}}});
    const iceberg::detail::RestClient client({.url = served.server.url()});
    CHECK(client.renew(orders, client.load(orders).vended.settings).credentials.size() == 1);
    CHECK(served.server.requests("/credentials") == 0);
}

TEST_CASE("a client's headers are sent as text, and a signer sees the bearer token under another name") {
    Served served;
    RestHeaders seen;
    served.server.intercept([&](const Request& request, Response& /*response*/) {
        for (const char* name : {"Realm", "Authorization", "Original-Authorization", "X-Iceberg-Access-Delegation"}) {
            seen[name] = request.get_header_value(name);
        }
        return false;
    });
    const auto sign = [](RestRequest request) {
        request.headers["authorization"] = "signed";
        return std::move(request.headers);
    };
    static_cast<void>(
        served.catalog({.token = "t",
                        .properties = {{"header.Realm", "a b"}, {"header.X-Iceberg-Access-Delegation", ""}},
                        .sign = sign}));
    CHECK(seen == RestHeaders{{"Realm", "a b"},
                              {"Authorization", "signed"},
                              {"Original-Authorization", "Bearer t"},
                              {"X-Iceberg-Access-Delegation", ""}});
    CHECK(error_of([&] { return served.catalog({.properties = {{"header.A", "b\r\nC: d"}}}); }).kind() ==
          ErrorKind::invalid_argument);
}

}  // namespace iceberg_tests
