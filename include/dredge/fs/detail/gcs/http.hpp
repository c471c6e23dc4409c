#pragma once

#include <dredge/fs/detail/http_client.hpp>
#include <dredge/fs/detail/object/requests.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

struct HttpRequest {
    std::string method = "GET";
    std::string url;
    httplib::Headers headers{};
    std::string body{};
};

struct HttpReply {
    int status = 0;  ///< 0 if none came, and then `body` says why.
    httplib::Headers headers{};
    std::string body{};

    [[nodiscard]] bool is_success() const { return status >= 200 && status < 300; }

    [[nodiscard]] std::string header(const std::string& name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? "" : found->second;
    }

    /// An empty object if the body is no JSON object.
    [[nodiscard]] nlohmann::json json() const {
        auto document = nlohmann::json::parse(body, nullptr, false);
        return document.is_object() ? document : nlohmann::json::object();
    }
};

/// Empty if the member is absent, or is not text.
inline std::string text_in(const nlohmann::json& object, std::string_view name) {
    const auto found = object.find(name);
    return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

/// An empty object if the member is absent.
inline const nlohmann::json& member_in(const nlohmann::json& object, std::string_view name) {
    static const nlohmann::json none = nlohmann::json::object();
    const auto found = object.find(name);
    return found == object.end() ? none : *found;
}

using Parameters = std::vector<std::pair<std::string, std::string>>;

/// As a query or a form. Empty values are left out.
inline std::string url_encoded(const Parameters& parameters) {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : parameters) {
        if (!value.empty()) {
            pairs.push_back(name + "=" + httplib::encode_uri_component(value));
        }
    }
    return joined(pairs, "&");
}

/// Where the path of a URL starts.
inline std::size_t path_start(std::string_view url) {
    return std::min(url.find_first_of("/?", std::min(url.find("://"), url.size()) + 3), url.size());
}

/// Sends requests over connections that it keeps open. Any thread may use it. It follows no redirect.
class HttpPool {
public:
    explicit HttpPool(Retries retries) : retries_(std::move(retries)) {}

    [[nodiscard]] const Retries& retries() const { return retries_; }

    /// Again while the failure may pass. Throws `cancelled` before the first try.
    HttpReply send(const HttpRequest& request) {
        require_not_stopped();
        for (std::int64_t retry = 0;; ++retry) {
            HttpReply reply = send_once(request);
            const bool may_pass = reply.status == 0 || is_passing_failure(reply.status);
            if (!may_pass || !retries_.wait(retry, is_throttling(reply.status))) {
                return reply;
            }
        }
    }

private:
    HttpReply send_once(const HttpRequest& request) {
        const std::string origin = request.url.substr(0, path_start(request.url));
        const SigpipeGuard guard;
        httplib::Client client = take(origin);
        client.set_decompress(request.headers.count("Accept-Encoding") == 0);
        httplib::Request sent;
        sent.method = request.method;
        sent.path = join_path("/", request.url.substr(std::min(origin.size() + 1, request.url.size())));
        sent.headers = request.headers;
        sent.headers.emplace("Expect", "");
        sent.body = request.body;
        httplib::Result result = client.send(sent);
        if (!result) {
            return {.body = httplib::to_string(result.error()) + " at " + origin};
        }
        const std::scoped_lock lock(mutex_);
        idle_.emplace(origin, std::move(client));
        return {result->status, std::move(result->headers), std::move(result->body)};
    }

    httplib::Client take(const std::string& origin) {
        std::unique_lock lock(mutex_);
        if (const auto found = idle_.find(origin); found != idle_.end()) {
            return std::move(idle_.extract(found).mapped());
        }
        lock.unlock();
        httplib::Client client = make_http_client(origin, std::chrono::minutes{2}, "");
        client.set_keep_alive(true);
        client.set_tcp_nodelay(true);
        client.set_payload_max_length(std::numeric_limits<std::size_t>::max());
        return client;
    }

    Retries retries_;
    std::mutex mutex_;
    std::multimap<std::string, httplib::Client> idle_;
};

}  // namespace dredge::detail
