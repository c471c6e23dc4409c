#pragma once

#include <dredge/properties/detail/http.hpp>
#include <dredge/properties/detail/routes.hpp>
#include <dredge/properties/route_options.hpp>
#include <dredge/properties/store.hpp>

#include <httplib.h>
#include <sys/socket.h>

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

namespace dredge::properties {

struct ListenOptions {
    std::string host = "127.0.0.1";
    int port = 0;  ///< 0 picks a free one.
    /// PEM files. With both, the server speaks only TLS.
    std::string certificate_file{};
    std::string key_file{};
    /// Connections served at once. Further ones wait their turn.
    std::size_t max_connections = 128;
    /// A connection that sends nothing for this long is closed.
    std::chrono::seconds idle_timeout{5};
};

/// Adds ATSD's property routes under `/api/v1`, Dredge's own under `/dredge/v1`, and `/metrics`.
/// The store must outlive the server. `stop` cancels a compaction that a request started.
template <KeyValueStore Kv, Clock C>
void add_routes(httplib::Server& server, PropertyStore<Kv, C>& store, const RouteOptions& options,
                std::stop_token stop = {}) {
    const auto routes = std::make_shared<detail::HttpRoutes<Kv, C>>(store, options, std::move(stop));
    const httplib::Server::Handler without_body = [routes](const auto& request, auto& response) {
        routes->handle(request, response, nullptr);
    };
    const httplib::Server::HandlerWithContentReader with_body = [routes](const auto& request, auto& response,
                                                                         const auto& reader) {
        routes->handle(request, response, &reader);
    };
    const std::string pattern = R"(/(?:api/v1/(?:properties|entities|ping)|dredge/v1|metrics)(?:/[\s\S]*)?)";
    server.Get(pattern, without_body).Delete(pattern, without_body);
    server.Post(pattern, with_body).Post(pattern, without_body);
}

/// Serves a store from its construction until its destruction, which lets requests in flight finish.
class Server {
public:
    /// Throws `io` if it cannot listen, and `invalid_argument` for bad options.
    template <KeyValueStore Kv, Clock C>
    Server(PropertyStore<Kv, C>& store, const RouteOptions& routes, const ListenOptions& options = {})
        : server_(make_server(options)) {
        add_routes(*server_, store, routes, stop_.get_token());
        server_->set_payload_max_length(routes.max_body_bytes);
        server_->set_error_handler(
            [limit = routes.max_body_bytes](const httplib::Request& /*request*/, httplib::Response& response) {
                if (response.body.empty()) {
                    const std::string detail =
                        response.status == 413 ? "; the limit is " + std::to_string(limit) + " bytes" : "";
                    detail::set_error(response, response.status, httplib::status_message(response.status) + detail);
                }
            });
        listen(options);
    }

    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;

    ~Server() {
        stop_.request_stop();
        server_->stop();
    }

    [[nodiscard]] int port() const { return port_; }
    /// Such as "http://127.0.0.1:8088".
    [[nodiscard]] const std::string& url() const { return url_; }

private:
    static std::unique_ptr<httplib::Server> make_server(const ListenOptions& options) {
        if (options.certificate_file.empty() != options.key_file.empty()) {
            detail::reject("TLS needs both a certificate and its key");
        }
        if (options.host.empty() || options.port < 0 || options.port > 65535 || options.max_connections == 0) {
            detail::reject("the server needs a host, a port from 0 to 65535, and room for a connection");
        }
        if (options.certificate_file.empty()) {
            return std::make_unique<httplib::Server>();
        }
        auto server = std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(), options.key_file.c_str());
        if (!server->is_valid()) {
            throw Error(ErrorKind::invalid_argument, options.certificate_file,
                        "cannot load this certificate with the key " + detail::in_quotes(options.key_file) +
                            "; both must be PEM files, and must match");
        }
        return server;
    }

    void listen(const ListenOptions& options) {
        server_->new_task_queue = [threads = options.max_connections] { return new detail::ConnectionPool(threads); };
        server_->set_tcp_nodelay(true).set_keep_alive_max_count(1000);
        server_->set_keep_alive_timeout(options.idle_timeout.count());
        server_->set_read_timeout(options.idle_timeout).set_write_timeout(options.idle_timeout);
        // httplib's default, SO_REUSEPORT, would let two servers share a port unnoticed.
        server_->set_socket_options([this](int socket) {
            const int on = 1;
            ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
            socket_ = socket;
        });
        port_ = options.port == 0 ? server_->bind_to_any_port(options.host) : options.port;
        const bool is_ipv6 = options.host.find(':') != std::string::npos;
        url_ = (options.key_file.empty() ? "http://" : "https://") +
               (is_ipv6 ? "[" + options.host + "]" : options.host) + ":" + std::to_string(std::max(port_, 0));
        if (port_ < 0 || (options.port != 0 && !server_->bind_to_port(options.host, port_))) {
            throw Error(ErrorKind::io, url_, "cannot listen: the port is taken, or the address is not this machine's");
        }
        // httplib's backlog of 5 would drop connections that arrive together.
        ::listen(socket_, SOMAXCONN);
        thread_ = std::jthread([this] { server_->listen_after_bind(); });
        server_->wait_until_ready();
    }

    std::stop_source stop_;
    std::unique_ptr<httplib::Server> server_;
    int socket_ = -1;
    int port_ = 0;
    std::string url_;
    std::jthread thread_;
};

}  // namespace dredge::properties
