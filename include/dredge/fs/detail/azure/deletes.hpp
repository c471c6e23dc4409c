#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/fs/detail/azure/connection.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

inline constexpr std::size_t azure_batch_blobs = 256;

inline Removal removal_from(const AzureError& error) {
    return error.kind() == ErrorKind::not_found ? Removal{Removal::Outcome::missing}
                                                : Removal{Removal::Outcome::failed, error.message()};
}

/// A blob with snapshots is a failure: they are not ours to delete.
inline Removal delete_blob(const AzureBlob& blob, const Azure::ETag& only_if = {}) {
    azure_blobs::DeleteBlobOptions options;
    options.AccessConditions.IfMatch = only_if;
    try {
        blob.send("delete", [&] { return blob.client().Delete(options); });
        return {};
    } catch (const AzureError& error) {
        return removal_from(error);
    }
}

/// Only with a hierarchical namespace does a directory outlive its files.
inline Removal delete_empty_directory(const AzureBlob& folder) {
    try {
        if (folder.container->kind_of_namespace(folder.path) != Namespace::hierarchical) {
            return {Removal::Outcome::missing};
        }
        const std::string key(without_final_slashes(folder.key));
        // The request would delete a file of that name as well.
        const auto found = folder.container->properties(key, folder.path);
        if (!found || !is_folder_blob(found->Metadata)) {
            return {Removal::Outcome::missing};
        }
        folder.send("delete", [&] { return folder.container->files().GetDirectoryClient(key).DeleteEmpty(); });
        return {};
    } catch (const AzureError& error) {
        return error.code == "DirectoryNotEmpty" ? Removal{Removal::Outcome::missing} : removal_from(error);
    }
}

/// One request's worth of deletes, for `remove_in_batches`.
class AzureDeleteBatch {
public:
    explicit AzureDeleteBatch(AzureBlob root) : root_(std::move(root)) {}

    void add(std::string_view path, Removal& result) {
        if (path.ends_with('/')) {
            result = delete_empty_directory(root_.below(path));
        } else {
            waiting_.emplace_back(root_.below(path), &result);
        }
    }

    /// What the batch does not settle is deleted singly, with retries. Some accounts and tokens refuse batches.
    void send() && {
        try {
            if (waiting_.size() > 1) {
                waiting_ = root_.send("delete", [&] { return send_together(); });
            }
        } catch (const AzureError& error) {
            if (error.status >= 500 && error.status != 501) {
                for (const auto& [blob, result] : std::exchange(waiting_, {})) {
                    *result = removal_from(error);
                }
            }
        }
        parallel_waits(waiting_.size(), 0,
                       [&](std::size_t i) { *waiting_[i].second = delete_blob(waiting_[i].first); });
    }

private:
    using Deletes = std::vector<std::pair<AzureBlob, Removal*>>;

    /// Returns what is not settled.
    [[nodiscard]] Deletes send_together() const {
        const azure_blobs::BlobContainerClient& client = root_.container->blobs();
        auto batch = client.CreateBatch();  // The replies point into it.
        std::vector<Azure::Storage::DeferredResponse<azure_blobs::Models::DeleteBlobResult>> replies;
        replies.reserve(waiting_.size());
        for (const auto& [blob, result] : waiting_) {
            replies.push_back(batch.DeleteBlob(blob.key));
        }
        client.SubmitBatch(batch, {}, AzureBatchCheck::expecting(replies.size()));
        Deletes unsettled;
        for (std::size_t i = 0; i < replies.size(); ++i) {
            try {
                replies[i].GetResponse();
            } catch (const std::exception& failure) {
                const auto* const reply = dynamic_cast<const Azure::Core::RequestFailedException*>(&failure);
                if (reply != nullptr && reply->ErrorCode == "BlobNotFound") {
                    *waiting_[i].second = {Removal::Outcome::missing};
                } else {
                    unsettled.push_back(waiting_[i]);
                }
            }
        }
        return unsettled;
    }

    AzureBlob root_;
    Deletes waiting_;
};

}  // namespace dredge::detail
