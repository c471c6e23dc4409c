#pragma once

#include <dredge/core/error.hpp>

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace dredge::detail {

constexpr bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Decompresses the pieces of one file into a buffer that it reuses, so each result is valid until
/// the next call. Throws `corrupt`, or `limit_exceeded` for a piece that grows past `max_bytes`.
class Decompressor {
public:
    /// `path` is for messages, and must outlive the object.
    Decompressor(std::string_view path, std::size_t max_bytes) : path_(path), max_bytes_(max_bytes) {}

    /// Deflate with no header.
    std::string_view deflate(std::string_view input) {
        reserve(std::min(max_bytes_, input.size() * usual_ratio));
        while (true) {
            std::size_t size = 0;
            const auto result =
                libdeflate_deflate_decompress(inflater(), input.data(), input.size(), buffer_.get(), capacity_, &size);
            if (result == LIBDEFLATE_SUCCESS) {
                return {buffer_.get(), size};
            }
            require(result == LIBDEFLATE_INSUFFICIENT_SPACE, "deflate");
            grow(0);
        }
    }

    /// One gzip member, or several in a row.
    std::string_view gzip(std::string_view input) {
        reserve(std::min(max_bytes_, input.size() * usual_ratio));
        std::size_t size = 0;
        while (!input.empty()) {
            std::size_t taken = 0;
            std::size_t made = 0;
            const auto result = libdeflate_gzip_decompress_ex(inflater(), input.data(), input.size(),
                                                              buffer_.get() + size, capacity_ - size, &taken, &made);
            if (result == LIBDEFLATE_SUCCESS) {
                input.remove_prefix(taken);
                size += made;
            } else {
                require(result == LIBDEFLATE_INSUFFICIENT_SPACE, "gzip");
                grow(size);
            }
        }
        return {buffer_.get(), size};
    }

    /// Snappy with no framing.
    std::string_view snappy(std::string_view input) {
        std::size_t size = 0;
        require(snappy::GetUncompressedLength(input.data(), input.size(), &size), "snappy");
        reserve(size);
        require(snappy::RawUncompress(input.data(), input.size(), buffer_.get()), "snappy");
        return {buffer_.get(), size};
    }

    /// Zstandard frames, which need not state their size.
    std::string_view zstandard(std::string_view input) {
        if (!zstd_) {
            zstd_.reset(allocated(ZSTD_createDCtx()));
        }
        ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
        reserve(std::min(max_bytes_, input.size() * usual_ratio));
        ZSTD_inBuffer source{input.data(), input.size(), 0};
        for (std::size_t size = 0;;) {
            ZSTD_outBuffer target{buffer_.get(), capacity_, size};
            const std::size_t pending = ZSTD_decompressStream(zstd_.get(), &target, &source);
            require(ZSTD_isError(pending) == 0, "zstandard");
            size = target.pos;
            if (pending == 0 && source.pos == source.size) {
                return {buffer_.get(), size};
            }
            if (size == capacity_) {
                grow(size);
            } else {
                require(source.pos < source.size, "zstandard");
            }
        }
    }

private:
    static constexpr std::size_t usual_ratio = 8;
    static constexpr std::size_t least_bytes = std::size_t{16} << 10U;

    struct Free {
        void operator()(libdeflate_decompressor* state) const { libdeflate_free_decompressor(state); }
        void operator()(ZSTD_DCtx* state) const { ZSTD_freeDCtx(state); }
    };

    template <class State>
    static State* allocated(State* state) {
        if (state == nullptr) {
            throw std::bad_alloc();
        }
        return state;
    }

    libdeflate_decompressor* inflater() {
        if (!deflate_) {
            deflate_.reset(allocated(libdeflate_alloc_decompressor()));
        }
        return deflate_.get();
    }

    void require(bool is_sound, const char* codec) const {
        if (!is_sound) {
            throw Error(ErrorKind::corrupt, path_, std::string("the ") + codec + " data is damaged or cut short");
        }
    }

    /// Keeps the first `used` bytes.
    void reserve(std::size_t bytes, std::size_t used = 0) {
        if (bytes > max_bytes_) {
            throw Error(ErrorKind::limit_exceeded, path_,
                        "compressed data expands past the limit of " + std::to_string(max_bytes_) + " bytes");
        }
        if (bytes > capacity_ || !buffer_) {
            capacity_ = std::min(max_bytes_, std::max(bytes, least_bytes));
            auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
            std::copy_n(buffer_.get(), used, larger.get());
            buffer_ = std::move(larger);
        }
    }

    void grow(std::size_t used) {
        reserve(capacity_ == max_bytes_ ? max_bytes_ + 1 : std::min(max_bytes_, capacity_ * 4), used);
    }

    std::string_view path_;
    std::size_t max_bytes_;
    std::unique_ptr<char[]> buffer_;
    std::size_t capacity_ = 0;
    std::unique_ptr<libdeflate_decompressor, Free> deflate_;
    std::unique_ptr<ZSTD_DCtx, Free> zstd_;
};

}  // namespace dredge::detail
