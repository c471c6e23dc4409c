#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/fs/detail/s3_buckets.hpp>
#include <dredge/fs/detail/s3_client.hpp>
#include <dredge/fs/detail/s3_writer.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/s3_options.hpp>
#include <dredge/fs/stores.hpp>

#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge {

/// Amazon S3 and compatible stores. Paths are "s3://bucket/key".
class S3Fs {
public:
    explicit S3Fs(const S3Options& options = {})
        : client_(detail::make_s3_client(options)),
          part_bytes_(options.part_bytes),
          max_attempts_(options.max_attempts),
          clock_(options.clock) {
        if (part_bytes_ < min_part_bytes || part_bytes_ > detail::S3Writer::max_part_bytes) {
            throw Error(ErrorKind::invalid_argument, "", "S3 needs upload parts of at least 5 MiB, and at most 5 GiB");
        }
    }

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        std::string token;
        do {
            for (auto& [key, entry] : list_page(folder, from, token)) {
                if (!key.empty() && key != "/" && key >= from && !visit(std::move(entry))) {
                    return;
                }
            }
        } while (!token.empty());
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const detail::S3Path target(path);
        if (target.key.empty()) {
            return std::nullopt;
        }
        auto outcome = client_->HeadObject(target.request<Aws::S3::Model::HeadObjectRequest>());
        if (!outcome.IsSuccess() && outcome.GetError().GetResponseCode() == detail::S3Status::NOT_FOUND) {
            require_bucket(path);
            return std::nullopt;
        }
        const auto head = detail::result_of(outcome, "look up", path);
        buckets_->add(target.bucket);
        return describe(detail::base_name(path), head.GetContentLength(), head.GetLastModified());
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        std::string any_version;
        return read_version(path, range, any_version);
    }

    [[nodiscard]] detail::S3Writer create(std::string_view path, WriteMode mode) const {
        return {client_, path, mode, part_bytes_};
    }

    /// Copies and then deletes, so the file gets a new modification time. The bytes pass through
    /// this machine, because compatible stores ignore If-None-Match on a server-side copy.
    void move(std::string_view root, std::string_view from, std::string_view to) const {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const std::string source = join_path(root, from);
        auto writer = create(join_path(root, to), WriteMode::if_absent);
        std::string etag;
        for (std::uint64_t offset = 0;; offset += part_bytes_) {
            const std::string part = read_version(source, {.offset = offset, .length = part_bytes_}, etag);
            writer.write(part);
            if (part.size() < part_bytes_) {
                break;
            }
        }
        writer.commit();
        const Removal result = remove(root, {&from, 1}).front();
        if (result.outcome == Removal::Outcome::failed) {
            throw Error(ErrorKind::io, source, "copied, but cannot delete the original: " + result.error);
        }
    }

    /// S3 reports a missing key as deleted.
    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        std::vector<Removal> results(paths.size());
        for (std::size_t first = 0; first < paths.size(); first += keys_per_delete) {
            const std::size_t count = std::min(keys_per_delete, paths.size() - first);
            remove_batch(root, paths.subspan(first, count), std::span(results).subspan(first, count));
        }
        return results;
    }

private:
    using Deletes = std::multimap<std::string, Removal*>;

    static constexpr std::size_t keys_per_delete = 1000;
    static constexpr std::size_t min_part_bytes = std::size_t{5} << 20U;

    static FileInfo describe(std::string_view name, long long bytes, const Aws::Utils::DateTime& modified) {
        return {.name = std::string(name),
                .bytes = static_cast<std::uint64_t>(bytes),
                .modified = Time{Duration{modified.Millis()}}};
    }

    /// The reply to a HEAD has no body to say what is missing, so in a bucket not yet seen this asks again with a GET.
    void require_bucket(std::string_view path) const {
        const detail::S3Path target(path);
        if (buckets_->contains(target.bucket)) {
            return;
        }
        auto request = target.request<Aws::S3::Model::GetObjectRequest>();
        const auto outcome = client_->GetObject(request.WithRange("bytes=0-0"));
        const bool has_appeared = outcome.IsSuccess() || outcome.GetError().GetResponseCode() ==
                                                             detail::S3Status::REQUESTED_RANGE_NOT_SATISFIABLE;
        if (!has_appeared && !detail::is_missing_key(outcome.GetError())) {
            detail::throw_s3_error("look up", path, outcome.GetError());
        }
        buckets_->add(target.bucket);
    }

    /// Fails if `etag` is set and the object has another. Sets it to the object's.
    std::string read_version(std::string_view path, ByteRange range, std::string& etag) const {
        const detail::S3Path target(path);
        auto request = target.request<Aws::S3::Model::GetObjectRequest>();
        constexpr std::uint64_t largest = std::uint64_t{1} << 62U;
        const std::uint64_t first = std::min(range.offset, largest);
        const std::uint64_t length = std::clamp<std::uint64_t>(range.length, 1, largest);
        request.SetRange("bytes=" + std::to_string(first) + "-" + std::to_string(first + length - 1));
        if (!etag.empty()) {
            request.SetIfMatch(etag);
        }
        auto outcome = client_->GetObject(request);
        if (!outcome.IsSuccess() &&
            outcome.GetError().GetResponseCode() == detail::S3Status::REQUESTED_RANGE_NOT_SATISFIABLE) {
            return {};
        }
        const auto reply = detail::result_of(outcome, "read", path);
        buckets_->add(target.bucket);
        // A weak tag, which a proxy may make, never satisfies If-Match.
        etag = reply.GetETag().starts_with("W/") ? "" : reply.GetETag();
        // A chunked reply has no Content-Length. The SDK has written all of the body to this stream.
        const auto received = static_cast<std::uint64_t>(std::max<std::streamoff>(reply.GetBody().tellp(), 0));
        if (first != 0 && received != 0 && reply.GetContentRange().empty()) {
            throw Error(ErrorKind::io, path, "cannot read: the store ignored the byte range");
        }
        if (!reply.GetContentRange().empty() && !covers(reply.GetContentRange(), first, length, received)) {
            throw Error(ErrorKind::io, path, "cannot read: the store sent another byte range");
        }
        std::string bytes(std::min(received, range.length), '\0');
        if (std::cmp_less(received, reply.GetContentLength()) ||
            !reply.GetBody().read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
            throw Error(ErrorKind::io, path, "cannot read: the reply was cut short");
        }
        return bytes;
    }

    /// Whether a reply with this Content-Range starts at `first`, and is short only at the end of the file.
    static bool covers(std::string_view content_range, std::uint64_t first, std::uint64_t length,
                       std::uint64_t received) {
        const auto total = detail::parse_integer<std::uint64_t>(detail::base_name(content_range));
        return content_range.starts_with("bytes " + std::to_string(first) + "-") &&
               (received >= length || !total || first + received == *total);
    }

    /// One page of children, by their keys below the folder. `token` is empty after the last page.
    std::map<std::string, FileInfo> list_page(std::string_view folder, std::string_view from,
                                              std::string& token) const {
        const detail::S3Path target(folder);
        if (target.bucket.ends_with("--x-s3")) {
            throw Error(ErrorKind::unsupported, folder, "cannot list: a directory bucket gives its keys in no order");
        }
        const std::string prefix = target.key + (target.key.empty() || target.key.ends_with('/') ? "" : "/");
        Aws::S3::Model::ListObjectsV2Request request;
        // XML cannot carry every character that a key can.
        request.WithBucket(target.bucket)
            .WithPrefix(prefix)
            .WithDelimiter("/")
            .WithEncodingType(Aws::S3::Model::EncodingType::url);
        if (!token.empty()) {
            request.SetContinuationToken(token);
        } else if (const std::string start = just_before(from); !start.empty()) {
            request.SetStartAfter(prefix + start);
        }
        const auto reply = detail::result_of(client_->ListObjectsV2(request), "list", folder);
        // The SDK takes an empty body, or any other XML, for a listing of nothing.
        if (reply.GetName().empty() && reply.GetContents().empty() && reply.GetCommonPrefixes().empty() &&
            !reply.GetIsTruncated()) {
            throw Error(ErrorKind::io, folder, "cannot list: the reply is not a listing");
        }
        buckets_->add(target.bucket);
        const auto below_prefix = [&](std::string key) {
            if (reply.GetEncodingType() == Aws::S3::Model::EncodingType::url) {
                std::ranges::replace(key, '+', ' ');
                key = detail::percent_decode(key);
            }
            if (!key.starts_with(prefix)) {
                throw Error(ErrorKind::io, folder, "cannot list: the store returned a key from another folder");
            }
            return key.substr(prefix.size());
        };
        std::map<std::string, FileInfo> page;
        for (const auto& object : reply.GetContents()) {
            const std::string name = below_prefix(object.GetKey());
            // The SDK would date it 1970, which is past every retention.
            if (!name.empty() && !(object.LastModifiedHasBeenSet() && object.GetLastModified().WasParseSuccessful())) {
                throw Error(ErrorKind::io, join_path(folder, name), "cannot list: the store gave no readable date");
            }
            page[name] = describe(name, object.GetSize(), object.GetLastModified());
        }
        for (const auto& child : reply.GetCommonPrefixes()) {
            const std::string key = below_prefix(child.GetPrefix());
            page[key] = {.name = key.substr(0, key.size() - 1), .kind = FileKind::folder};
        }
        const std::string sent = std::exchange(token, reply.GetIsTruncated() ? reply.GetNextContinuationToken() : "");
        if (reply.GetIsTruncated() && (token.empty() || token == sent)) {
            throw Error(ErrorKind::io, folder, "cannot list: the store cut the listing short and gave no way to go on");
        }
        return page;
    }

    /// S3 starts after a key and we start at one. This key is valid UTF-8 and a little too early.
    static std::string just_before(std::string_view from) {
        std::string key(
            detail::take_while(from, [](char letter) { return letter > ' ' && letter < '\x7F' && letter != '/'; }));
        if (!key.empty()) {
            key.pop_back();
        }
        return key == "." || key == ".." ? "" : key;
    }

    void remove_batch(std::string_view root, std::span<const std::string_view> paths,
                      std::span<Removal> results) const {
        const detail::S3Path target(root);
        Deletes waiting;
        for (std::size_t i = 0; i < paths.size(); ++i) {
            if (auto rejection = detail::reject_if_outside(paths[i])) {
                results[i] = std::move(*rejection);
            } else if (paths[i].ends_with('/')) {
                results[i].outcome = Removal::Outcome::missing;  // A folder goes with its last file.
            } else if (std::ranges::any_of(paths[i], [](unsigned char byte) { return byte < ' '; })) {
                // XML would turn a carriage return into a line feed, and so name another key.
                results[i] = remove_one(join_path(root, paths[i]));
            } else {
                waiting.emplace(join_path(target.key, paths[i]), &results[i]);
            }
        }
        for (int attempt = 0; attempt < std::max(max_attempts_, 1) && !waiting.empty(); ++attempt) {
            if (attempt != 0) {
                Backoff{}.wait(clock_, attempt - 1);
            }
            waiting = send_deletes(target.bucket, waiting);
        }
    }

    /// Sets every result, and returns the keys whose failure may pass. The SDK retries only whole requests.
    [[nodiscard]] Deletes send_deletes(const std::string& bucket, const Deletes& sent) const {
        Aws::S3::Model::Delete batch;
        for (const auto& [key, result] : sent) {
            batch.AddObjects(Aws::S3::Model::ObjectIdentifier().WithKey(key));
            *result = {};
        }
        Aws::S3::Model::DeleteObjectsRequest request;
        request.WithBucket(bucket).WithDelete(batch.WithQuiet(true));
        // Some compatible stores insist on it.
        using Aws::Utils::HashingUtils;
        request.SetAdditionalCustomHeaderValue(
            "content-md5", HashingUtils::Base64Encode(HashingUtils::CalculateMD5(request.SerializePayload())));
        const auto outcome = client_->DeleteObjects(request);
        if (!outcome.IsSuccess()) {
            for (const auto& [key, result] : sent) {
                *result = {Removal::Outcome::failed, detail::describe_s3_error(outcome.GetError())};
            }
        }
        Deletes again;
        for (const auto& error : outcome.GetResult().GetErrors()) {
            const std::string& code = error.GetCode();
            // An error for a key that we did not send leaves every result in doubt.
            const bool known = sent.contains(error.GetKey());
            auto [next, end] = known ? sent.equal_range(error.GetKey()) : std::pair{sent.begin(), sent.end()};
            if (known && (code == "InternalError" || code == "ServiceUnavailable" || code.starts_with("SlowDown"))) {
                again.insert(next, end);
            }
            for (; next != end; ++next) {
                *next->second = known && code == "NoSuchKey"
                                    ? Removal{Removal::Outcome::missing}
                                    : Removal{Removal::Outcome::failed, code + ": " + error.GetMessage()};
            }
        }
        return again;
    }

    [[nodiscard]] Removal remove_one(std::string_view path) const {
        const auto outcome = client_->DeleteObject(detail::S3Path(path).request<Aws::S3::Model::DeleteObjectRequest>());
        return outcome.IsSuccess() ? Removal{}
                                   : Removal{Removal::Outcome::failed, detail::describe_s3_error(outcome.GetError())};
    }

    std::shared_ptr<Aws::S3::S3Client> client_;
    std::shared_ptr<detail::SeenBuckets> buckets_ = std::make_shared<detail::SeenBuckets>();
    std::size_t part_bytes_;
    int max_attempts_;
    AnyClock clock_;
};

/// Lets `stores` open "s3://", "s3a://" and "s3n://" URLs.
inline void add_s3(Stores& stores, const S3Options& options = {}) {
    const auto& schemes = detail::s3_store.schemes;
    stores.add({.schemes = {schemes.begin(), schemes.end()}, .open = [options](const StoreProperties& properties) {
                    return AnyFs(S3Fs(s3_options_from(properties, options)));
                }});
}

}  // namespace dredge
