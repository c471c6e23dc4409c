#pragma once

#include <dredge/fs/detail/gcs/http.hpp>
#include <dredge/fs/detail/gcs/signing.hpp>
#include <dredge/fs/gcs_options.hpp>
#include <dredge/fs/posix.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

// Google's Application Default Credentials.
namespace dredge::detail {

struct AccessToken {
    std::string text{};
    Time expires = Time::max();
};

/// Turns a file of credentials into an access token, by the flow of its type.
class TokenExchange {
public:
    /// `source` names the credentials in messages.
    TokenExchange(HttpPool& http, std::string source) : http_(&http), source_(std::move(source)) {}

    // NOLINTNEXTLINE(misc-no-recursion): an impersonation holds the credentials that it starts from.
    [[nodiscard]] AccessToken for_file(const nlohmann::json& file) const {
        const std::string type = text_in(file, "type");
        if (type == "service_account") {
            return post_form(token_url(file), {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                                               {"assertion", assertion(file)}});
        }
        if (type == "authorized_user") {
            return post_form(token_url(file), {{"grant_type", "refresh_token"},
                                               {"client_id", text_in(file, "client_id")},
                                               {"client_secret", text_in(file, "client_secret")},
                                               {"refresh_token", text_in(file, "refresh_token")}});
        }
        if (type == "external_account_authorized_user") {
            const std::string client = text_in(file, "client_id") + ":" + text_in(file, "client_secret");
            return post_form(text_in(file, "token_url"),
                             {{"grant_type", "refresh_token"}, {"refresh_token", text_in(file, "refresh_token")}},
                             {{"Authorization", "Basic " + base64(client)}});
        }
        if (type == "external_account") {
            return impersonate(file, exchange(file));
        }
        if (type == "impersonated_service_account") {
            return impersonate(file, for_file(member_in(file, "source_credentials")));
        }
        fail("Dredge does not know credentials of the type " + in_quotes(type));
    }

    [[nodiscard]] AccessToken for_machine() const {
        const std::string host = first_variable({"GCE_METADATA_HOST"});
        return token_in(send({.url = "http://" + (host.empty() ? "metadata.google.internal" : host) +
                                     "/computeMetadata/v1/instance/service-accounts/default/token",
                              .headers = {{"Metadata-Flavor", "Google"}}}));
    }

    /// A missing file of credentials must not pass for a missing file of the table.
    [[nodiscard]] std::string read(const std::string& path) const {
        try {
            return read_file(PosixFs{}, path);
        } catch (const Error& error) {
            fail(error.what());
        }
    }

    [[noreturn]] void fail(const std::string& cause) const {
        throw Error(ErrorKind::io, "", "cannot sign in to Google Cloud with " + source_ + ": " + cause);
    }

private:
    static constexpr const char* scope = "https://www.googleapis.com/auth/cloud-platform";
    static constexpr std::chrono::seconds lifetime{3600};

    static std::string token_url(const nlohmann::json& file) {
        const std::string given = text_in(file, "token_uri");
        return given.empty() ? "https://oauth2.googleapis.com/token" : given;
    }

    [[nodiscard]] std::string assertion(const nlohmann::json& file) const {
        const auto now = std::chrono::floor<std::chrono::seconds>(SystemClock::now().time_since_epoch());
        const nlohmann::json header{{"alg", "RS256"}, {"typ", "JWT"}, {"kid", text_in(file, "private_key_id")}};
        const nlohmann::json claims{{"iss", text_in(file, "client_email")},
                                    {"scope", scope},
                                    {"aud", token_url(file)},
                                    {"iat", now.count()},
                                    {"exp", (now + lifetime).count()}};
        const std::string text = base64_url(header.dump()) + "." + base64_url(claims.dump());
        const auto signature = rsa_signature(text, text_in(file, "private_key"));
        if (!signature) {
            fail("its private_key is not a key");
        }
        return text + "." + base64_url(*signature);
    }

    /// Workload identity federation.
    [[nodiscard]] AccessToken exchange(const nlohmann::json& file) const {
        const std::string project = text_in(file, "workforce_pool_user_project");
        return post_form(text_in(file, "token_url"),
                         {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                          {"audience", text_in(file, "audience")},
                          {"scope", scope},
                          {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                          {"subject_token_type", text_in(file, "subject_token_type")},
                          {"subject_token", subject_token(member_in(file, "credential_source"))},
                          {"options", project.empty() ? "" : nlohmann::json{{"userProject", project}}.dump()}});
    }

    [[nodiscard]] std::string subject_token(const nlohmann::json& source) const {
        HttpReply content;
        if (source.contains("file")) {
            content.body = read(text_in(source, "file"));
        } else if (source.contains("url") && !source.contains("environment_id")) {
            HttpRequest request{.url = text_in(source, "url")};
            const nlohmann::json& headers = member_in(source, "headers");
            for (const auto& header : headers.items()) {
                request.headers.emplace(header.key(), text_in(headers, header.key()));
            }
            content = send(request);
        } else {
            fail("Dredge takes an external account's token only from a file or a URL");
        }
        const nlohmann::json& format = member_in(source, "format");
        return text_in(format, "type") == "json" ? text_in(content.json(), text_in(format, "subject_token_field_name"))
                                                 : std::string(trim(content.body));
    }

    /// Gives `own` back if the file names no service account.
    [[nodiscard]] AccessToken impersonate(const nlohmann::json& file, const AccessToken& own) const {
        const std::string url = text_in(file, "service_account_impersonation_url");
        if (url.empty()) {
            return own;
        }
        const nlohmann::json wanted{{"scope", {scope}},
                                    {"lifetime", std::to_string(lifetime.count()) + "s"},
                                    {"delegates", file.value("delegates", nlohmann::json::array())}};
        return token_in(send({"POST",
                              url,
                              {{"Authorization", "Bearer " + own.text}, {"Content-Type", "application/json"}},
                              wanted.dump()}),
                        "accessToken");
    }

    [[nodiscard]] AccessToken post_form(const std::string& url, const Parameters& form,
                                        httplib::Headers headers = {}) const {
        headers.emplace("Content-Type", "application/x-www-form-urlencoded");
        return token_in(send({"POST", url, std::move(headers), url_encoded(form)}));
    }

    [[nodiscard]] HttpReply send(const HttpRequest& request) const {
        HttpReply reply = http_->send(request);
        if (!reply.is_success()) {
            const nlohmann::json body = reply.json();
            const std::string cause = text_in(body, "error") + " " + text_in(body, "error_description") +
                                      text_in(member_in(body, "error"), "message");
            fail(reply.status == 0 ? reply.body
                                   : std::string(trim(cause)) + " (HTTP " + std::to_string(reply.status) + ")");
        }
        return reply;
    }

    [[nodiscard]] AccessToken token_in(const HttpReply& reply, std::string_view name = "access_token") const {
        const nlohmann::json body = reply.json();
        if (text_in(body, name).empty()) {
            fail("the reply has no token");
        }
        const nlohmann::json& seconds = member_in(body, "expires_in");
        if (!seconds.is_number()) {
            return {text_in(body, name), SystemClock::now() + lifetime};
        }
        const auto whole_seconds = static_cast<std::int32_t>(std::clamp<double>(seconds.get<double>(), 0, INT32_MAX));
        return {text_in(body, name), SystemClock::now() + std::chrono::seconds{whole_seconds}};
    }

    HttpPool* http_;
    std::string source_;
};

/// The headers that sign a request in. Any thread may use it.
class GcsCredentials {
public:
    GcsCredentials(const GcsOptions& options, bool is_emulator)
        : file_(options.credentials_file.empty() ? first_variable({"GOOGLE_APPLICATION_CREDENTIALS"})
                                                 : options.credentials_file),
          text_(options.credentials),
          is_fixed_(options.is_anonymous || !options.access_token.empty() ||
                    (is_emulator && file_.empty() && text_.empty())),
          project_(options.user_project),
          token_{.text = options.access_token, .expires = is_fixed_ ? Time::max() : Time{}} {}

    httplib::Headers headers(HttpPool& http) {
        const std::scoped_lock lock(mutex_);
        if (token_.expires < SystemClock::now() + std::chrono::minutes{3}) {
            sign_in(http);
        }
        httplib::Headers headers;
        if (!token_.text.empty()) {
            headers.emplace("Authorization", "Bearer " + token_.text);
        }
        if (!project_.empty()) {
            headers.emplace("X-Goog-User-Project", project_);
        }
        return headers;
    }

    /// After the store has turned the token down. False if there is no other to be had.
    bool renew() {
        const std::scoped_lock lock(mutex_);
        token_.expires = is_fixed_ ? token_.expires : Time{};
        return !is_fixed_;
    }

private:
    static std::string gcloud_file() {
        const std::string folder = first_variable({"CLOUDSDK_CONFIG"});
        const std::string path = join_path(folder.empty() ? first_variable({"HOME"}) + "/.config/gcloud" : folder,
                                           "application_default_credentials.json");
        std::error_code ignored;
        return std::filesystem::exists(path, ignored) ? path : "";
    }

    void sign_in(HttpPool& http) {
        const std::string path = file_.empty() ? gcloud_file() : file_;
        if (path.empty() && text_.empty()) {
            token_ = TokenExchange(http, "this machine's account, as GOOGLE_APPLICATION_CREDENTIALS is not set")
                         .for_machine();
            return;
        }
        const TokenExchange exchange(http, text_.empty() ? in_quotes(path) : "the given credentials");
        const auto file = nlohmann::json::parse(text_.empty() ? exchange.read(path) : text_, nullptr, false);
        if (!file.is_object()) {
            exchange.fail("it is not a JSON file of credentials");
        }
        token_ = exchange.for_file(file);
        project_ = project_.empty() ? text_in(file, "quota_project_id") : project_;
    }

    std::string file_;
    std::string text_;
    bool is_fixed_;
    std::mutex mutex_;
    std::string project_;
    AccessToken token_;
};

}  // namespace dredge::detail
