#pragma once

#include <dredge/fs/detail/s3/settings.hpp>
#include <dredge/fs/posix.hpp>

#include <aws/core/AmazonSerializableWebServiceRequest.h>
#include <aws/core/auth/AWSAuthSigner.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/auth/SSOCredentialsProvider.h>
#include <aws/core/client/AWSErrorMarshaller.h>
#include <aws/core/client/AWSXmlClient.h>
#include <aws/core/utils/StringUtils.h>
#include <aws/core/utils/xml/XmlSerializer.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

// Assuming roles. The SDK's core does not for a profile, and for a web identity it ignores the endpoint and the
// certificates that are set.
namespace dredge::detail {

using AwsCredentials = std::shared_ptr<Aws::Auth::AWSCredentialsProvider>;

struct AwsRole {
    std::string arn;
    std::string session_name{};
    std::string external_id{};
    std::string seconds{};
    std::string token_file{};  ///< Of a web identity. Without one, `source` signs the request.
    AwsCredentials source{};
};

/// The credentials of a role, fetched again before they expire.
class RoleCredentials : public Aws::Auth::AWSCredentialsProvider {
public:
    RoleCredentials(AwsRole role, const Aws::Client::ClientConfiguration& config)
        : role_(std::move(role)), endpoint_(aws_url("sts", config.region)), sts_(config, role_.source) {}

    static void refresh_if_role(const AwsCredentials& credentials) {
        if (auto* const role = dynamic_cast<RoleCredentials*>(credentials.get())) {
            role->refresh();
        }
    }

    /// Throws if the role cannot be assumed. The SDK would send an unsigned request.
    void refresh() {
        const std::scoped_lock lock(mutex_);
        if (credentials_.IsEmpty() ||
            Time{Duration{credentials_.GetExpiration().Millis()}} < SystemClock::now() + std::chrono::minutes{5}) {
            refresh_if_role(role_.source);
            credentials_ = assume();
        }
    }

    Aws::Auth::AWSCredentials GetAWSCredentials() override {
        const std::scoped_lock lock(mutex_);
        return credentials_;
    }

private:
    struct Form : Aws::AmazonSerializableWebServiceRequest {
        std::string fields = "Version=2011-06-15";

        void add(const char* name, const std::string& value) {
            fields +=
                value.empty() ? "" : "&" + std::string(name) + "=" + Aws::Utils::StringUtils::URLEncode(value.c_str());
        }
        [[nodiscard]] Aws::String SerializePayload() const override { return fields; }
        [[nodiscard]] const char* GetServiceRequestName() const override { return "AssumeRole"; }
        [[nodiscard]] Aws::Http::HeaderValueCollection GetHeaders() const override {
            return {{Aws::Http::CONTENT_TYPE_HEADER, "application/x-www-form-urlencoded"}};
        }
    };

    struct Sts : Aws::Client::AWSXMLClient {
        Sts(const Aws::Client::ClientConfiguration& config, const AwsCredentials& source)
            : AWSXMLClient(config,
                           std::make_shared<Aws::Client::AWSAuthV4Signer>(
                               source ? source : std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>(), "sts",
                               config.region),
                           std::make_shared<Aws::Client::XmlErrorMarshaller>()) {}

        [[nodiscard]] Aws::Client::XmlOutcome post(const std::string& endpoint, const Form& form) const {
            return MakeRequest(Aws::Http::URI(endpoint), form);
        }
    };

    [[nodiscard]] Aws::Auth::AWSCredentials assume() const {
        const std::string action = role_.token_file.empty() ? "AssumeRole" : "AssumeRoleWithWebIdentity";
        Form form;
        form.add("Action", action);
        form.add("RoleArn", role_.arn);
        form.add("RoleSessionName", role_.session_name.empty() ? "dredge" : role_.session_name);
        form.add("ExternalId", role_.external_id);
        form.add("DurationSeconds", role_.seconds);
        form.add("WebIdentityToken", role_.token_file.empty() ? "" : std::string(trim(read_token())));
        const auto outcome = sts_.post(endpoint_, form);
        if (!outcome.IsSuccess()) {
            fail(outcome.GetError().GetExceptionName() + ": " + outcome.GetError().GetMessage());
        }
        const std::string result = action + "Result";
        const auto field = [&](const char* name) {
            Aws::Utils::Xml::XmlNode node = outcome.GetResult().GetPayload().GetRootElement();
            for (const char* step : {result.c_str(), "Credentials", name}) {
                node = node.IsNull() ? node : node.FirstChild(step);
            }
            if (node.IsNull()) {
                fail("the reply has no credentials");
            }
            return Aws::Utils::Xml::DecodeEscapedXmlText(node.GetText());
        };
        return {field("AccessKeyId"), field("SecretAccessKey"), field("SessionToken"),
                Aws::Utils::DateTime(field("Expiration"), Aws::Utils::DateFormat::ISO_8601)};
    }

    /// A missing token must not pass for a missing file of the table.
    [[nodiscard]] std::string read_token() const {
        try {
            return read_file(PosixFs{}, role_.token_file);
        } catch (const Error& error) {
            fail(error.what());
        }
    }

    [[noreturn]] void fail(const std::string& cause) const {
        throw Error(ErrorKind::io, "", "cannot assume the role " + in_quotes(role_.arn) + ": " + cause);
    }

    AwsRole role_;
    std::string endpoint_;
    Sts sts_;
    std::mutex mutex_;
    Aws::Auth::AWSCredentials credentials_;
};

inline bool has_sign_on(const std::string& profile) {
    const Aws::Config::Profile settings = Aws::Config::GetCachedConfigProfile(profile);
    return settings.IsSsoSessionSet() || !settings.GetSsoStartUrl().empty();
}

/// The keys, the process or the single sign-on of one profile.
struct ProfileCredentials : Aws::Auth::AWSCredentialsProviderChain {
    ProfileCredentials(const std::string& profile, const Aws::Client::ClientConfiguration& config) {
        // The SDK's provider of a named profile reads only one of the two files.
        AddProvider(std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
            profile_value(profile, "aws_access_key_id"), profile_value(profile, "aws_secret_access_key"),
            profile_value(profile, "aws_session_token")));
        AddProvider(std::make_shared<Aws::Auth::ProcessCredentialsProvider>(profile));
        AddProvider(std::make_shared<Aws::Auth::SSOCredentialsProvider>(
            profile, std::make_shared<Aws::Client::ClientConfiguration>(config)));
    }
};

/// Null if the profile names no role. `depth` counts the profiles that led to it.
// NOLINTNEXTLINE(misc-no-recursion)
inline AwsCredentials role_of_profile(const std::string& profile, const Aws::Client::ClientConfiguration& config,
                                      int depth = 0) {
    const auto value = [&](const char* key) { return profile_value(profile, key); };
    AwsRole role{.arn = value("role_arn"),
                 .session_name = value("role_session_name"),
                 .external_id = value("external_id"),
                 .seconds = value("duration_seconds"),
                 .token_file = value("web_identity_token_file")};
    if (role.arn.empty()) {
        return nullptr;
    }
    if (depth > 8 || !value("mfa_serial").empty()) {
        throw Error(ErrorKind::invalid_argument, "",
                    "the AWS profile " + in_quotes(profile) +
                        (depth > 8 ? " is its own source_profile, by way of others"
                                   : " needs an MFA code; export the credentials of a session instead"));
    }
    if (const std::string source = value("source_profile"); !source.empty()) {
        role.source = source == profile ? nullptr : role_of_profile(source, config, depth + 1);
        role.source = role.source ? role.source : std::make_shared<ProfileCredentials>(source, config);
    } else if (role.token_file.empty()) {
        role.source = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(config.credentialProviderConfig);
    }
    return std::make_shared<RoleCredentials>(std::move(role), config);
}

/// In the order of the AWS command line: given keys, keys in the environment, the profile's role, a web identity,
/// the profile's keys, and the machine.
inline AwsCredentials aws_credentials(const S3Options& options, const Aws::Client::ClientConfiguration& config) {
    if (!options.access_key_id.empty()) {
        return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(
            options.access_key_id, options.secret_access_key, options.session_token);
    }
    if (!first_variable({"AWS_ACCESS_KEY_ID"}).empty()) {
        return std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>();
    }
    if (AwsCredentials role = role_of_profile(Aws::Auth::GetConfigProfileName(), config)) {
        return role;
    }
    AwsRole web{.arn = first_variable({"AWS_ROLE_ARN"}),
                .session_name = first_variable({"AWS_ROLE_SESSION_NAME"}),
                .token_file = first_variable({"AWS_WEB_IDENTITY_TOKEN_FILE"})};
    if (!web.arn.empty() && !web.token_file.empty()) {
        return std::make_shared<RoleCredentials>(std::move(web), config);
    }
    // The default chain would sign on without the certificates that are set.
    if (const std::string profile = Aws::Auth::GetConfigProfileName(); has_sign_on(profile)) {
        return std::make_shared<ProfileCredentials>(profile, config);
    }
    return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(config.credentialProviderConfig);
}

}  // namespace dredge::detail
