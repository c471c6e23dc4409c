#pragma once

#include <dredge/codec/detail/compress.hpp>
#include <dredge/rewrite/detail/common.hpp>

#include <arrow/util/compression.h>
#include <parquet/types.h>
#include <snappy.h>
#include <sys/uio.h>
#include <zstd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace dredge::rewrite::detail {

using Codec = parquet::Compression::type;

inline Codec codec_named(const std::string& name) {
    const std::map<std::string, Codec> known{{"none", Codec::UNCOMPRESSED}, {"uncompressed", Codec::UNCOMPRESSED},
                                             {"snappy", Codec::SNAPPY},     {"gzip", Codec::GZIP},
                                             {"brotli", Codec::BROTLI},     {"zstd", Codec::ZSTD},
                                             {"lz4", Codec::LZ4_HADOOP},    {"lz4_raw", Codec::LZ4}};
    const auto found = known.find(lower_case(name));
    if (found == known.end()) {
        throw Error(ErrorKind::unsupported, "", "Dredge cannot write the codec " + in_quotes(name));
    }
    return found->second;
}

/// Making one costs more than a small page does, so each thread keeps its own.
inline arrow::util::Codec& codec_for(Codec codec, std::optional<int> level = std::nullopt) {
    thread_local std::map<std::pair<Codec, std::optional<int>>, std::unique_ptr<arrow::util::Codec>> codecs;
    std::unique_ptr<arrow::util::Codec>& known = codecs[{codec, level}];
    if (!known) {
        const bool has_level = level && arrow::util::Codec::SupportsCompressionLevel(codec);
        known = has_level ? parquet::GetCodec(codec, *level) : parquet::GetCodec(codec);
    }
    return *known;
}

/// Arrow makes a new context for each page.
template <auto make, auto release>
auto* context_of_thread() {
    thread_local const std::unique_ptr<std::remove_pointer_t<decltype(make())>, decltype(release)> context(make(),
                                                                                                           release);
    return context ? context.get() : throw std::bad_alloc();
}

/// Returns whether it filled the room exactly.
inline bool decompress_into(const Room& room, Codec codec, std::string_view stored) {
    const std::string_view plain = room.bytes.view;
    if (codec == Codec::ZSTD) {
        return ZSTD_decompressDCtx(context_of_thread<ZSTD_createDCtx, ZSTD_freeDCtx>(), room.start, plain.size(),
                                   stored.data(), stored.size()) == plain.size();
    }
    // Arrow is left with the rare pages that are several gzip members, or have zlib's header.
    if (codec == Codec::GZIP &&
        libdeflate_gzip_decompress(context_of_thread<libdeflate_alloc_decompressor, libdeflate_free_decompressor>(),
                                   stored.data(), stored.size(), room.start, plain.size(),
                                   nullptr) == LIBDEFLATE_SUCCESS) {
        return true;
    }
    if (codec != Codec::SNAPPY) {
        const auto found =
            codec_for(codec).Decompress(std::ssize(stored), data_of(stored), std::ssize(plain), room.data());
        return unwrap(found, "") == std::ssize(plain);
    }
    // On columns, this is twice as fast as the function that Arrow calls.
    const iovec target{room.start, plain.size()};
    std::size_t stated = 0;
    return snappy::GetUncompressedLength(stored.data(), stored.size(), &stated) && stated == plain.size() &&
           snappy::RawUncompressToIOVec(stored.data(), stored.size(), &target, 1);
}

inline Bytes decompressed(Codec codec, const Bytes& stored, std::size_t plain_bytes) {
    if (codec == Codec::UNCOMPRESSED) {
        return stored;
    }
    Room plain(plain_bytes);
    if (plain_bytes != 0 && !decompress_into(plain, codec, stored.view)) {
        throw_damaged("a page does not decompress to the size that its header gives");
    }
    return std::move(plain.bytes);
}

inline std::int64_t pack_zstd(const Room& room, std::string_view plain, int level) {
    const std::size_t size = ZSTD_compressCCtx(context_of_thread<ZSTD_createCCtx, ZSTD_freeCCtx>(), room.start,
                                               room.bytes.view.size(), plain.data(), plain.size(), level);
    if (ZSTD_isError(size) != 0) {
        throw Error(ErrorKind::io, "", std::string("zstd cannot compress a page: ") + ZSTD_getErrorName(size));
    }
    return static_cast<std::int64_t>(size);
}

/// Here it compresses about as well as zlib's 6, which is Java's default.
inline constexpr int usual_gzip_level = 5;

inline Bytes compressed(Codec codec, std::string_view plain, std::optional<int> level = std::nullopt) {
    if (codec == Codec::UNCOMPRESSED) {
        return Bytes::of(std::string(plain));
    }
    if (codec == Codec::GZIP) {
        return Bytes::of(dredge::detail::gzip(plain, level && *level >= 0 ? std::min(*level, 9) : usual_gzip_level));
    }
    arrow::util::Codec& packer = codec_for(codec, level);
    const std::int64_t most = packer.MaxCompressedLen(std::ssize(plain), data_of(plain));
    const Room room(static_cast<std::size_t>(most));
    const std::int64_t size = codec == Codec::ZSTD
                                  ? pack_zstd(room, plain, packer.compression_level())
                                  : unwrap(packer.Compress(std::ssize(plain), data_of(plain), most, room.data()), "");
    // Pages wait for their row group, and the room is for the worst case.
    return Bytes::of(std::string(room.start, static_cast<std::size_t>(size)));
}

}  // namespace dredge::rewrite::detail
