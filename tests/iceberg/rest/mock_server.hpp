#pragma once

#include <dredge/iceberg/detail/rest/session.hpp>
#include <dredge/iceberg/rest_catalog.hpp>

#include "iceberg/fixture.hpp"

#include <httplib.h>

#include <mutex>
#include <thread>

namespace iceberg_tests {

/// A REST catalog on loopback, with the table of a `Lake` as "sales.eu.orders".
class MockServer {
public:
    using Request = httplib::Request;
    using Response = httplib::Response;
    /// Sees each request first. It may call `serve`, and returns whether it has answered.
    using Hook = std::function<bool(const Request&, Response&)>;

    explicit MockServer(const Lake& lake, std::unique_ptr<httplib::Server> server = std::make_unique<httplib::Server>())
        : lake_(&lake), server_(std::move(server)) {
        const auto handle = [this](const Request& request, Response& response) {
            const std::scoped_lock lock(mutex_);
            targets_.push_back(request.method + " " + request.target);
            if (!hook_ || !hook_(request, response)) {
                serve(request, response);
            }
        };
        server_->new_task_queue = [] { return new httplib::ThreadPool(1); };
        server_->Get(".*", handle).Post(".*", handle);
        port_ = server_->bind_to_any_port("127.0.0.1");
        thread_ = std::jthread([this] { server_->listen_after_bind(); });
        server_->wait_until_ready();
    }
    MockServer(const MockServer&) = delete;
    MockServer& operator=(const MockServer&) = delete;
    ~MockServer() { server_->stop(); }

    [[nodiscard]] std::string url(const std::string& scheme = "http") const {
        return scheme + "://127.0.0.1:" + std::to_string(port_);
    }

    void intercept(Hook hook) {
        const std::scoped_lock lock(mutex_);
        hook_ = std::move(hook);
    }

    [[nodiscard]] std::size_t requests(std::string_view part) {
        const std::scoped_lock lock(mutex_);
        return std::ranges::count_if(targets_, [&](const std::string& target) { return mentions(target, part); });
    }

    static bool answer(Response& response, int status, const Json& body) {
        response.status = status;
        response.set_content(body.dump(), "application/json");
        return true;
    }

    static bool refuse(Response& response, int status, const std::string& message) {
        return answer(response, status, {{"error", {{"message", message}, {"code", status}}}});
    }

    /// Closes the connection in the middle of the reply.
    static bool drop(Response& response) {
        response.body.clear();
        response.set_content_provider(100, "application/json",
                                      [](std::size_t, std::size_t, httplib::DataSink&) { return false; });
        return true;
    }

    [[nodiscard]] Json loaded() const {
        const std::string file = lake_->table().metadata_file();
        return {{"metadata-location", "file:" + file},
                {"metadata", Json(iceberg::detail::read_metadata_json(lake_->fs, file))}};
    }

    void serve(const Request& request, Response& response) const {
        if (request.path == "/v1/config") {
            answer(response, 200,
                   {{"defaults", {{"prefix", "wrong"}, {"client.region", "eu-west-1"}}},
                    {"overrides", {{"prefix", "ws/main|1"}}}});
        } else if (!request.target.starts_with("/v1/ws/main%7C1/namespaces/sales%1Feu/tables/") ||
                   !request.path.ends_with("/orders")) {
            refuse(response, 404, "no such table");
        } else if (request.method == "GET" || commit(Json::parse(request.body))) {
            answer(response, 200, loaded());
        } else {
            refuse(response, 409, "a requirement failed");
        }
    }

private:
    [[nodiscard]] bool commit(const Json& body) const {
        const Table base = lake_->table();
        const auto& refs = base.metadata().refs;
        for (const Json& requirement : body["requirements"]) {
            const auto ref = refs.find(requirement.value("ref", ""));
            if (requirement["type"] == "assert-table-uuid"
                    ? requirement["uuid"] != base.metadata().uuid
                    : ref == refs.end() || requirement["snapshot-id"] != ref->second.snapshot_id) {
                return false;
            }
        }
        Expiry expiry{.time = lake_->clock.now()};
        for (const Json& update : body["updates"]) {
            if (update["action"] == "remove-snapshot-ref") {
                expiry.refs.push_back(update["ref-name"]);
            } else if (update["action"] == "remove-snapshots") {
                std::ranges::copy(update["snapshot-ids"].get<Ids>(), std::back_inserter(expiry.snapshot_ids));
            }
        }
        lake_->catalog.commit(Lake::root, base, expiry);
        return true;
    }

    const Lake* lake_;
    std::unique_ptr<httplib::Server> server_;
    std::mutex mutex_;
    Hook hook_;
    Names targets_;
    int port_ = 0;
    std::jthread thread_;
};

using Request = MockServer::Request;
using Response = MockServer::Response;

inline constexpr const char* orders = "sales.eu.orders";

struct Served {
    Lake lake;
    MockServer server{lake};

    Served() { lake.overwrite_daily(3); }

    [[nodiscard]] RestCatalog catalog(RestOptions options = {}) const {
        options.url = server.url() + "/";
        options.max_attempts = 2;
        return RestCatalog(options);
    }

    Receipt expire() const { return expire_snapshots(lake.fs, lake.clock, catalog(), orders); }

    /// The first commit goes to `hook`.
    void on_first_commit(const std::function<bool(const Request&, Response&)>& hook) {
        server.intercept([hook, is_first = true](const Request& request, Response& response) mutable {
            return request.method == "POST" && std::exchange(is_first, false) && hook(request, response);
        });
    }
};

}  // namespace iceberg_tests
