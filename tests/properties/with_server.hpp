#pragma once

#include <dredge/properties/server.hpp>

#include "properties/fixtures.hpp"

namespace dredge::properties::test {

using Json = nlohmann::json;

inline constexpr std::size_t body_limit = 64 << 10;

struct WithServer {
    ScratchFolder folder;
    ManualClock clock{parse_time("2025-03-31T12:00")};
    DiskStore store{RocksKv(folder.path()), clock, Durability::buffered};
    Server server{store, {"ada", "pass:wörd", body_limit}, {.max_connections = 6}};

    [[nodiscard]] httplib::Response send(const std::string& method, const std::string& path, std::string body = "",
                                         httplib::Headers headers = {}) const {
        httplib::Client client(server.url());
        client.set_path_encode(false);
        client.set_tcp_nodelay(true);
        httplib::Request request;
        request.method = method;
        request.path = path;
        request.body = std::move(body);
        request.headers = std::move(headers);
        if (!request.has_header("Authorization")) {
            request.headers.insert(httplib::make_basic_authentication_header("ada", "pass:wörd"));
        }
        const httplib::Result result = client.send(request);
        REQUIRE(result);
        return *result;
    }

    [[nodiscard]] httplib::Response post(const std::string& action, std::string body,
                                         httplib::Headers headers = {}) const {
        return send("POST", "/api/v1/properties/" + action, std::move(body), std::move(headers));
    }

    /// The text of the 400 that the request must get.
    [[nodiscard]] std::string refusal(const std::string& action, std::string body) const {
        const auto reply = post(action, std::move(body));
        CHECK(reply.status == 400);
        return reply.body;
    }
};

}  // namespace dredge::properties::test
