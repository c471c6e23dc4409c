#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>
#include <dredge/fs/s3_options.hpp>

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentials.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/s3/S3Client.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::detail {

struct S3Path {
    std::string bucket;
    std::string key;

    explicit S3Path(std::string_view path) {
        std::string_view rest = path;
        if (!take_prefix(rest, "s3://") || rest.empty() || rest.starts_with('/')) {
            throw Error(ErrorKind::invalid_argument, path, "an S3 path looks like s3://bucket/key");
        }
        bucket = take_while(rest, [](char letter) { return letter != '/'; });
        take_prefix(rest, "/");
        key = rest;
    }

    template <class Request>
    [[nodiscard]] Request request() const {
        Request result;
        result.SetBucket(bucket);
        result.SetKey(key);
        return result;
    }
};

using S3Status = Aws::Http::HttpResponseCode;

/// A missing bucket, and a proxy with nothing behind it, answer 404 too.
inline bool is_missing_key(const Aws::S3::S3Error& error) {
    return error.GetResponseCode() == S3Status::NOT_FOUND && error.GetExceptionName() == "NoSuchKey";
}

/// Old MinIO releases answer a failed If-None-Match with 304.
inline bool is_name_taken(const Aws::S3::S3Error& error) {
    return error.GetResponseCode() == S3Status::PRECONDITION_FAILED ||
           error.GetResponseCode() == S3Status::NOT_MODIFIED;
}

/// The 409 with which S3 answers two conditional writes that race.
template <class Kind>
bool is_write_race(const Aws::Client::AWSError<Kind>& error) {
    return error.GetExceptionName() == "ConditionalRequestConflict";
}

inline std::string describe_s3_error(const Aws::S3::S3Error& error) {
    const int status = static_cast<int>(error.GetResponseCode());
    const std::string name = error.GetExceptionName().empty() ? "" : error.GetExceptionName() + ": ";
    return name + error.GetMessage() + (status > 0 ? " (HTTP " + std::to_string(status) + ")" : "");
}

[[noreturn]] inline void throw_s3_error(std::string_view action, std::string_view path, const Aws::S3::S3Error& error) {
    const std::string message = "cannot " + std::string(action) + ": " + describe_s3_error(error);
    if (error.GetResponseCode() == Aws::Http::HttpResponseCode::FORBIDDEN) {
        throw Error::denied(path, message);
    }
    throw Error(is_missing_key(error) ? ErrorKind::not_found : ErrorKind::io, path, message);
}

template <class Outcome>
auto result_of(Outcome&& outcome, std::string_view action, std::string_view path) {
    if (!outcome.IsSuccess()) {
        throw_s3_error(action, path, outcome.GetError());
    }
    return outcome.GetResultWithOwnership();
}

/// Also retries a write that raced, and goes by the status where the SDK does not know the error's name.
class S3Retries : public Aws::Client::DefaultRetryStrategy {
public:
    explicit S3Retries(int max_attempts) : DefaultRetryStrategy(max_attempts - 1) {}

    [[nodiscard]] bool ShouldRetry(const Aws::Client::AWSError<Aws::Client::CoreErrors>& error,
                                   long retries) const override {
        const bool may_pass = is_write_race(error) || Aws::Http::IsRetryableHttpResponseCode(error.GetResponseCode());
        return may_pass ? retries + 1 < GetMaxAttempts() : DefaultRetryStrategy::ShouldRetry(error, retries);
    }

    [[nodiscard]] long CalculateDelayBeforeNextRetry(const Aws::Client::AWSError<Aws::Client::CoreErrors>& /*error*/,
                                                     long retries) const override {
        return Backoff{}.pause(retries).count();
    }
};

inline std::string first_variable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Dredge never sets one.
        if (value != nullptr && *value != '\0') {
            return value;
        }
    }
    return {};
}

inline std::shared_ptr<Aws::S3::S3Client> make_s3_client(const S3Options& options) {
    // The SDK counts its users. It is never shut down, because a client may outlive main().
    [[maybe_unused]] static const bool started = [] {
        Aws::SDKOptions sdk;
        sdk.httpOptions.installSigPipeHandler = true;
        sdk.httpOptions.compliantRfc3986Encoding = true;
        sdk.httpOptions.preservePathSeparators = true;
        Aws::InitAPI(sdk);
        return true;
    }();

    const std::string endpoint =
        options.endpoint.empty() ? first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}) : options.endpoint;
    Aws::Client::ClientConfigurationInitValues initial;
    initial.shouldDisableIMDS = !endpoint.empty() || !options.region.empty();
    Aws::S3::S3ClientConfiguration config(initial);
    if (!endpoint.empty()) {
        config.endpointOverride = endpoint;
        config.useVirtualAddressing = false;
    }
    if (!options.region.empty()) {
        config.region = options.region;
    }
    config.retryStrategy = std::make_shared<S3Retries>(options.max_attempts);
    config.connectTimeoutMs = 10'000;
    config.requestTimeoutMs = 120'000;  // Of silence. A batch delete can think for that long.
    config.maxConnections = 128;
    // Compatible stores often reject the newer checksums. Uploads carry Content-MD5 instead.
    config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;

    if (options.access_key_id.empty()) {
        return std::make_shared<Aws::S3::S3Client>(config);
    }
    const Aws::Auth::AWSCredentials credentials(options.access_key_id, options.secret_access_key,
                                                options.session_token);
    return std::make_shared<Aws::S3::S3Client>(credentials, nullptr, config);
}

}  // namespace dredge::detail
