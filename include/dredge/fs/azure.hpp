#pragma once

#include <dredge/fs/azure_options.hpp>
#include <dredge/fs/detail/azure/listing.hpp>
#include <dredge/fs/detail/azure/move.hpp>
#include <dredge/fs/detail/azure/writer.hpp>
#include <dredge/fs/detail/object/batches.hpp>
#include <dredge/fs/detail/object/key_ranges.hpp>
#include <dredge/fs/detail/object/range.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/fs/stores.hpp>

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

/// Azure Blob Storage, with or without a hierarchical namespace.
/// Paths are "abfss://container@account.dfs.core.windows.net/name"; `Stores` turns the other spellings into that.
class AzureFs {
public:
    explicit AzureFs(const AzureOptions& options = {})
        : azure_(std::make_shared<detail::AzureConnection>(options)),
          block_bytes_(std::max<std::size_t>(options.block_bytes, 1)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        detail::ChildListing(folder, from)
            .run(std::bind_front(detail::list_azure_page, azure_->find(folder)), std::ref(visit));
    }

    /// A hierarchical namespace has an order of its own, so it is listed from start to end.
    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        const detail::AzureBlob root = azure_->find(folder);
        const auto is_flat = [&] { return root.container->kind_of_namespace(folder) == detail::Namespace::flat; };
        detail::RangeListing(folder, std::bind_front(detail::list_azure_page, root), is_flat, visit).run();
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        const auto found = azure_->find(path).file_properties();
        if (!found) {
            return std::nullopt;
        }
        return detail::listed_object(detail::parent_path(path), std::string(detail::base_name(path)),
                                     static_cast<std::uint64_t>(found->BlobSize),
                                     detail::time_from(found->LastModified));
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        const detail::ServedRange served(range);
        const Azure::Core::Http::HttpRange wanted{.Offset = static_cast<std::int64_t>(served.first),
                                                  .Length = static_cast<std::int64_t>(served.length)};
        try {
            std::string content = download(path, wanted).content;
            content.resize(std::min<std::uint64_t>(content.size(), range.length));
            return content;
        } catch (const detail::AzureError& error) {
            if (error.status != 416) {
                throw;
            }
            if (!stat(path)) {
                detail::throw_no_such_file(path);  // A directory is an empty blob.
            }
            return {};
        }
    }

    [[nodiscard]] TaggedFile read_tagged(std::string_view path) const { return download(path, {}); }

    [[nodiscard]] detail::AzureWriter create(std::string_view path, WriteMode mode) const {
        return {azure_->find(path), {.is_absent = mode == WriteMode::if_absent}, block_bytes_};
    }

    [[nodiscard]] std::string replace_if(std::string_view path, std::string_view content, std::string_view tag) const {
        detail::AzureWriter file(azure_->find(path), {.tag = tag.empty() ? "\"\"" : std::string(tag)}, block_bytes_);
        file.write(content);
        file.commit();
        return file.etag();
    }

    void move(std::string_view root, std::string_view from, std::string_view to) const {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const detail::AzureBlob folder = azure_->find(root);
        detail::AzureMove(folder.below(from), folder.below(to)).run();
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        return detail::remove_in_batches(paths, traits().delete_batch,
                                         [&] { return detail::AzureDeleteBatch(azure_->find(root)); });
    }

    [[nodiscard]] static StoreTraits traits() { return detail::object_store_traits(detail::azure_batch_blobs); }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const {
        const detail::AzureBlob folder = azure_->find(root);
        const std::string account = "The account " + detail::in_quotes(folder.container->account());
        if (folder.container->has_versions()) {
            return account +
                   " keeps versions, so deleted files take space until a lifecycle rule deletes previous versions.";
        }
        return soft_delete_->get(account, [&]() -> std::string {
            try {
                const auto policy = folder.send(
                    "look up", [&] { return folder.container->service().GetProperties().Value.DeleteRetentionPolicy; });
                const std::string days = detail::counted(static_cast<std::uint64_t>(policy.Days.ValueOr(0)), "day");
                return policy.IsEnabled
                           ? account + " has soft delete, so deleted files take space for " + days + " more."
                           : "";
            } catch (const Error&) {
                return account +
                       " did not say whether it has soft delete. If so, deleted files take space until that period "
                       "ends.";
            }
        });
    }

private:
    [[nodiscard]] TaggedFile download(std::string_view path,
                                      const Azure::Nullable<Azure::Core::Http::HttpRange>& range) const {
        const detail::AzureBlob blob = azure_->find(path);
        detail::azure_blobs::DownloadBlobOptions options;
        options.Range = range;
        return blob.send("read", [&] {
            const auto reply = blob.client().Download(options).Value;
            blob.container->note_version(reply.Details.VersionId);
            if (detail::is_folder_blob(reply.Details.Metadata)) {
                detail::throw_no_such_file(path);
            }
            const std::int64_t first = range.HasValue() ? range.Value().Offset : 0;
            const std::int64_t rest = std::max<std::int64_t>(reply.BlobSize - first, 0);
            std::string content(
                static_cast<std::size_t>(range.HasValue() ? std::min(rest, range.Value().Length.Value()) : rest), '\0');
            const std::size_t received =
                reply.BodyStream->ReadToCount(reinterpret_cast<std::uint8_t*>(content.data()), content.size());
            if (received != content.size() || (received != 0 && reply.ContentRange.Offset != first)) {
                throw Error(ErrorKind::io, path, "cannot read: the store sent another byte range");
            }
            return TaggedFile{.content = std::move(content),
                              .tag = reply.Details.ETag.HasValue() ? reply.Details.ETag.ToString() : ""};
        });
    }

    std::shared_ptr<detail::AzureConnection> azure_;
    std::shared_ptr<detail::PerBucket<std::string>> soft_delete_ = std::make_shared<detail::PerBucket<std::string>>();
    std::size_t block_bytes_;
};

/// Lets `stores` open "abfss://", "abfs://", "wasbs://", "wasb://", "az://", "azure://" and "adl://" URLs, and the
/// "https://" URL of a blob. All go over TLS unless the endpoint says otherwise.
inline void add_azure(Stores& stores, const AzureOptions& options = {}) {
    stores.add({.schemes = detail::azure_store.all_schemes(),
                .open = detail::sharing_clients([options](const StoreProperties& properties) {
                    return AnyFs(AzureFs(azure_options_from(properties, options)));
                }),
                .canonical =
                    [options](const std::string& url) {
                        const detail::ObjectPath path("abfss", url);
                        return join_path("abfss://" + detail::AzureSettings(options).with_account(path.bucket, url),
                                         path.key);
                    },
                .takes_signatures = true});
}

}  // namespace dredge
