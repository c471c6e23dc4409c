#pragma once

#include <dredge/rewrite/detail/common.hpp>

#include <arrow/util/compression.h>
#include <parquet/types.h>
#include <snappy.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::rewrite::detail {

using Codec = parquet::Compression::type;

/// Making one costs more than a small page does, so each thread keeps its own.
inline arrow::util::Codec& codec_for(Codec codec) {
    thread_local std::map<Codec, std::unique_ptr<arrow::util::Codec>> codecs;
    std::unique_ptr<arrow::util::Codec>& known = codecs[codec];
    return known ? *known : *(known = parquet::GetCodec(codec));
}

/// Returns whether it filled the room exactly.
inline bool decompress_into(const Room& room, Codec codec, std::string_view stored) {
    const std::string_view plain = room.bytes.view;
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

inline Bytes compressed(Codec codec, std::string_view plain) {
    if (codec == Codec::UNCOMPRESSED) {
        return Bytes::of(std::string(plain));
    }
    arrow::util::Codec& packer = codec_for(codec);
    const std::int64_t most = packer.MaxCompressedLen(std::ssize(plain), data_of(plain));
    const Room room(static_cast<std::size_t>(most));
    const std::int64_t size = unwrap(packer.Compress(std::ssize(plain), data_of(plain), most, room.data()), "");
    // Pages wait for their row group, and the room is for the worst case.
    return Bytes::of(std::string(room.start, static_cast<std::size_t>(size)));
}

}  // namespace dredge::rewrite::detail
