#pragma once

#include <dredge/fs/detail/azure/deletes.hpp>
#include <dredge/fs/detail/object/conditions.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace dredge::detail {

/// Gives a blob a free name: by a rename if the namespace is hierarchical, and otherwise by a copy on the server.
class AzureMove {
public:
    AzureMove(AzureBlob source, AzureBlob target) : source_(std::move(source)), target_(std::move(target)) {}

    void run() && {
        auto found = source_.file_properties();
        if (!found) {
            throw_no_such_file(source_.path);
        }
        original_ = std::move(*found);
        // So that whatever has the name after a lost reply is new.
        if (target_.container->properties(target_.key, target_.path)) {
            throw_name_taken(target_.path);
        }
        if (source_.container->kind_of_namespace(source_.path) == Namespace::hierarchical) {
            rename();
            return;
        }
        start_copy();
        await_copy();
        const StopScope finishing = StopScope::finishing();
        require_original_gone(delete_blob(source_, original_.ETag), source_.path);
    }

private:
    using Properties = azure_blobs::Models::BlobProperties;

    void rename() const {
        const azure_files::DataLakeFileSystemClient& files = source_.container->files();
        azure_files::RenameFileOptions options;
        options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
        options.SourceAccessConditions.IfMatch = original_.ETag;
        const auto send = [&] {
            source_.send("move", [&] { return files.RenameFile(source_.key, target_.key, options); });
        };
        try {
            try {
                send();
            } catch (const AzureError& error) {
                if (error.code != "RenameDestinationParentPathNotFound") {
                    throw;
                }
                target_.send("make the folder", [&] {
                    return files.GetDirectoryClient(std::string(parent_path(target_.key))).CreateIfNotExists();
                });
                send();
            }
        } catch (const AzureError& error) {
            const StopScope finishing = StopScope::finishing();
            const auto arrived = target_.file_properties();
            if (!arrived) {
                throw Error(error);
            }
            if (arrived->BlobSize != original_.BlobSize || source_.file_properties()) {
                throw_name_taken(target_.path);
            }
        }
    }

    /// A copy takes over the metadata by itself, but not the tags or the tier.
    void start_copy() {
        azure_blobs::StartBlobCopyFromUriOptions options;
        options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
        options.SourceAccessConditions.IfMatch = original_.ETag;
        if (!original_.IsAccessTierInferred.ValueOr(false)) {
            options.AccessTier = original_.AccessTier;
        }
        if (original_.TagCount.ValueOr(0) != 0) {
            options.Tags = source_.send("read the tags", [&] { return source_.client().GetTags().Value; });
        }
        try {
            copy_id_ = source_.send("copy", [&] {
                const auto copy = target_.client().StartCopyFromUri(source_.client().GetUrl(), options);
                return copy.GetRawResponse().GetHeaders().at("x-ms-copy-id");
            });
        } catch (const AzureError& error) {
            // `await_copy` tells our own first try from another writer's file.
            if (!error.is_condition_false() && error.code != "PendingCopyOperation") {
                throw;
            }
        }
    }

    [[nodiscard]] bool is_our_copy(const Properties& found) const {
        const auto without_query = [](const std::string& url) { return percent_decode(url.substr(0, url.find('?'))); };
        return found.CopyStatus.HasValue() && without_query(found.CopySource.ValueOr("")).ends_with("/" + source_.key);
    }

    void await_copy() const {
        using azure_blobs::Models::CopyStatus;
        const StopScope finishing = StopScope::finishing();
        for (std::int64_t look = 0;; ++look) {
            const auto found = target_.file_properties();
            if (!found) {
                throw Error(ErrorKind::io, source_.path, "cannot copy: the store did not confirm it");
            }
            if (!is_our_copy(*found)) {
                throw_name_taken(target_.path);
            }
            if (found->CopyStatus.Value() != CopyStatus::Pending) {
                require_true_copy(*found);
                return;
            }
            if (!sleep_unless_stopped(source_.container->retries().clock, Backoff{}.pause(look))) {
                target_.send("stop the copy",
                             [&] { return target_.client().AbortCopyFromUri(found->CopyId.ValueOr("")); });
                discard_copy({ErrorKind::cancelled, source_.path, "stopped while it was being copied"});
            }
        }
    }

    void require_true_copy(const Properties& copy) const {
        if (copy.CopyStatus.Value() != azure_blobs::Models::CopyStatus::Success ||
            copy.BlobSize != original_.BlobSize) {
            discard_copy({ErrorKind::io, source_.path,
                          "cannot copy: " + copy.CopyStatusDescription.ValueOr("it did not complete")});
        }
        if (const std::string scope = original_.EncryptionScope.ValueOr("");
            !scope.empty() && copy.EncryptionScope.ValueOr("") != scope) {
            discard_copy({ErrorKind::io, source_.path,
                          "cannot move: a copy would lose its encryption scope, " + in_quotes(scope)});
        }
    }

    /// A copy that did not complete leaves an empty blob. It stays unless it is certainly this move's.
    [[noreturn]] void discard_copy(const Error& cause) const {
        if (const auto found = target_.file_properties(); found && found->CopyId.ValueOr("") == copy_id_) {
            static_cast<void>(delete_blob(target_, found->ETag));
        }
        throw cause;
    }

    AzureBlob source_;
    AzureBlob target_;
    Properties original_;
    std::optional<std::string> copy_id_;
};

}  // namespace dredge::detail
