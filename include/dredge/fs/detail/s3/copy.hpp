#pragma once

#include <dredge/fs/detail/s3/writer.hpp>

#include <aws/core/utils/StringUtils.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/GetObjectTaggingRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Copies an object on the server to a free name, with its encryption, storage class, tags and metadata.
class S3Copy {
public:
    using Head = Aws::S3::Model::HeadObjectResult;

    /// `head` describes `source`. The copy fails if that has since been replaced.
    S3Copy(std::shared_ptr<S3Connection> s3, std::string_view source, Head head, std::string_view target)
        : s3_(std::move(s3)), source_(source), head_(std::move(head)), target_(target) {}

    void run(std::uint64_t part_bytes) && {
        // Compatible stores ignore If-None-Match on a copy.
        if (head_object(*s3_, target_)) {
            throw_name_taken(target_);
        }
        bytes() <= part_bytes ? copy_whole() : copy_in_parts(part_bytes);
    }

private:
    using Client = S3Connection::Client;

    [[nodiscard]] std::uint64_t bytes() const { return static_cast<std::uint64_t>(head_.GetContentLength()); }

    template <class Request>
    Request& from_source(Request& request) const {
        // The SDK encodes it.
        return request.WithCopySource(source_.substr(source_.find("//") + 2)).WithCopySourceIfMatch(head_.GetETag());
    }

    /// Left to itself, S3 gives a copy the bucket's defaults.
    template <class Request>
    Request& stored_like_source(Request& request) const {
        using namespace Aws::S3::Model;
        if (head_.GetServerSideEncryption() != ServerSideEncryption::NOT_SET) {
            request.SetServerSideEncryption(head_.GetServerSideEncryption());
        }
        if (!head_.GetSSEKMSKeyId().empty()) {
            request.SetSSEKMSKeyId(head_.GetSSEKMSKeyId());
        }
        if (head_.GetBucketKeyEnabled()) {
            request.SetBucketKeyEnabled(true);
        }
        if (head_.GetStorageClass() != StorageClass::NOT_SET) {
            request.SetStorageClass(head_.GetStorageClass());
        }
        return request;
    }

    void copy_whole() const {
        auto request = S3Path(target_).request<Aws::S3::Model::CopyObjectRequest>();
        const auto outcome =
            s3_->send(&Client::CopyObject, stored_like_source(from_source(request)).WithIfNoneMatch("*"));
        if (!outcome.IsSuccess() || outcome.GetResult().GetCopyObjectResultDetails().GetETag().empty()) {
            settle(outcome, [&](const Head& found) { return has_same_content(found); });
        }
    }

    /// An ETag is a digest of the content only for a file that was put whole and without KMS.
    [[nodiscard]] bool has_same_content(const Head& found) const {
        const bool is_digest = head_.GetETag().find('-') == std::string::npos && head_.GetSSEKMSKeyId().empty();
        if (!is_digest && found.GetETag() != head_.GetETag()) {
            throw Error(ErrorKind::io, source_,
                        "cannot tell whether " + in_quotes(target_) + " is the copy that was asked for; both are kept");
        }
        return found.GetETag() == head_.GetETag();
    }

    void copy_in_parts(std::uint64_t part_bytes) const {
        constexpr std::uint64_t most_parts = 10'000;
        part_bytes = std::max(part_bytes, (bytes() / most_parts) + 1);
        const std::string id = new_writer_id();
        MultipartUpload upload(s3_, target_, start_request(id));
        for (std::uint64_t first = 0; first < bytes(); first += part_bytes) {
            auto request = upload.request<Aws::S3::Model::UploadPartCopyRequest>();
            request.WithPartNumber(upload.next_number())
                .WithCopySourceRange("bytes=" + std::to_string(first) + "-" +
                                     std::to_string(std::min(first + part_bytes, bytes()) - 1));
            upload.add_part(result_of(s3_->send(&Client::UploadPartCopy, from_source(request)), "copy", source_)
                                .GetCopyPartResult()
                                .GetETag());
        }
        const auto outcome = upload.complete({.is_absent = true});
        if (!outcome.IsSuccess() || outcome.GetResult().GetETag().empty()) {
            settle(outcome, [&](const Head& found) {
                return found.GetMetadata().contains(writer_key) && found.GetMetadata().at(writer_key) == id;
            });
        }
    }

    /// A copy in parts takes over nothing by itself.
    [[nodiscard]] Aws::S3::Model::CreateMultipartUploadRequest start_request(const std::string& id) const {
        using Request = Aws::S3::Model::CreateMultipartUploadRequest;
        auto request = S3Path(target_).request<Request>();
        auto metadata = head_.GetMetadata();
        metadata[writer_key] = id;
        request.SetMetadata(metadata);
        request.SetContentType(head_.GetContentType().empty() ? "application/octet-stream" : head_.GetContentType());
        const std::map<std::string, std::string> headers{{"cache-control", head_.GetCacheControl()},
                                                         {"content-disposition", head_.GetContentDisposition()},
                                                         {"content-encoding", head_.GetContentEncoding()},
                                                         {"content-language", head_.GetContentLanguage()},
                                                         {"expires", head_.GetExpiresString()},
                                                         {"x-amz-tagging", tags()}};
        for (const auto& [name, value] : headers) {
            if (!value.empty()) {
                request.SetAdditionalCustomHeaderValue(name, value);
            }
        }
        return stored_like_source(request);
    }

    [[nodiscard]] std::string tags() const {
        using Aws::Utils::StringUtils;
        const auto request = S3Path(source_).request<Aws::S3::Model::GetObjectTaggingRequest>();
        const auto reply = result_of(s3_->send(&Client::GetObjectTagging, request), "read the tags", source_);
        std::vector<std::string> pairs;
        for (const auto& tag : reply.GetTagSet()) {
            pairs.push_back(StringUtils::URLEncode(tag.GetKey().c_str()) + "=" +
                            StringUtils::URLEncode(tag.GetValue().c_str()));
        }
        return joined(pairs, "&");
    }

    /// Without a clear success, only a look at the target shows whether our own first try landed.
    template <class Outcome, class IsOurs>
    void settle(const Outcome& outcome, IsOurs is_ours) const {
        const StopScope finishing = StopScope::finishing();
        if (const auto found = head_object(*s3_, target_, "tell whether the copy landed")) {
            if (found->GetContentLength() != head_.GetContentLength() || !is_ours(*found)) {
                throw_name_taken(target_);
            }
        } else if (outcome.IsSuccess()) {
            throw Error(ErrorKind::io, source_, "cannot copy: the store did not confirm it");
        } else {
            throw_s3_error("copy", source_, outcome.GetError());
        }
    }

    std::shared_ptr<S3Connection> s3_;
    std::string source_;
    Head head_;
    std::string target_;
};

}  // namespace dredge::detail
