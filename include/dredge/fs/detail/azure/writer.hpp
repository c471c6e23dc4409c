#pragma once

#include <dredge/fs/detail/azure/connection.hpp>
#include <dredge/fs/detail/object/conditions.hpp>

#include <azure/core/base64.hpp>
#include <azure/core/cryptography/hash.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Sends a small file in one request and a large one in blocks, holding one block in memory.
/// Azure drops blocks that are never committed, after a week.
class AzureWriter {
public:
    AzureWriter(AzureBlob target, Condition condition, std::size_t block_bytes)
        : target_(std::move(target)), condition_(std::move(condition)), block_bytes_(block_bytes) {}

    void write(std::string_view bytes) {
        require_unbroken();
        while (buffer_.size() + bytes.size() > block_bytes_) {
            const std::size_t room = block_bytes_ - buffer_.size();
            buffer_.insert(buffer_.end(), bytes.begin(), bytes.begin() + room);
            bytes.remove_prefix(room);
            stage_block();
        }
        buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
    }

    void commit() {
        require_unbroken();
        if (!blocks_.empty()) {
            stage_block();
        }
        try {
            etag_ = target_.send("write", [&] { return blocks_.empty() ? upload() : commit_blocks(); });
        } catch (const AzureError& error) {
            settle(error);
        }
    }

    /// Of the committed file.
    [[nodiscard]] std::string etag() const { return etag_.ToString(); }

private:
    static constexpr const char* id_key = "dredge_writer";  // A name with a dash is not allowed.

    void require_unbroken() const {
        if (lost_a_block_) {
            throw Error(ErrorKind::io, target_.path, "cannot write: an earlier part of the file failed to upload");
        }
    }

    [[nodiscard]] Azure::Storage::ContentHash hash_of_buffer() const {
        return {.Value = Azure::Core::Cryptography::Md5Hash().Final(buffer_.data(), buffer_.size()),
                .Algorithm = Azure::Storage::HashAlgorithm::Md5};
    }

    template <class Options>
    [[nodiscard]] Options commit_options() const {
        Options options;
        options.Metadata[id_key] = writer_id_;
        if (condition_.tag) {
            options.AccessConditions.IfMatch = Azure::ETag(*condition_.tag);
        } else if (condition_.is_absent) {
            options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
        }
        return options;
    }

    [[nodiscard]] Azure::ETag upload() const {
        auto options = commit_options<azure_blobs::UploadBlockBlobOptions>();
        options.TransactionalContentHash = hash_of_buffer();
        Azure::Core::IO::MemoryBodyStream body(buffer_);
        return confirmed(target_.client().Upload(body, options).Value.ETag);
    }

    [[nodiscard]] Azure::ETag commit_blocks() const {
        return confirmed(target_.client()
                             .CommitBlockList(blocks_, commit_options<azure_blobs::CommitBlockListOptions>())
                             .Value.ETag);
    }

    [[nodiscard]] Azure::ETag confirmed(Azure::ETag etag) const {
        if (!etag.HasValue()) {
            throw Error(ErrorKind::io, target_.path, "cannot write: the store did not confirm the upload");
        }
        return etag;
    }

    /// Racing writers share one set of uncommitted blocks, so the ids are our own.
    void stage_block() {
        lost_a_block_ = true;
        const std::string id = writer_id_ + zero_padded(std::ssize(blocks_), 6);
        blocks_.push_back(Azure::Core::Convert::Base64Encode({id.begin(), id.end()}));
        azure_blobs::StageBlockOptions options;
        options.TransactionalContentHash = hash_of_buffer();
        target_.send("write", [&] {
            Azure::Core::IO::MemoryBodyStream body(buffer_);
            return target_.client().StageBlock(blocks_.back(), body, options);
        });
        buffer_.clear();
        // Azure allows 50,000 blocks, so they grow as the file does.
        block_bytes_ *= blocks_.size() % 10'000 == 0 ? 2 : 1;
        lost_a_block_ = false;
    }

    /// A racing writer's commit also discards our blocks.
    void settle(const AzureError& error) {
        const bool has_lost_blocks = error.code == "InvalidBlockList";
        if (condition_.tag && error.kind() == ErrorKind::not_found) {
            condition_.fail(target_.path);
        }
        if (!condition_.is_set() || (!error.is_condition_false() && !has_lost_blocks)) {
            throw Error(error);
        }
        const StopScope finishing = StopScope::finishing();
        const auto holder = target_.file_properties();
        if (holder && holder->Metadata.contains(id_key) && holder->Metadata.at(id_key) == writer_id_) {
            etag_ = holder->ETag;
        } else if (holder || !has_lost_blocks) {
            condition_.fail(target_.path);
        } else {
            throw Error(error);
        }
    }

    AzureBlob target_;
    Condition condition_;
    std::size_t block_bytes_;
    std::string writer_id_ = new_writer_id();
    std::vector<std::uint8_t> buffer_;
    std::vector<std::string> blocks_;
    Azure::ETag etag_;
    bool lost_a_block_ = false;
};

}  // namespace dredge::detail
