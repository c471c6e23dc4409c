#pragma once

#include <dredge/fs/aws_options.hpp>
#include <dredge/fs/detail/s3/roles.hpp>

#include <aws/core/http/HttpClient.h>
#include <aws/core/http/HttpClientFactory.h>
#include <aws/core/http/HttpResponse.h>

#include <iterator>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Signs and sends requests to another AWS service than S3, under the same standard settings. Any thread may use it.
class AwsService {
public:
    using Headers = std::map<std::string, std::string>;

    struct Reply {
        int status = 0;    ///< 0 if none came whole.
        std::string body;  ///< Without a reply, what went wrong.
    };

    /// `name` is the service's in a signature.
    AwsService(const std::string& name, const AwsOptions& options)
        : options_{.endpoint = options.endpoint,
                   .region = options.region,
                   .access_key_id = options.access_key_id,
                   .secret_access_key = options.secret_access_key,
                   .session_token = options.session_token,
                   .max_attempts = options.max_attempts,
                   .clock = options.clock,
                   .ca_bundle = options.ca_bundle},
          config_(with_timeout(s3_configuration(options_, name.c_str()), options.timeout)),
          endpoint_(options.endpoint.empty() ? aws_url(name, config_.region) : options.endpoint),
          credentials_(aws_credentials(options_, config_)),
          signer_(credentials_, name.c_str(), config_.region, Signer::PayloadSigningPolicy::Always, false),
          http_(Aws::Http::CreateHttpClient(config_)) {}

    [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
    [[nodiscard]] Retries retries() const { return s3_retries(options_); }

    /// `headers`, and those that sign the request. `url` is as it is sent.
    [[nodiscard]] Headers sign(bool is_post, const std::string& url, const Headers& headers,
                               std::string_view body) const {
        const Aws::Http::HeaderValueCollection all = signed_request(is_post, url, headers, body)->GetHeaders();
        return {all.begin(), all.end()};
    }

    /// One try. The HTTP library sends a request again if a connection that it reused is closed without a reply, so one
    /// that must go out `once` gets a connection of its own.
    [[nodiscard]] Reply post(const Headers& headers, std::string_view body, bool once) const {
        const auto request = signed_request(true, endpoint_, headers, body);
        const auto response = (once ? Aws::Http::CreateHttpClient(config_) : http_)->MakeRequest(request);
        if (response->HasClientError()) {
            return {0, response->GetClientErrorMessage()};
        }
        return {static_cast<int>(response->GetResponseCode()),
                {std::istreambuf_iterator<char>(response->GetResponseBody()), {}}};
    }

    /// A service that rejects a signature quotes what was signed.
    [[nodiscard]] std::string scrubbed(const std::string& message) const {
        const std::string token = credentials_->GetAWSCredentials().GetSessionToken();
        return token.empty() ? message : replaced(message, token, "***");
    }

private:
    using Signer = Aws::Client::AWSAuthV4Signer;

    static Aws::S3::S3ClientConfiguration with_timeout(Aws::S3::S3ClientConfiguration config, Duration timeout) {
        config.requestTimeoutMs = config.httpRequestTimeoutMs = timeout.count();
        config.followRedirects = Aws::Client::FollowRedirectsPolicy::NEVER;
        config.disableExpectHeader = true;
        return config;
    }

    [[nodiscard]] std::shared_ptr<Aws::Http::HttpRequest> signed_request(bool is_post, const std::string& url,
                                                                         const Headers& headers,
                                                                         std::string_view body) const {
        RoleCredentials::refresh_if_role(credentials_);
        using enum Aws::Http::HttpMethod;
        auto request = Aws::Http::CreateHttpRequest(Aws::Http::URI(url), is_post ? HTTP_POST : HTTP_GET,
                                                    Aws::Utils::Stream::DefaultResponseStreamFactoryMethod);
        for (const auto& [name, value] : headers) {
            request->SetHeaderValue(name, value);
        }
        if (is_post) {
            request->AddContentBody(std::make_shared<std::stringstream>(std::string(body)));
            request->SetContentLength(std::to_string(body.size()));
        }
        if (!signer_.SignRequest(*request) || !request->HasHeader(Aws::Http::AUTHORIZATION_HEADER)) {
            throw Error::denied(url.substr(0, url.find('?')), "the standard AWS settings give no credentials");
        }
        return request;
    }

    S3Options options_;
    Aws::S3::S3ClientConfiguration config_;
    std::string endpoint_;
    AwsCredentials credentials_;
    Signer signer_;
    std::shared_ptr<Aws::Http::HttpClient> http_;
};

}  // namespace dredge::detail
