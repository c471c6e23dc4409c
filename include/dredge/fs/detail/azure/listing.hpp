#pragma once

#include <dredge/fs/detail/azure/connection.hpp>
#include <dredge/fs/detail/object/pages.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::detail {

/// Whether the folder, or one above it, is a file. With a hierarchical namespace, listing it is then an error.
inline bool passes_through_a_file(AzureBlob folder) {
    for (folder.key = without_final_slashes(folder.key); !folder.key.empty() && folder.key != "/";
         folder.key = parent_path(folder.key)) {
        if (folder.file_properties()) {
            return true;
        }
    }
    return false;
}

inline azure_blobs::ListBlobsOptions azure_list_options(const AzureBlob& folder, const KeyQuery& query) {
    azure_blobs::ListBlobsOptions options;
    options.Include = azure_blobs::Models::ListBlobsIncludeFlags::Metadata;
    const std::string prefix = key_prefix(folder.key);
    if (!prefix.empty() || !query.prefix.empty()) {
        options.Prefix = prefix + query.prefix;
    }
    // Azure's orders agree with ours only above "/" and within ASCII. Only flat accounts are listed by range.
    std::string_view from = query.from;
    from = query.is_flat ? from : take_while(from, [](char letter) { return letter > '/' && letter < '\x7F'; });
    if (!query.token.empty()) {
        options.ContinuationToken = query.token;
    } else if (!from.empty() && !folder.container->is_onelake()) {  // OneLake may answer it with a false empty page.
        options.StartFrom = prefix + std::string(from);
    }
    return options;
}

template <class Reply>
KeyPage azure_page_of(const AzureBlob& folder, const Reply& reply) {
    if (reply.BlobContainerName.empty() && reply.Blobs.empty()) {
        throw Error(ErrorKind::io, folder.path, "cannot list: the reply is not a listing");
    }
    const std::string prefix = key_prefix(folder.key);
    KeyPage page{.token = reply.NextPageToken.ValueOr("")};
    for (const azure_blobs::Models::BlobItem& blob : reply.Blobs) {
        folder.container->note_version(blob.VersionId);
        const std::string key = is_folder_blob(blob.Details.Metadata) ? key_prefix(blob.Name) : blob.Name;
        page.entries.push_back(listed_object(folder.path, key_below(prefix, key, folder.path),
                                             static_cast<std::uint64_t>(blob.BlobSize),
                                             time_from(blob.Details.LastModified)));
    }
    if constexpr (requires { reply.BlobPrefixes; }) {
        for (const std::string& child : reply.BlobPrefixes) {
            page.entries.push_back({.name = key_below(prefix, child, folder.path), .kind = FileKind::folder});
        }
    }
    return page;
}

inline KeyPage list_azure_page(const AzureBlob& folder, const KeyQuery& query) {
    const azure_blobs::ListBlobsOptions options = azure_list_options(folder, query);
    const azure_blobs::BlobContainerClient& client = folder.container->blobs();
    try {
        return folder.send("list", [&] {
            return query.is_flat ? azure_page_of(folder, client.ListBlobs(options))
                                 : azure_page_of(folder, client.ListBlobsByHierarchy("/", options));
        });
    } catch (const AzureError& error) {
        const bool is_about_the_path =
            error.status >= 400 && error.status < 500 && !error.is_denied() && error.code != "ContainerNotFound";
        if (is_about_the_path && query.token.empty() && passes_through_a_file(folder)) {
            return {};
        }
        if (error.kind() == ErrorKind::not_found) {
            throw Error(ErrorKind::io, error.path(), error.message());
        }
        throw;
    }
}

}  // namespace dredge::detail
