#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/properties/detail/server/api.hpp>
#include <dredge/properties/detail/server/http.hpp>
#include <dredge/properties/route_options.hpp>

#include <httplib.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

namespace dredge::properties::detail {

/// What a shutdown ends, and when.
struct Stops {
    std::stop_token compactions{};  ///< At once, since running one again finishes the job.
    std::stop_token requests{};     ///< When they have had their time.
};

template <KeyValueStore Kv, Clock C>
class HttpRoutes : public std::enable_shared_from_this<HttpRoutes<Kv, C>> {
public:
    HttpRoutes(PropertyStore<Kv, C>& store, const RouteOptions& options, Stops stops)
        : api_(store, options.calendar, std::move(stops.compactions)),
          authenticator_(options.user, options.password),
          max_body_bytes_(options.max_body_bytes),
          timeout_(options.request_timeout),
          stop_(std::move(stops.requests)) {}

    void add_to(httplib::Server& server) {
        const auto self = this->shared_from_this();
        const httplib::Server::Handler without_body = [self](const auto& request, auto& response) {
            self->handle(request, response, nullptr);
        };
        const httplib::Server::HandlerWithContentReader with_body = [self](const auto& request, auto& response,
                                                                           const auto& reader) {
            self->handle(request, response, &reader);
        };
        const std::string pattern = R"(/(?:api/v1/(?:properties|entities|ping)|dredge/v1|metrics)(?:/[\s\S]*)?)";
        server.Get(pattern, without_body).Delete(pattern, without_body);
        server.Post(pattern, with_body).Post(pattern, without_body);
    }

    [[nodiscard]] bool is_logged_in(const httplib::Request& request) const { return !refusal_of(request); }

    void handle(const httplib::Request& request, httplib::Response& response, const httplib::ContentReader* reader) {
        const Instant started = Timer::now();
        const Call call(request.target);
        // httplib would answer 416 to a Range that the reply does not fit, even after a write took effect.
        const_cast<httplib::Ranges&>(request.ranges).clear();
        try {
            if (is_allowed(call, request, response)) {
                const std::string body = reader != nullptr ? read_body(request, *reader, max_body_bytes_) : "";
                Reply reply = api_.answer(call, body, [this, started] { require_time_left(started); });
                response.status = 200;
                if (reply.more) {
                    stream(std::move(reply), call.route, started, request, response);
                    return;
                }
                if (!reply.text.empty()) {
                    const bool is_text = call.route == Route::metrics;
                    response.set_content(std::move(reply.text), is_text ? "text/plain; version=0.0.4" : json_type);
                }
            }
        } catch (const Error& error) {
            set_error(response, status_for(error.kind()), error.what());
        } catch (const std::exception& error) {
            set_error(response, 500, error.what());
        }
        count(call.route, response.status, started);
    }

private:
    [[nodiscard]] std::optional<std::string> refusal_of(const httplib::Request& request) const {
        return authenticator_.refusal(request.get_header_value("Authorization"));
    }

    /// If not, `response` says why.
    bool is_allowed(const Call& call, const httplib::Request& request, httplib::Response& response) const {
        if (const auto refusal = refusal_of(request)) {
            response.set_header("WWW-Authenticate", R"(Basic realm="dredge", charset="UTF-8")");
            set_error(response, 401, *refusal);
        } else if (call.route == Route::unknown) {
            set_error(response, 404, "there is no such route");
        } else if (call.method != (request.method == "HEAD" ? "GET" : request.method)) {
            response.set_header("Allow", std::string(call.method));
            set_error(response, 405, "this route takes " + std::string(call.method));
        }
        return response.body.empty();
    }

    void require_time_left(Instant started) const {
        if (stop_.stop_requested()) {
            throw Error(ErrorKind::cancelled, "", "the server is stopping; nothing was changed");
        }
        if (std::chrono::floor<Duration>(Timer::now() - started) >= timeout_) {
            throw Error(ErrorKind::cancelled, "",
                        "the request took more than " + format_duration(timeout_) + "; nothing was changed");
        }
    }

    /// A failure from here on can only close the connection, which leaves both the framing and the JSON unfinished.
    void stream(Reply reply, Route route, Instant started, const httplib::Request& request,
                httplib::Response& response) {
        auto write_all = [reply = std::move(reply)](std::size_t /*offset*/, httplib::DataSink& sink) mutable {
            try {
                return write_pieces(reply, sink);
            } catch (const std::exception&) {
                return false;
            }
        };
        const auto on_end = [this, route, started, is_head = request.method == "HEAD"](bool is_whole) {
            count(route, is_whole || is_head ? 200 : 503, started);
        };
        if (request.version == "HTTP/1.0") {
            response.set_content_provider(json_type, std::move(write_all), on_end);
        } else {
            response.set_chunked_content_provider(json_type, std::move(write_all), on_end);
        }
    }

    static bool write_pieces(Reply& reply, httplib::DataSink& sink) {
        for (bool has_more = true; sink.write(reply.text.data(), reply.text.size());
             has_more = reply.more(reply.text)) {
            if (!has_more) {
                sink.done();
                return true;
            }
            reply.text.clear();
        }
        return false;
    }

    void count(Route route, int status, Instant started) {
        api_.metrics().add(route, status, std::chrono::duration<double>(Timer::now() - started).count());
    }

    Api<Kv, C> api_;
    BasicAuthenticator authenticator_;
    std::size_t max_body_bytes_;
    Duration timeout_;
    std::stop_token stop_;
};

}  // namespace dredge::properties::detail
