#pragma once

#include <dredge/fs/detail/certificates.hpp>
#include <dredge/fs/detail/object/requests.hpp>
#include <dredge/fs/detail/s3/errors.hpp>
#include <dredge/fs/s3_options.hpp>

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProvider.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/config/EndpointResolver.h>
#include <aws/s3/S3ClientConfiguration.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

// The standard AWS settings, some of which the C++ SDK does not read by itself.
namespace dredge::detail {

/// The SDK counts its users. It is never shut down, because a client may outlive main().
inline void start_aws_sdk() {
    [[maybe_unused]] static const bool started = [] {
        Aws::SDKOptions sdk;
        // A host that has dealt with the signal, as Python has, keeps its way.
        struct sigaction current{};
        ::sigaction(SIGPIPE, nullptr, &current);
        sdk.httpOptions.installSigPipeHandler = current.sa_handler == SIG_DFL;
        sdk.httpOptions.compliantRfc3986Encoding = true;
        sdk.httpOptions.preservePathSeparators = true;
        Aws::InitAPI(sdk);
        return true;
    }();
}

/// From either of the shared files; empty if neither has it.
inline std::string profile_value(const std::string& profile, const std::string& key) {
    const std::string value = Aws::Config::GetCachedCredentialsProfile(profile).GetValue(key);
    return value.empty() ? Aws::Config::GetCachedConfigValue(profile, key) : value;
}

/// From the environment, or else from the profile in use.
inline std::string aws_setting(const char* variable, const std::string& key) {
    const std::string value = first_variable({variable});
    return value.empty() ? profile_value(Aws::Auth::GetConfigProfileName(), key) : value;
}

/// The endpoint that the settings give for a service, such as "s3"; empty for Amazon's own.
inline std::string aws_endpoint(const char* service) {
    return Aws::Config::EndpointResolver::EndpointSource(service, Aws::Auth::GetConfigProfileName());
}

/// Where a service is, by the settings or else in that region.
inline std::string aws_url(const std::string& service, const std::string& region) {
    const std::string given = aws_endpoint(service.c_str());
    const std::string domain = region.starts_with("cn-") ? ".amazonaws.com.cn" : ".amazonaws.com";
    return given.empty() ? "https://" + service + "." + region + domain : given;
}

/// It becomes part of a host's name, so nothing else will do.
constexpr bool is_region(std::string_view name) {
    const auto is_plain = [](char letter) { return is_letter(letter) || is_digit(letter) || letter == '-'; };
    return !name.empty() && std::ranges::all_of(name, is_plain);
}

inline Retries s3_retries(const S3Options& options) {
    const std::string setting = options.max_attempts > 0 ? "" : aws_setting("AWS_MAX_ATTEMPTS", "max_attempts");
    const int attempts = setting.empty() ? options.max_attempts : parse_integer<int>(trim(setting)).value_or(0);
    if (!setting.empty() && attempts < 1) {
        throw Error(ErrorKind::invalid_argument, "",
                    "AWS_MAX_ATTEMPTS is " + in_quotes(setting) + "; give a whole number from 1 up");
    }
    return {.max_attempts = attempts, .clock = options.clock};
}

/// Also retries a write that raced, and goes by the status where the SDK does not know the error's name.
/// It pauses by itself, so that a stop can cut that short.
class AwsRetryStrategy : public Aws::Client::DefaultRetryStrategy {
public:
    using AwsError = Aws::Client::AWSError<Aws::Client::CoreErrors>;

    explicit AwsRetryStrategy(Retries retries) : retries_(std::move(retries)) {}

    [[nodiscard]] bool ShouldRetry(const AwsError& error, long retries) const override {
        const bool may_pass = error.ShouldRetry() || is_write_race(error) ||
                              Aws::Http::IsRetryableHttpResponseCode(error.GetResponseCode());
        return may_pass && retries_.wait(retries, is_throttling(static_cast<int>(error.GetResponseCode())));
    }

    [[nodiscard]] long CalculateDelayBeforeNextRetry(const AwsError& /*error*/, long /*retries*/) const override {
        return 0;
    }

private:
    Retries retries_;
};

inline bool uses_path_style(const S3Options& options, bool has_endpoint) {
    const std::string style = lower_case(aws_setting("AWS_S3_ADDRESSING_STYLE", "addressing_style"));
    return options.path_style.value_or(style == "path" || (has_endpoint && style != "virtual"));
}

inline Aws::S3::S3ClientConfiguration s3_configuration(const S3Options& options, const char* service = "s3") {
    start_aws_sdk();
    const std::string endpoint = options.endpoint.empty() ? aws_endpoint(service) : options.endpoint;
    // The machine need not be asked for a region that is given or does not matter. Its role still counts.
    Aws::S3::S3ClientConfiguration config(
        Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = !endpoint.empty() || !options.region.empty()});
    config.disableIMDS = false;
    config.credentialProviderConfig.imdsConfig.disableImds = false;
    config.endpointOverride = endpoint;
    config.useVirtualAddressing = !uses_path_style(options, !endpoint.empty());
    if (!options.region.empty()) {
        config.region = config.credentialProviderConfig.region = options.region;
    }
    config.caFile = options.ca_bundle.empty() ? aws_setting("AWS_CA_BUNDLE", "ca_bundle") : options.ca_bundle;
    if (std::error_code ignored; !config.caFile.empty() && !std::filesystem::is_regular_file(config.caFile, ignored)) {
        throw Error(ErrorKind::not_found, config.caFile, "AWS_CA_BUNDLE names this file, and there is none");
    }
    config.caFile = config.caFile.empty() ? system_certificates() : config.caFile;
    config.retryStrategy = std::make_shared<AwsRetryStrategy>(s3_retries(options));
    config.allowSystemProxy = true;
    config.connectTimeoutMs = 10'000;
    config.requestTimeoutMs = 120'000;  // Of silence. A batch delete or a copy can think for that long.
    config.maxConnections = 128;
    // Compatible stores often reject the newer checksums. Uploads carry Content-MD5 instead.
    config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
    return config;
}

}  // namespace dredge::detail
