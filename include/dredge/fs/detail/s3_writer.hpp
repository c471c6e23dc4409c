#pragma once

#include <dredge/core/detail/random.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/fs/detail/s3_client.hpp>

#include <aws/core/utils/HashingUtils.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <string>
#include <utility>

namespace dredge::detail {

/// Sends a small file in one request and a large one in parts, holding one part in memory.
class S3Writer {
public:
    static constexpr std::size_t max_part_bytes = std::size_t{5} << 30U;

    S3Writer(std::shared_ptr<Aws::S3::S3Client> client, std::string_view path, WriteMode mode, std::size_t part_bytes)
        : client_(std::move(client)), path_(path), target_(path), mode_(mode), part_bytes_(part_bytes) {}

    S3Writer(S3Writer&&) noexcept = default;
    S3Writer(const S3Writer&) = delete;
    S3Writer& operator=(S3Writer&&) = delete;
    S3Writer& operator=(const S3Writer&) = delete;

    ~S3Writer() {
        if (client_ && !upload_id_.empty()) {
            auto request = target_.request<Aws::S3::Model::AbortMultipartUploadRequest>();
            client_->AbortMultipartUpload(request.WithUploadId(upload_id_));
        }
    }

    void write(std::string_view bytes) {
        require_unbroken();
        while (buffer_.size() + bytes.size() > part_bytes_) {
            const std::size_t room = part_bytes_ - buffer_.size();
            buffer_ += bytes.substr(0, room);
            bytes.remove_prefix(room);
            upload_part();
        }
        buffer_ += bytes;
    }

    void commit() {
        require_unbroken();
        if (upload_id_.empty()) {
            auto request = target_.request<Aws::S3::Model::PutObjectRequest>();
            request.AddMetadata(writer_key, writer_id_);
            attach_buffer(request);
            check_published(client_->PutObject(conditional(request)));
            return;
        }
        upload_part();
        auto request = target_.request<Aws::S3::Model::CompleteMultipartUploadRequest>();
        request.WithUploadId(upload_id_).WithMultipartUpload(parts_);
        const auto outcome = client_->CompleteMultipartUpload(conditional(request));
        // S3 sends its 200 before it joins the parts, and the SDK takes an empty body for a success.
        if (outcome.IsSuccess() && outcome.GetResult().GetETag().empty() && holder() != Holder::us) {
            throw Error(ErrorKind::io, path_, "cannot write: the store did not confirm the upload");
        }
        check_published(outcome);
        upload_id_.clear();
    }

private:
    static constexpr const char* writer_key = "dredge-writer";

    void require_unbroken() const {
        if (lost_a_part_) {
            throw Error(ErrorKind::io, path_, "cannot write: an earlier part of the file failed to upload");
        }
    }

    template <class Request>
    Request& conditional(Request& request) const {
        return mode_ == WriteMode::if_absent ? request.WithIfNoneMatch("*") : request;
    }

    template <class Request>
    void attach_buffer(Request& request) {
        using Aws::Utils::HashingUtils;
        request.SetContentType("application/octet-stream");
        request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(buffer_)));
        request.SetContentLength(static_cast<long long>(buffer_.size()));
        request.SetBody(std::make_shared<std::stringstream>(std::exchange(buffer_, {})));
    }

    void upload_part() {
        lost_a_part_ = true;
        if (upload_id_.empty()) {
            auto request = target_.request<Aws::S3::Model::CreateMultipartUploadRequest>();
            request.AddMetadata(writer_key, writer_id_);
            upload_id_ = result_of(client_->CreateMultipartUpload(request), "write", path_).GetUploadId();
        }
        const int number = static_cast<int>(parts_.GetParts().size()) + 1;
        auto request = target_.request<Aws::S3::Model::UploadPartRequest>();
        attach_buffer(request.WithUploadId(upload_id_).WithPartNumber(number));
        const auto result = result_of(client_->UploadPart(request), "write", path_);
        parts_.AddParts(Aws::S3::Model::CompletedPart().WithPartNumber(number).WithETag(result.GetETag()));
        // S3 allows 10,000 parts, so they grow as the file does.
        part_bytes_ = std::min(part_bytes_ * (number % 1000 == 0 ? 2 : 1), max_part_bytes);
        lost_a_part_ = false;
    }

    enum class Holder { nobody, us, another };

    /// Whose file has the name, by the writer's id in the object's metadata.
    [[nodiscard]] Holder holder() const {
        const auto head = client_->HeadObject(target_.request<Aws::S3::Model::HeadObjectRequest>());
        if (!head.IsSuccess()) {
            if (head.GetError().GetResponseCode() != S3Status::NOT_FOUND) {
                throw_s3_error("tell whether the write landed", path_, head.GetError());
            }
            return Holder::nobody;
        }
        const auto& metadata = head.GetResult().GetMetadata();
        return metadata.contains(writer_key) && metadata.at(writer_key) == writer_id_ ? Holder::us : Holder::another;
    }

    /// When a reply is lost, the retry collides with our own first attempt, and only a look tells
    /// that apart from another writer's file. An upload in parts cannot go on after losing a race.
    template <class Outcome>
    void check_published(const Outcome& outcome) const {
        if (outcome.IsSuccess()) {
            return;
        }
        const auto& error = outcome.GetError();
        const bool taken = is_name_taken(error);
        // The SDK drops the name and the status of an error that comes inside a completion's 200.
        const bool is_unexplained = !upload_id_.empty() && error.GetResponseCode() == S3Status::REQUEST_NOT_MADE;
        if (taken || is_unexplained || is_write_race(error) || error.GetExceptionName() == "NoSuchUpload") {
            const Holder found = holder();
            if (found == Holder::us) {
                return;
            }
            if (taken || (found == Holder::another && mode_ == WriteMode::if_absent)) {
                throw Error(ErrorKind::already_exists, path_, "the file already exists");
            }
        }
        throw_s3_error("write", path_, error);
    }

    std::shared_ptr<Aws::S3::S3Client> client_;
    std::string path_;
    S3Path target_;
    WriteMode mode_;
    std::size_t part_bytes_;
    std::string writer_id_ = random_hex(32);
    std::string buffer_;
    std::string upload_id_;
    Aws::S3::Model::CompletedMultipartUpload parts_;
    bool lost_a_part_ = false;
};

}  // namespace dredge::detail
