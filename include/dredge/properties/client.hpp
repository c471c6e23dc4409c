#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/core/path.hpp>
#include <dredge/fs/detail/http_client.hpp>
#include <dredge/properties/json.hpp>

#include <httplib.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::properties {

struct ClientOptions {
    std::string user{};
    std::string password{};
    std::string ca_file{};  ///< The certificate to trust, in place of the system's.
};

/// Calls Dredge's own routes on a running server. The documents are those of `as_json`.
class Client {
public:
    /// Throws `invalid_argument` without a password, and for one in the URL.
    Client(std::string url, ClientOptions options)
        : url_(std::move(url)), uri_(dredge::detail::split_uri(url_)), options_(std::move(options)) {
        if (options_.password.empty() || uri_.authority.find('@') != std::string::npos) {
            throw Error(ErrorKind::invalid_argument, "",
                        "give the user and the password, and not in the URL; see option `credentials`");
        }
    }

    /// Whether it starts with "http://" or "https://".
    [[nodiscard]] static bool is_url(std::string_view location) {
        const std::string scheme = dredge::detail::split_uri(location).scheme;
        return scheme == "http" || scheme == "https";
    }

    [[nodiscard]] JsonValue markers(const MarkerFilter& filter) const {
        return call("GET", "markers?type=" + httplib::encode_uri_component(filter.type) + "&entity=" +
                               httplib::encode_uri_component(filter.entity) + "&limit=" + std::to_string(filter.limit));
    }

    [[nodiscard]] JsonValue compact() const { return call("POST", "compact"); }

private:
    [[nodiscard]] JsonValue call(std::string_view method, const std::string& route) const {
        httplib::Client client(uri_.scheme + "://" + uri_.authority);
        client.set_basic_auth(options_.user, options_.password);
        client.set_connection_timeout(std::chrono::seconds{10});
        client.set_read_timeout(std::chrono::hours{24});
        dredge::detail::trust(client, options_.ca_file);
        const std::string path = (uri_.path == "/" ? "" : uri_.path) + "/dredge/v1/" + route;
        const httplib::Result reply = method == "GET" ? client.Get(path) : client.Post(path);
        if (!reply) {
            throw Error(ErrorKind::io, url_, "cannot reach the server: " + httplib::to_string(reply.error()));
        }
        if (reply->status == 401) {
            throw Error(ErrorKind::io, url_, "the server refused the user name or password");
        }
        JsonValue document = JsonValue::parse(reply->body, nullptr, false);
        if (reply->status != 200 || !document.is_object()) {
            const std::string cause = document.is_object() ? document.value("error", "") : "it is not a Dredge server";
            throw Error(reply->status == 400 ? ErrorKind::invalid_argument : ErrorKind::io, url_,
                        "status " + std::to_string(reply->status) + ": " + cause);
        }
        return document;
    }

    std::string url_;
    dredge::detail::Uri uri_;
    ClientOptions options_;
};

/// 128 bits of the system's entropy, for a server that was given no password.
[[nodiscard]] inline std::string random_password() { return dredge::detail::random_hex(32); }

}  // namespace dredge::properties
