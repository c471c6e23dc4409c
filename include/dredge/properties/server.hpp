#pragma once

#include <dredge/properties/detail/server/listener.hpp>
#include <dredge/properties/detail/server/routes.hpp>
#include <dredge/properties/listen_options.hpp>
#include <dredge/properties/route_options.hpp>
#include <dredge/properties/store.hpp>

#include <httplib.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

namespace dredge::properties {

/// Adds ATSD's property routes under `/api/v1`, Dredge's own under `/dredge/v1`, and `/metrics`.
/// The store must outlive the server. `stop` cancels a compaction that a request started.
/// Slow clients are then that server's concern; `Server` deals with them.
template <KeyValueStore Kv, Clock C>
void add_routes(httplib::Server& server, PropertyStore<Kv, C>& store, const RouteOptions& options,
                std::stop_token stop = {}) {
    const detail::Stops stops{.compactions = std::move(stop)};
    std::make_shared<detail::HttpRoutes<Kv, C>>(store, options, stops)->add_to(server);
}

/// Serves a store from its construction until its destruction, which gives requests in flight `shutdown_timeout`.
class Server {
public:
    /// Throws `io` if it cannot listen, and `invalid_argument` for bad options.
    template <KeyValueStore Kv, Clock C>
    Server(PropertyStore<Kv, C>& store, const RouteOptions& route_options, const ListenOptions& options = {})
        : listener_(checked(options, route_options), route_options.request_timeout) {
        const detail::Stops stops{.compactions = stop_.get_token(), .requests = listener_.out_of_time()};
        const auto routes = std::make_shared<detail::HttpRoutes<Kv, C>>(store, route_options, stops);
        routes->add_to(listener_);
        // Before httplib reads a stranger's body into memory.
        listener_.set_pre_routing_handler([routes](const httplib::Request& request, httplib::Response& response) {
            if (routes->is_logged_in(request)) {
                return httplib::Server::HandlerResponse::Unhandled;
            }
            routes->handle(request, response, nullptr);
            return httplib::Server::HandlerResponse::Handled;
        });
        limit_bodies(route_options.max_body_bytes);
        bind(options);
        listener_.start([routes](const httplib::Request& request) { return routes->is_logged_in(request); });
    }

    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server() { stop_.request_stop(); }

    [[nodiscard]] int port() const { return port_; }
    /// Such as "http://127.0.0.1:8088".
    [[nodiscard]] const std::string& url() const { return url_; }

private:
    static ListenOptions checked(const ListenOptions& options, const RouteOptions& routes) {
        if (options.certificate_file.empty() != options.key_file.empty()) {
            detail::reject("TLS needs both a certificate and its key");
        }
        if (options.host.empty() || options.port < 0 || options.port > 65535 || options.max_connections == 0) {
            detail::reject("the server needs a host, a port from 0 to 65535, and room for a connection");
        }
        const auto [shortest, longest] = std::minmax({routes.request_timeout, options.login_timeout});
        if (shortest <= Duration{0} || std::max(longest, options.shutdown_timeout) > std::chrono::years{1}) {
            detail::reject("a request needs some time, and no timeout may be longer than a year");
        }
        if (options.least_bytes_per_second == 0 || options.least_bytes_per_second > std::size_t{1} << 30U) {
            detail::reject("the least rate must be from 1 byte to 1GiB a second");
        }
        return options;
    }

    void limit_bodies(std::size_t limit) {
        listener_.set_payload_max_length(limit);
        listener_.set_error_handler([limit](const httplib::Request& /*request*/, httplib::Response& response) {
            if (response.body.empty()) {
                const std::string detail =
                    response.status == 413 ? "; the limit is " + std::to_string(limit) + " bytes" : "";
                detail::set_error(response, response.status, httplib::status_message(response.status) + detail);
            }
        });
    }

    void bind(const ListenOptions& options) {
        port_ = options.port == 0 ? listener_.bind_to_any_port(options.host) : options.port;
        const bool is_ipv6 = options.host.find(':') != std::string::npos;
        url_ = (options.key_file.empty() ? "http://" : "https://") +
               (is_ipv6 ? "[" + options.host + "]" : options.host) + ":" + std::to_string(std::max(port_, 0));
        if (port_ < 0 || (options.port != 0 && !listener_.bind_to_port(options.host, port_))) {
            throw Error(ErrorKind::io, url_, "cannot listen: the port is taken, or the address is not this machine's");
        }
    }

    std::stop_source stop_;
    detail::Listener listener_;
    int port_ = 0;
    std::string url_;
};

}  // namespace dredge::properties
