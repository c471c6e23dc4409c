#pragma once

#include <dredge/properties/detail/api.hpp>
#include <dredge/properties/detail/http.hpp>
#include <dredge/properties/route_options.hpp>

#include <httplib.h>

#include <chrono>
#include <cstddef>
#include <stop_token>
#include <string>
#include <utility>

namespace dredge::properties::detail {

inline void set_error(httplib::Response& response, int status, const std::string& message) {
    response.status = status;
    response.set_content(format_json({{"error", (status == 400 ? "IllegalArgumentException: " : "") + message}}),
                         "application/json");
}

template <KeyValueStore Kv, Clock C>
class HttpRoutes {
public:
    HttpRoutes(PropertyStore<Kv, C>& store, const RouteOptions& options, std::stop_token stop)
        : api_(store, std::move(stop)),
          authenticator_(options.user, options.password),
          max_body_bytes_(options.max_body_bytes) {}

    void handle(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader* reader) {
        const auto started = std::chrono::steady_clock::now();
        const Call call(request.target);
        // httplib would answer 416 to a Range that the reply does not fit, even after a write took effect.
        const_cast<httplib::Ranges&>(request.ranges).clear();
        try {
            respond(call, request, response, reader);
        } catch (const Error& error) {
            set_error(response, status_for(error.kind()), error.what());
        } catch (const std::exception& error) {
            set_error(response, 500, error.what());
        }
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
        api_.metrics().add(call.route, response.status, taken.count());
    }

private:
    void respond(const Call& call, const httplib::Request& request, httplib::Response& response,
                 const httplib::ContentReader* reader) {
        if (const auto refusal = authenticator_.refusal(request.get_header_value("Authorization"))) {
            response.set_header("WWW-Authenticate", R"(Basic realm="dredge", charset="UTF-8")");
            set_error(response, 401, *refusal);
        } else if (call.route == Route::unknown) {
            set_error(response, 404, "there is no such route");
        } else if (call.method != (request.method == "HEAD" ? "GET" : request.method)) {
            response.set_header("Allow", std::string(call.method));
            set_error(response, 405, "this route takes " + std::string(call.method));
        } else {
            std::string reply =
                api_.answer(call, reader != nullptr ? read_body(request, *reader, max_body_bytes_) : "");
            response.status = 200;
            if (!reply.empty()) {
                const bool is_text = call.route == Route::metrics;
                response.set_content(std::move(reply), is_text ? "text/plain; version=0.0.4" : "application/json");
            }
        }
    }

    Api<Kv, C> api_;
    BasicAuthenticator authenticator_;
    std::size_t max_body_bytes_;
};

}  // namespace dredge::properties::detail
