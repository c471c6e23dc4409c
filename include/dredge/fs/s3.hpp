#pragma once

#include <dredge/fs/detail/object/batches.hpp>
#include <dredge/fs/detail/object/clients.hpp>
#include <dredge/fs/detail/object/key_ranges.hpp>
#include <dredge/fs/detail/s3/copy.hpp>
#include <dredge/fs/detail/s3/listing.hpp>
#include <dredge/fs/detail/s3/proofs.hpp>
#include <dredge/fs/detail/s3/reading.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/s3_options.hpp>
#include <dredge/fs/stores.hpp>

#include <aws/s3/model/GetBucketVersioningRequest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// Amazon S3 and compatible stores. Paths are "s3://bucket/key".
class S3Fs {
public:
    explicit S3Fs(const S3Options& options = {})
        : s3_(std::make_shared<detail::S3Connection>(options)),
          known_(std::make_shared<Known>(s3_)),
          part_bytes_(options.part_bytes),
          copy_bytes_(options.copy_bytes),
          retries_(detail::s3_retries(options)) {
        const auto [smallest, largest] = std::minmax<std::uint64_t>({part_bytes_, copy_bytes_});
        if (smallest < min_part_bytes || largest > detail::S3Writer::max_part_bytes) {
            throw Error(ErrorKind::invalid_argument, "", "S3 needs upload parts of at least 5 MiB, and at most 5 GiB");
        }
    }

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        detail::ChildListing(folder, from).run(pager(folder), std::ref(visit));
    }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        detail::RangeListing(folder, pager(folder), [] { return true; }, visit).run();
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const auto found = head(path);
        if (!found) {
            return std::nullopt;
        }
        return FileInfo{.name = std::string(detail::base_name(path)),
                        .bytes = static_cast<std::uint64_t>(found->GetContentLength()),
                        .modified = Time{Duration{found->GetLastModified().Millis()}}};
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const { return fetch(path, range).content; }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const { return fetch(path, {}); }

    /// With `if_absent`, `commit` throws `unsupported` on a store that does not honour that.
    [[nodiscard]] detail::S3Writer create(std::string_view path, WriteMode mode) const {
        return writer(path, {.is_absent = mode == WriteMode::if_absent});
    }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        const detail::Condition condition{.tag = std::string(tag)};
        // Compatible stores pass over If-Match when it is empty, or when the file is gone.
        if (tag.empty() || !head(path)) {
            condition.fail(path);
        }
        detail::S3Writer file = writer(path, condition);
        file.write(content);
        file.commit();
        return file.etag();
    }

    /// Copies on the server and then deletes, so the file gets a new modification time.
    void move(std::string_view root, std::string_view from, std::string_view to) const {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const std::string source = join_path(root, from);
        const auto found = head(source);
        if (!found) {
            detail::throw_no_such_file(source);
        }
        detail::S3Copy(s3_, source, *found, join_path(root, to)).run(copy_bytes_);
        const auto finishing = detail::StopScope::finishing();
        detail::require_original_gone(detail::delete_object(*s3_, source, found->GetETag()), source);
    }

    /// S3 reports a missing key as deleted.
    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        return detail::remove_in_batches(paths, traits().delete_batch,
                                         [&] { return detail::S3DeleteBatch(*s3_, root, retries_); });
    }

    [[nodiscard]] static StoreTraits traits() { return detail::object_store_traits(detail::S3DeleteBatch::most_keys); }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const {
        const std::string bucket = detail::S3Path(root).bucket;
        if (!known_->has_versions.get(bucket, [&] { return is_versioned(bucket); })) {
            return {};
        }
        return "The bucket " + detail::in_quotes(bucket) +
               " is versioned, so deleted files take space until a lifecycle rule expires noncurrent versions.";
    }

private:
    static constexpr std::size_t min_part_bytes = std::size_t{5} << 20U;

    /// What the buckets have shown of themselves.
    struct Known {
        explicit Known(const std::shared_ptr<detail::S3Connection>& s3) : proofs(s3) {}

        detail::ConditionProofs proofs;
        detail::BucketSet existing;
        detail::BucketSet seen_with_versions;
        detail::PerBucket<bool> has_versions;
    };

    [[nodiscard]] detail::Pager pager(std::string_view folder) const {
        return [this, folder](const detail::KeyQuery& query) {
            detail::KeyPage page = detail::list_s3_page(*s3_, folder, query);
            known_->existing.add(detail::S3Path(folder).bucket);
            return page;
        };
    }

    [[nodiscard]] TaggedFile fetch(std::string_view path, ByteRange range) const {
        detail::S3Read file = detail::read_object(*s3_, path, range);
        const std::string bucket = detail::S3Path(path).bucket;
        known_->existing.add(bucket);
        if (file.is_versioned) {
            known_->seen_with_versions.add(bucket);
        }
        return {.content = std::move(file.content), .tag = std::move(file.tag)};
    }

    /// The reply to a HEAD has no body to say what is missing, so in a bucket not yet seen this asks again with a GET.
    [[nodiscard]] std::optional<Aws::S3::Model::HeadObjectResult> head(std::string_view path) const {
        const detail::S3Path target(path);
        if (target.key.empty()) {
            return std::nullopt;
        }
        auto found = detail::head_object(*s3_, path);
        try {
            if (!found && !known_->existing.contains(target.bucket)) {
                static_cast<void>(fetch(path, {.length = 1}));
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
        }
        known_->existing.add(target.bucket);
        return found;
    }

    [[nodiscard]] detail::S3Writer writer(std::string_view path, const detail::Condition& condition) const {
        return {s3_, path, condition, part_bytes_,
                [known = known_, path = std::string(path), condition](bool in_parts) {
                    if (condition.is_set()) {
                        known->proofs.require(path, condition, in_parts);
                    }
                }};
    }

    /// Credentials for a table often may not ask, but then the files that were read have shown it.
    [[nodiscard]] bool is_versioned(const std::string& bucket) const {
        using namespace Aws::S3::Model;
        bool has_versions = known_->seen_with_versions.contains(bucket);
        detail::attempt([&] {
            const auto outcome =
                s3_->send(&Aws::S3::S3Client::GetBucketVersioning, GetBucketVersioningRequest().WithBucket(bucket));
            has_versions = has_versions || outcome.GetResult().GetStatus() != BucketVersioningStatus::NOT_SET;
        });
        return has_versions;
    }

    std::shared_ptr<detail::S3Connection> s3_;
    std::shared_ptr<Known> known_;
    std::size_t part_bytes_;
    std::uint64_t copy_bytes_;
    detail::Retries retries_;
};

/// Lets `stores` open "s3://", "s3a://" and "s3n://" URLs.
inline void add_s3(Stores& stores, const S3Options& options = {}) {
    stores.add({.schemes = detail::s3_store.all_schemes(),
                .open = detail::sharing_clients([options](const StoreProperties& properties) {
                    return AnyFs(S3Fs(s3_options_from(properties, options)));
                })});
}

}  // namespace dredge
