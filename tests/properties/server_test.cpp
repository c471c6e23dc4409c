#include "properties/with_server.hpp"

namespace dredge::properties::test {
namespace {

Json sorted_json(Json value) {
    if (value.is_array()) {
        std::sort(value.begin(), value.end());
    }
    return value;
}

std::string gzipped(std::string text) {
    z_stream stream{};
    REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    std::string packed(::deflateBound(&stream, text.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(text.data());
    stream.avail_in = static_cast<uInt>(text.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    CHECK(::deflate(&stream, Z_FINISH) == Z_STREAM_END);
    packed.resize(stream.total_out);
    ::deflateEnd(&stream);
    return packed;
}

}  // namespace

TEST_CASE_FIXTURE(WithServer, "every case of the corpus passes over HTTP") {
    const auto path = corpus_file("properties.json");
    if (!path) {
        return;
    }
    const Json cases = Json::parse(read_file(PosixFs{}, *path));
    REQUIRE(cases.size() >= 25);
    for (const Json& each : cases) {
        for (const Json& step : each["steps"]) {
            INFO(each["name"].dump(), " ", step.dump());
            const auto reply = send(step["method"], step["path"], step["body"].is_null() ? "" : step["body"].dump());
            CHECK(reply.status == step["status"].get<int>());
            if (step.contains("expect")) {
                CHECK(sorted_json(Json::parse(reply.body)).dump() == sorted_json(step["expect"]).dump());
            }
        }
    }
}

TEST_CASE_FIXTURE(WithServer, "every route asks for the password") {
    const auto as = [](const char* user, const char* password) {
        return httplib::Headers{httplib::make_basic_authentication_header(user, password)};
    };
    CHECK(send("GET", "/api/v1/ping").status == 200);
    CHECK(send("GET", "/api/v1/ping", "", as("bob", "pass:wörd")).body == R"({"error":"code 02"})");
    CHECK(send("GET", "/metrics", "", as("ada", "pass")).body == R"({"error":"code 03"})");
    for (const char* header : {"Basic", "Basic !!!", "Basic =", "Bearer abc"}) {
        CHECK(send("DELETE", "/api/v1/entities/e", "", {{"Authorization", header}}).status == 401);
        CHECK(send("POST", "/dredge/v1/compact", "", {{"Authorization", header}}).status == 401);
    }
    CHECK(store.markers().empty());
    CHECK(store.compactions() == 0);
    CHECK(send("GET", "/api/v1/entities/e").status == 405);
    CHECK(send("DELETE", "/api/v1/entities/e/tags").status == 404);
    CHECK(error_of([&] { Server(store, {"ada", ""}); }).kind() == ErrorKind::invalid_argument);
    CHECK(mentions(error_of([&] { Server(store, {"a", "b"}, {.port = server.port()}); }), "cannot listen"));
}

TEST_CASE_FIXTURE(WithServer, "a delete is refused rather than widened") {
    store.insert(record_at(1));
    const auto with = [&](const std::string& fields) {
        return refusal("delete", R"([{"type":"t","entity":"e"},{"type":"t","entity":"*",)" + fields + "}]");
    };
    CHECK(mentions(with(R"("startdate":"now")"), "item 2: unknown field 'startdate'"));
    CHECK(mentions(with(R"("entity":"x")"), "twice"));
    CHECK(mentions(with(R"("endDate":"")"), "endDate"));
    CHECK(mentions(with(R"("startDate":"01/02/2024")"), "startDate: '01/02/2024' is not a date"));
    CHECK(mentions(with(R"("startDate":"now","startTime":"today")"), "disagree"));
    CHECK(mentions(with(R"("exactMatch":"no")"), "exactMatch"));
    CHECK(mentions(with(R"("key":"a=b")"), "key must be an object"));
    CHECK(mentions(with(R"("key":{"a":["b"]})"), "'a' in key"));
    CHECK(mentions(with(R"("entityGroup":"g")"), "unsupported"));
    CHECK(mentions(with(R"("endDate":"2025-03-31 10:00")"),
                   "endDate: '2025-03-31 10:00' is not a date: a time of day needs a zone"));
    CHECK(post("delete", R"([{"type":"t","entity":"e","startTime":"today"}])").body == R"({"deleted":0})");
    CHECK(post("delete", R"([{"type":"t","entity":"e","endDate":"today"}])").body == R"({"deleted":1})");
}

TEST_CASE_FIXTURE(WithServer, "queries take intervals, merge and addMeta") {
    CHECK(post("insert", R"([{"type":"t","entity":"e","tags":{"old":1.10},"date":"2025-03-31T10:00:00Z"},
        {"type":"t","entity":"e","tags":{"on":true},"timestamp":1743418800000.0},
        {"type":"$entity_tags","entity":"e","tags":{"site":"north"}}])")
              .status == 200);
    const auto query = [&](const std::string& fields) {
        return Json::parse(post("query", R"([{"type":"t","entity":"e",)" + fields + "}]").body);
    };
    CHECK(query(R"("interval":{"count":"1","unit":"HOUR"},"merge":true)")[0]["tags"].dump() ==
          R"({"old":"1.10","on":"true"})");
    CHECK(query(R"("interval":{"count":59,"unit":"MINUTE"})").empty());
    CHECK(query(R"("interval":{"count":11,"unit":"HOUR"},"startDate":"today")").empty());
    CHECK(query(R"("interval":{"count":1,"unit":"DAY"},"endDate":"tomorrow","addMeta":true)")[0]["meta"].dump() ==
          R"({"entity":{"enabled":true,"name":"e","tags":{"site":"north"}}})");
    CHECK(mentions(query(R"("entityExpression":"name = 'e'")").dump(), "unsupported"));
    CHECK(mentions(query(R"("interval":{"count":1,"unit":"EON"})").dump(), "interval"));
    CHECK(send("GET", "/api/v1/properties/%2A/types/t").body == "[]");
    CHECK(send("GET", "/api/v1/entities/e/property-types?minInsertDate=now").body == "[]");
}

TEST_CASE_FIXTURE(WithServer, "bodies may have a BOM or gzip, within the limits") {
    const std::string body = "[\r\n{\"type\":\"t\",\"entity\":\"É\",\"tags\":{\"n\":\"é\"}}\r\n]\r\n";
    const httplib::Headers gzip{{"Content-Encoding", "gzip"}};
    CHECK(post("insert", "\xEF\xBB\xBF" + body).status == 200);
    CHECK(post("insert", gzipped(body.substr(0, 9)) + gzipped(body.substr(9)), gzip).status == 200);
    CHECK(entities_of(store.query(everything())) == "é");

    CHECK(post("insert", gzipped(body).substr(0, 30), gzip).status == 400);
    CHECK(post("insert", body + std::string(body_limit, ' ')).status == 413);
    CHECK(post("insert", gzipped(body + std::string(100 * body_limit, ' ')), gzip).status == 413);
    CHECK(mentions(refusal("insert", R"([{"tags":)" + std::string(50'000, '[')), "nested"));
    CHECK(mentions(refusal("insert", "[{\"type\":\"\xE9\"}]"), "UTF-8"));
    for (const char* malformed : {"", "{}", "[1]", "[[]]", "[] []", "[{]"}) {
        CHECK(mentions(refusal("delete", malformed), "IllegalArgumentException: the body"));
    }
}

TEST_CASE_FIXTURE(WithServer,
                  "concurrent clients and compactions lose and double nothing" * doctest::test_suite("concurrent")) {
    std::atomic<int> deleted{0};
    dredge::detail::parallel_for(4, 4, [&](std::size_t client) {
        for (int round = 0; round < 15; ++round) {
            const Json key{{"id", std::to_string(client) + "-" + std::to_string(round)}};
            const Json records{{{"type", "t"}, {"entity", "kept"}, {"key", key}, {"tags", key}},
                               {{"type", "t"}, {"entity", "gone"}, {"key", key}, {"tags", key}}};
            CHECK(post("insert", records.dump()).status == 200);
            deleted +=
                Json::parse(post("delete", R"([{"type":"t","entity":"gone","exactMatch":false}])").body)["deleted"]
                    .get<int>();
            if (round % 5 == 4) {
                CHECK(send("POST", "/dredge/v1/compact").status == 200);
            }
        }
    });
    CHECK(deleted == 60);
    CHECK(store.query(everything()).size() == 60);
    const std::string metrics = send("GET", "/metrics").body;
    CHECK(mentions(metrics, "dredge_properties_requests_total{route=\"insert\",status=\"200\"} 60\n"));
    CHECK(mentions(metrics, "dredge_properties_compactions_total 12\n"));
}

TEST_CASE_FIXTURE(WithServer, "a Range header does not turn a write into an error") {
    CHECK(post("insert", R"([{"type":"t","entity":"e","tags":{"n":"v"}}])", {{"Range", "bytes=0-"}}).status == 200);
}

TEST_CASE_FIXTURE(WithServer, "a long reply comes in pieces, and is refused before the first of them") {
    store.insert(numbered(3000));
    const std::string all = R"({"type":"t","entity":"*","startDate":"1970-01-01","endDate":"next_working_day")";
    const auto reply = post("query", "[" + all + "}," + all + R"(,"last":true}])");
    CHECK(reply.get_header_value("Transfer-Encoding") == "chunked");
    const Json records = Json::parse(reply.body);
    CHECK(records.size() == 3001);
    CHECK(records.back()["date"] == "1970-01-01T00:00:02.999Z");
    CHECK(mentions(refusal("query", "[" + all + "}," + all + R"(,"keyTagExpression":"a >"}])"), "item 2"));
    CHECK(post("query", "[" + all + R"(,"limit":2}])").has_header("Content-Length"));

    store.remove({"t", "*", {}, false});
    CHECK(Json::parse(send("GET", "/dredge/v1/markers").body)["markers"].size() == 3000);
}

}  // namespace dredge::properties::test
