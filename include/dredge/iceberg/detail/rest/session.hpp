#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/fs/detail/http_client.hpp>
#include <dredge/iceberg/catalogs/options.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>
#include <dredge/iceberg/rest_options.hpp>

#include <httplib.h>

#include <ctime>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

// HTTP for the REST catalog: authentication, retries, and keeping secrets out of errors.
namespace dredge::iceberg::detail {

constexpr bool is_visible_ascii(std::string_view text) {
    return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < '\x7f'; });
}

struct HttpUrl {
    std::string origin;  ///< Scheme, host and port.
    std::string path;

    /// The message does not quote a bad URL, which may hold a password.
    static HttpUrl parse(std::string_view text) {
        const std::string scheme = lower_case(scheme_of(text));
        std::string_view rest = without_final_slashes(text).substr(scheme.size());
        const bool is_http = (scheme == "http" || scheme == "https") && take_prefix(rest, "://");
        const std::string_view host = take_while(rest, [](char letter) { return letter != '/'; });
        if (!is_http || host.empty() || text.find_first_of("@?#") != std::string_view::npos ||
            !is_visible_ascii(text)) {
            throw Error(ErrorKind::invalid_argument, "",
                        "a catalog's URL is like https://host:8181/path, with no user, password or query");
        }
        return {scheme + "://" + std::string(host), std::string(rest)};
    }

    [[nodiscard]] std::string text() const { return origin + path; }
};

struct Reply {
    int status = 0;    ///< 0 if none came.
    std::string body;  ///< Without a reply, what went wrong.
    bool is_final = false;
    std::chrono::seconds retry_after{};  ///< The pause that the server asks for.

    [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
    /// The request then had no effect, so it is safe to send it again with another token.
    [[nodiscard]] bool is_unauthenticated() const { return status == 401 || status == 419; }
    [[nodiscard]] bool may_be_transient() const {
        return (status == 0 && !is_final) || status == 408 || status == 429 || status >= 500;
    }
};

/// Safe to use from several threads. Redirects are not followed, so a token reaches no other host.
class RestSession {
public:
    static constexpr std::size_t max_reply_bytes = std::size_t{1} << 30U;

    explicit RestSession(RestOptions options)
        : options_(std::move(options)),
          oauth_(options_.oauth_url.empty() ? HttpUrl::parse(HttpUrl::parse(options_.url).text() + "/v1/oauth/tokens")
                                            : HttpUrl::parse(options_.oauth_url)),
          headers_(headers_in(options_.properties)) {
        const std::string secret = options_.credential.substr(options_.credential.find(':') + 1);
        secrets_ = {secret, percent_encode(secret)};
        for (const auto& [name, value] : options_.properties) {
            secrets_.insert(is_secret_setting(name) ? value : "");
        }
        set_token(options_.token);
    }

    /// Retries what may pass, and throws on any reply but a success.
    JsonDocument get(const HttpUrl& url) {
        const Reply reply = with_retries([&] { return authorized(url, nullptr); });
        if (!reply.ok()) {
            fail(reply.status == 404 ? ErrorKind::not_found : ErrorKind::io, url, reply);
        }
        return parse_json_document(reply.body, url.text(), "the catalog's reply");
    }

    /// Tries `table_token` first, if the catalog gave one with the table.
    Reply post_once(const HttpUrl& url, const Json& body, std::string_view table_token) {
        const std::string text = body.dump();
        if (!table_token.empty()) {
            if (Reply reply = send_as(keep_secret(table_token), url, &text); !reply.is_unauthenticated()) {
                return reply;
            }
        }
        return authorized(url, &text);
    }

    [[noreturn]] void fail(ErrorKind kind, const HttpUrl& url, const Reply& reply) {
        std::string message =
            reply.status == 0 ? "no reply: " + reply.body : "the server answered " + std::to_string(reply.status);
        if (const std::string said = scrubbed(server_message(reply)); !said.empty()) {
            message += ": " + in_quotes(said);
        }
        if (reply.status == 401 || reply.status == 403) {
            message += options_.sign ? "; check the AWS credentials, and the signing name and region"
                                     : "; check the catalog's token or credential";
        }
        throw kind == ErrorKind::io && reply.status == 403 ? Error::denied(url.text(), message)
                                                           : Error(kind, url.text(), message);
    }

private:
    /// Only the field meant for people is shown: the rest of a body may echo the request.
    static std::string server_message(const Reply& reply) {
        constexpr std::size_t longest = 1 << 20;
        const Json body = reply.body.size() > longest ? Json() : Json::parse(reply.body, nullptr, false);
        if (!body.is_object()) {
            return "";
        }
        const Json& error = body.contains("error") ? body["error"] : body;
        const Json& message = error.is_object() && error.contains("message") ? error["message"] : error;
        return message.is_string() ? message.get<std::string>() : "";
    }

    std::string scrubbed(std::string text) {
        const std::scoped_lock lock(mutex_);
        for (const std::string& secret : secrets_) {
            for (auto at = text.find(secret); !secret.empty() && at != std::string::npos;
                 at = text.find(secret, at + 3)) {
                text.replace(at, secret.size(), "***");
            }
        }
        return text;
    }

    template <class Send>
    Reply with_retries(Send send) const {
        Reply reply = send();
        for (int attempt = 1; attempt < options_.max_attempts && reply.may_be_transient(); ++attempt) {
            const Duration asked = std::min<Duration>(reply.retry_after, options_.timeout);
            Backoff{.first = Duration{100}}.wait(options_.clock, attempt - 1, asked);
            reply = send();
        }
        return reply;
    }

    Reply send_as(const std::string& bearer, const HttpUrl& url, const std::string* body) {
        RestHeaders headers = headers_;
        if (!bearer.empty()) {
            headers.emplace(options_.sign ? "Original-Authorization" : "Authorization", "Bearer " + bearer);
        }
        if (options_.sign) {
            headers =
                options_.sign({body != nullptr, url.text(), headers, body != nullptr ? *body : std::string_view()});
            if (const auto token = headers.find("x-amz-security-token"); token != headers.end()) {
                keep_secret(token->second);
            }
        }
        return send(url, {headers.begin(), headers.end()}, body, "application/json");
    }

    static RestHeaders headers_in(const StoreProperties& properties) {
        RestHeaders headers{{"accept", "application/json"}, {"x-iceberg-access-delegation", "vended-credentials"}};
        for (const auto& [key, value] : properties) {
            if (std::string_view name = key; take_prefix(name, "header.")) {
                if (name.empty() || !is_visible_ascii(std::string(name) + replaced(value, " ", ""))) {
                    throw Error(ErrorKind::invalid_argument, "", in_quotes(key) + " is no HTTP header of plain text");
                }
                headers[lower_case(name)] = value;
            }
        }
        std::erase_if(headers, [](const auto& header) { return header.second.empty(); });
        return headers;
    }

    Reply authorized(const HttpUrl& url, const std::string* body) {
        const bool can_renew = options_.token.empty() && !options_.credential.empty();
        if (can_renew && token().empty()) {
            renew_token();
        }
        Reply reply = send_as(token(), url, body);
        if (can_renew && reply.is_unauthenticated()) {
            renew_token();
            reply = send_as(token(), url, body);
        }
        return reply;
    }

    void renew_token() {
        const std::string& credential = options_.credential;
        const auto colon = credential.find(':');
        const std::string form =
            "grant_type=client_credentials&scope=" + percent_encode(options_.oauth_scope) +
            (colon == std::string::npos ? "" : "&client_id=" + percent_encode(credential.substr(0, colon))) +
            "&client_secret=" + percent_encode(credential.substr(colon + 1));
        const Reply reply = with_retries([&] { return send(oauth_, {}, &form, "application/x-www-form-urlencoded"); });
        if (!reply.ok()) {
            fail(ErrorKind::io, oauth_, reply);
        }
        const std::string url = oauth_.text();
        const Json granted = parse_json_document(reply.body, url, "the token server's reply");
        set_token(Fields(granted, url).text("access_token"));
    }

    std::string token() {
        const std::scoped_lock lock(mutex_);
        return token_;
    }

    void set_token(std::string_view token) {
        std::string kept = keep_secret(token);
        const std::scoped_lock lock(mutex_);
        token_ = std::move(kept);
    }

    /// The token as it is sent. From now on it is scrubbed from messages.
    std::string keep_secret(std::string_view token) {
        token = trim(token);
        if (!is_visible_ascii(token)) {
            throw Error(ErrorKind::invalid_argument, "", "the catalog's token holds a space or a control character");
        }
        const std::scoped_lock lock(mutex_);
        return *secrets_.emplace(token).first;
    }

    /// Each request has a connection of its own, so a stale one never makes a commit's outcome unknown.
    Reply send(const HttpUrl& url, httplib::Headers headers, const std::string* body, const char* type) const {
        const SigpipeGuard guard;
        httplib::Client client = make_http_client(url.origin, options_.timeout, options_.ca_file);
        client.set_payload_max_length(max_reply_bytes);
        headers.emplace("Expect", "");
        auto result = body == nullptr ? client.Get(url.path, headers) : client.Post(url.path, headers, *body, type);
        if (result) {
            const auto pause = parse_integer<std::uint32_t>(result->get_header_value("Retry-After"));
            return {result->status, std::move(result->body), false, std::chrono::seconds{pause.value_or(0)}};
        }
        const httplib::Error error = result.error();
        const bool is_distrust = error == httplib::Error::SSLServerVerification ||
                                 error == httplib::Error::SSLLoadingCerts ||
                                 error == httplib::Error::SSLServerHostnameVerification;
        return {
            0,
            httplib::to_string(error) + (is_distrust ? "; name the certificates to trust with option `ca_file`" : ""),
            is_distrust};
    }

    RestOptions options_;
    HttpUrl oauth_;
    RestHeaders headers_;
    std::mutex mutex_;
    std::string token_;
    std::set<std::string> secrets_;
};

}  // namespace dredge::iceberg::detail
