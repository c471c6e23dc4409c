#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/executor.hpp>
#include <dredge/fs/detail/object/conditions.hpp>
#include <dredge/fs/detail/s3/connection.hpp>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Nothing if the store answers 404.
inline std::optional<Aws::S3::Model::HeadObjectResult> head_object(S3Connection& s3, std::string_view path,
                                                                   std::string_view action = "look up") {
    auto outcome =
        s3.send(&S3Connection::Client::HeadObject, S3Path(path).request<Aws::S3::Model::HeadObjectRequest>());
    if (!outcome.IsSuccess() && has_status(outcome.GetError(), S3Status::NOT_FOUND)) {
        return std::nullopt;
    }
    return result_of(outcome, action, path);
}

template <class Request>
Request& on_condition(Request& request, const Condition& condition) {
    if (condition.tag) {
        return request.WithIfMatch(*condition.tag);
    }
    return condition.is_absent ? request.WithIfNoneMatch("*") : request;
}

/// An upload in parts, which is given up unless it has been completed.
class MultipartUpload {
public:
    MultipartUpload(std::shared_ptr<S3Connection> s3, std::string_view path,
                    const Aws::S3::Model::CreateMultipartUploadRequest& request)
        : s3_(std::move(s3)),
          target_(path),
          id_(result_of(s3_->send(&S3Connection::Client::CreateMultipartUpload, request), "write", path)
                  .GetUploadId()) {
        if (id_.empty()) {
            throw Error(ErrorKind::io, path, "cannot write: the store did not start the upload");
        }
    }
    MultipartUpload(const MultipartUpload&) = delete;
    MultipartUpload& operator=(const MultipartUpload&) = delete;

    ~MultipartUpload() {
        if (!is_complete_) {
            attempt([&] {
                const StopScope finishing = StopScope::finishing();
                s3_->send(&S3Connection::Client::AbortMultipartUpload,
                          request<Aws::S3::Model::AbortMultipartUploadRequest>());
            });
        }
    }

    template <class Request>
    [[nodiscard]] Request request() const {
        auto result = target_.request<Request>();
        result.SetUploadId(id_);
        return result;
    }

    [[nodiscard]] int next_number() const { return static_cast<int>(parts_.GetParts().size()) + 1; }
    void add_part(const std::string& etag) {
        parts_.AddParts(Aws::S3::Model::CompletedPart().WithPartNumber(next_number()).WithETag(etag));
    }

    /// S3 sends its 200 before it joins the parts, so a success without an ETag proves nothing.
    Aws::S3::Model::CompleteMultipartUploadOutcome complete(const Condition& condition) {
        auto completion = request<Aws::S3::Model::CompleteMultipartUploadRequest>();
        auto outcome = s3_->send(&S3Connection::Client::CompleteMultipartUpload,
                                 on_condition(completion.WithMultipartUpload(parts_), condition));
        is_complete_ = outcome.IsSuccess() && !outcome.GetResult().GetETag().empty();
        return outcome;
    }

private:
    std::shared_ptr<S3Connection> s3_;
    S3Path target_;
    std::string id_;
    Aws::S3::Model::CompletedMultipartUpload parts_;
    bool is_complete_ = false;
};

/// Sends a small file in one request and a large one in parts. It fills one part while up to three are on their way,
/// so a failure may show only in a later call.
class S3Writer {
public:
    static constexpr std::size_t max_part_bytes = std::size_t{5} << 30U;

    /// `before_commit`, which may be empty, is told whether the file goes in parts.
    S3Writer(std::shared_ptr<S3Connection> s3, std::string_view path, Condition condition, std::size_t part_bytes,
             std::function<void(bool)> before_commit = {})
        : s3_(std::move(s3)),
          path_(path),
          target_(path),
          condition_(std::move(condition)),
          part_bytes_(part_bytes),
          before_commit_(std::move(before_commit)) {}

    void write(std::string_view bytes) {
        require_unbroken();
        while (buffer_.size() + bytes.size() > part_bytes_) {
            const std::size_t room = part_bytes_ - buffer_.size();
            buffer_ += bytes.substr(0, room);
            bytes.remove_prefix(room);
            send_part(most_parts_on_their_way);
            buffer_.reserve(part_bytes_);
        }
        buffer_ += bytes;
    }

    /// Makes even a small file go in parts.
    void start_parts() {
        auto request = target_.request<Aws::S3::Model::CreateMultipartUploadRequest>();
        upload_ =
            std::make_unique<MultipartUpload>(s3_, path_, s3_->encrypted(request).AddMetadata(writer_key, writer_id_));
    }

    void commit() {
        require_unbroken();
        if (upload_) {
            send_part(0);
        }
        if (before_commit_) {
            before_commit_(upload_ != nullptr);
        }
        if (upload_) {
            etag_ = published_etag(upload_->complete(condition_));
            return;
        }
        auto request = target_.request<Aws::S3::Model::PutObjectRequest>();
        attach(s3_->encrypted(request).AddMetadata(writer_key, writer_id_), std::exchange(buffer_, {}));
        etag_ = published_etag(s3_->send(&S3Connection::Client::PutObject, on_condition(request, condition_)));
    }

    /// Of the committed file.
    [[nodiscard]] const std::string& etag() const { return etag_; }

private:
    using UploadPart = Aws::S3::Model::UploadPartRequest;
    static constexpr std::size_t most_parts_on_their_way = 3;

    void require_unbroken() const {
        if (lost_a_part_) {
            throw Error(ErrorKind::io, path_, "cannot write: an earlier part of the file failed to upload");
        }
    }

    template <class Request>
    static void attach(Request& request, std::string content) {
        using Aws::Utils::HashingUtils;
        request.SetContentType("application/octet-stream");
        request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(content)));
        request.SetContentLength(static_cast<long long>(content.size()));
        request.SetBody(std::make_shared<std::stringstream>(std::move(content)));
    }

    /// Returns once no more than `most_left` are on their way.
    void send_part(std::size_t most_left) {
        lost_a_part_ = true;
        if (!upload_) {
            start_parts();
        }
        const int number = upload_->next_number() + static_cast<int>(sent_.size());
        const Executor::Team team = Executor::current().team(Work::waiting, most_left == 0 ? 1 : 2);
        sent_.push_back(team.start([team, s3 = s3_, path = path_, content = std::exchange(buffer_, {}),
                                    blank = upload_->request<UploadPart>().WithPartNumber(number)]() mutable {
            UploadPart request = blank;  // So that the body goes when it is sent, and not when it is collected.
            attach(request, std::move(content));
            return result_of(s3->send(&S3Connection::Client::UploadPart, request), "write", path).GetETag();
        }));
        while (sent_.size() > (team.size() > 1 ? most_left : 0)) {
            upload_->add_part(sent_.front().get());
            sent_.erase(sent_.begin());
        }
        // S3 allows 10,000 parts, so they grow as the file does.
        part_bytes_ = std::min(part_bytes_ * (number % 1000 == 0 ? 2 : 1), max_part_bytes);
        lost_a_part_ = false;
    }

    /// Whether a failure may have come from our own first try, or from a lost race.
    [[nodiscard]] bool needs_a_look(const Aws::S3::S3Error& error) const {
        // The SDK drops the name and the status of an error that comes inside a completion's 200.
        const bool is_unexplained = upload_ && has_status(error, S3Status::REQUEST_NOT_MADE);
        return is_condition_false(error) || is_unexplained || is_write_race(error) ||
               error.GetExceptionName() == "NoSuchUpload";
    }

    template <class Outcome>
    [[nodiscard]] std::string published_etag(const Outcome& outcome) const {
        if (outcome.IsSuccess() && !outcome.GetResult().GetETag().empty()) {
            return outcome.GetResult().GetETag();
        }
        const StopScope finishing = StopScope::finishing();
        const bool looks = outcome.IsSuccess() || needs_a_look(outcome.GetError());
        const auto holder = looks ? head_object(*s3_, path_, "tell whether the write landed") : std::nullopt;
        if (holder && holder->GetMetadata().contains(writer_key) &&
            holder->GetMetadata().at(writer_key) == writer_id_) {
            return holder->GetETag();
        }
        if (outcome.IsSuccess()) {
            throw Error(ErrorKind::io, path_, "cannot write: the store did not confirm the upload");
        }
        const auto& error = outcome.GetError();
        const bool is_anothers =
            holder && (condition_.is_absent || (condition_.tag && holder->GetETag() != condition_.tag));
        if (is_condition_false(error) || is_anothers || (condition_.tag && is_missing_key(error))) {
            condition_.fail(path_);
        }
        throw_s3_error("write", path_, error);
    }

    std::shared_ptr<S3Connection> s3_;
    std::string path_;
    S3Path target_;
    Condition condition_;
    std::size_t part_bytes_;
    std::function<void(bool)> before_commit_;
    std::string writer_id_ = new_writer_id();
    std::string buffer_;
    std::unique_ptr<MultipartUpload> upload_;
    std::vector<std::future<std::string>> sent_;  ///< Their ETags. They must end before the upload is given up.
    std::string etag_;
    bool lost_a_part_ = false;
};

}  // namespace dredge::detail
