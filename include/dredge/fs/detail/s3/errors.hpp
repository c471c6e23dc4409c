#pragma once

#include <dredge/core/error.hpp>

#include <aws/s3/S3Errors.h>

#include <string>
#include <string_view>

namespace dredge::detail {

using S3Status = Aws::Http::HttpResponseCode;

/// A missing bucket, and a proxy with nothing behind it, answer 404 too.
inline bool is_missing_key(const Aws::S3::S3Error& error) {
    return error.GetResponseCode() == S3Status::NOT_FOUND && error.GetExceptionName() == "NoSuchKey";
}

inline bool has_status(const Aws::S3::S3Error& error, S3Status status) { return error.GetResponseCode() == status; }

/// Old MinIO releases answer a failed If-None-Match with 304.
inline bool is_condition_false(const Aws::S3::S3Error& error) {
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

}  // namespace dredge::detail
