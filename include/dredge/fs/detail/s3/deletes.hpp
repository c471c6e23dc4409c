#pragma once

#include <dredge/fs/detail/s3/connection.hpp>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// With an `etag`, a store that knows the condition spares a file that has been replaced.
inline Removal delete_object(S3Connection& s3, std::string_view path, const std::string& etag = {}) {
    return removal_by([&] {
        const auto plain = S3Path(path).request<Aws::S3::Model::DeleteObjectRequest>();
        auto guarded = plain;
        auto outcome = s3.send(&S3Connection::Client::DeleteObject, etag.empty() ? plain : guarded.WithIfMatch(etag));
        if (!outcome.IsSuccess() && !etag.empty() && has_status(outcome.GetError(), S3Status::NOT_IMPLEMENTED)) {
            outcome = s3.send(&S3Connection::Client::DeleteObject, plain);
        }
        if (!outcome.IsSuccess() && is_missing_key(outcome.GetError())) {
            return Removal{Removal::Outcome::missing};
        }
        result_of(outcome, "delete", path);
        return Removal{};
    });
}

/// One request's worth of deletes, for `remove_in_batches`.
class S3DeleteBatch {
public:
    static constexpr std::size_t most_keys = 1000;

    S3DeleteBatch(S3Connection& s3, std::string_view root, const Retries& retries)
        : s3_(&s3), root_(root), target_(root), retries_(&retries) {}

    void add(std::string_view path, Removal& result) {
        if (path.ends_with('/')) {
            result.outcome = Removal::Outcome::missing;  // A folder goes with its last file.
        } else if (std::ranges::any_of(path, [](unsigned char byte) { return byte < ' '; })) {
            // XML would turn a carriage return into a line feed, and so name another key.
            result = delete_object(*s3_, join_path(root_, path));
        } else {
            waiting_.emplace(join_path(target_.key, path), &result);
        }
    }

    /// The SDK retries only whole requests, so this retries single keys whose failure may pass.
    void send() && {
        for (std::int64_t retry = 0; !waiting_.empty(); ++retry) {
            send_once();
            if (!waiting_.empty() && !retries_->wait(retry, is_throttled_)) {
                return;
            }
        }
    }

private:
    using Deletes = std::multimap<std::string, Removal*>;

    void send_once() {
        const Deletes sent = std::exchange(waiting_, {});
        std::vector<Aws::S3::Model::Error> errors;
        const Removal whole = removal_by([&] {
            errors = errors_of_deleting(sent);
            return Removal{};
        });
        for (const auto& [key, result] : sent) {
            *result = whole;
        }
        is_throttled_ = false;
        for (const auto& error : errors) {
            record(error, sent);
        }
    }

    [[nodiscard]] std::vector<Aws::S3::Model::Error> errors_of_deleting(const Deletes& sent) const {
        Aws::S3::Model::Delete batch;
        for (const auto& [key, result] : sent) {
            batch.AddObjects(Aws::S3::Model::ObjectIdentifier().WithKey(key));
        }
        Aws::S3::Model::DeleteObjectsRequest request;
        request.WithBucket(target_.bucket).WithDelete(batch.WithQuiet(true));
        // Some compatible stores insist on it.
        using Aws::Utils::HashingUtils;
        request.SetAdditionalCustomHeaderValue(
            "content-md5", HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
        // The SDK takes an empty body, or any other XML, for a result without errors.
        std::stringbuf body;
        request.SetResponseStreamFactory([&] {
            body.str("");
            return Aws::New<Aws::IOStream>("dredge", &body);
        });
        const auto result = result_of(s3_->send(&S3Connection::Client::DeleteObjects, request), "delete", root_);
        if (body.view().find("<DeleteResult") == std::string_view::npos) {
            throw Error(ErrorKind::io, root_, "the store did not confirm the delete");
        }
        return result.GetErrors();
    }

    void record(const Aws::S3::Model::Error& error, const Deletes& sent) {
        const std::string& code = error.GetCode();
        // An error for a key that we did not send leaves every result in doubt.
        const bool known = sent.contains(error.GetKey());
        auto [next, end] = known ? sent.equal_range(error.GetKey()) : std::pair{sent.begin(), sent.end()};
        const bool is_throttling = code == "ServiceUnavailable" || code.starts_with("SlowDown");
        is_throttled_ = is_throttled_ || is_throttling;
        if (known && (is_throttling || code == "InternalError")) {
            waiting_.insert(next, end);
        }
        for (; next != end; ++next) {
            *next->second = known && code == "NoSuchKey"
                                ? Removal{Removal::Outcome::missing}
                                : Removal{Removal::Outcome::failed, code + ": " + error.GetMessage()};
        }
    }

    S3Connection* s3_;
    std::string root_;
    S3Path target_;
    const Retries* retries_;
    Deletes waiting_;
    bool is_throttled_ = false;
};

}  // namespace dredge::detail
