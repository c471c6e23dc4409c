#pragma once

#include <zstd.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::detail {

/// Bytes that are kept for later, compressed if that is asked for.
class PackedBytes {
public:
    PackedBytes(std::string_view content, bool compress) : size_(content.size()), is_compressed_(compress) {
        if (!compress) {
            stored_ = content;
            return;
        }
        stored_.resize(ZSTD_compressBound(size_));
        stored_.resize(checked(ZSTD_compress(stored_.data(), stored_.size(), content.data(), size_, -1)));
        stored_.shrink_to_fit();
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t stored_bytes() const { return stored_.size(); }

    [[nodiscard]] std::string part(std::size_t offset, std::size_t length) const {
        if (!is_compressed_) {
            return stored_.substr(offset, length);
        }
        std::string content(size_, '\0');
        checked(ZSTD_decompress(content.data(), size_, stored_.data(), stored_.size()));
        return std::move(content.erase(0, offset).erase(std::min(length, size_ - offset)));
    }

private:
    /// With buffers of these sizes, only its own allocations can fail.
    static std::size_t checked(std::size_t result) {
        if (ZSTD_isError(result) != 0) {
            throw std::bad_alloc();
        }
        return result;
    }

    std::string stored_;
    std::size_t size_;
    bool is_compressed_;
};

}  // namespace dredge::detail
