#pragma once

#include <dredge/rewrite/detail/common.hpp>

#include <arrow/util/compression.h>
#include <parquet/types.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string_view>

namespace dredge::rewrite::detail {

using Codec = parquet::Compression::type;

/// Making one costs more than a small page does, so each thread keeps its own.
inline arrow::util::Codec& codec_for(Codec codec) {
    thread_local std::map<Codec, std::unique_ptr<arrow::util::Codec>> codecs;
    std::unique_ptr<arrow::util::Codec>& known = codecs[codec];
    return known ? *known : *(known = parquet::GetCodec(codec));
}

inline Bytes decompressed(Codec codec, const Bytes& stored, std::size_t plain_bytes) {
    if (codec == Codec::UNCOMPRESSED) {
        return stored;
    }
    const auto plain = allocate(plain_bytes);
    if (plain_bytes != 0) {
        const std::string_view bytes = stored.view;
        const std::int64_t found = unwrap(
            codec_for(codec).Decompress(std::ssize(bytes), data_of(bytes), plain->size(), plain->mutable_data()), "");
        if (found != plain->size()) {
            throw_damaged("a page is shorter than it says");
        }
    }
    return Bytes::of(plain);
}

inline Bytes compressed(Codec codec, std::string_view plain) {
    if (codec == Codec::UNCOMPRESSED) {
        const auto copy = allocate(plain.size());
        std::ranges::copy(plain, copy->mutable_data_as<char>());
        return Bytes::of(copy);
    }
    arrow::util::Codec& packer = codec_for(codec);
    const auto room = allocate(static_cast<std::size_t>(packer.MaxCompressedLen(std::ssize(plain), data_of(plain))));
    const std::int64_t size =
        unwrap(packer.Compress(std::ssize(plain), data_of(plain), room->size(), room->mutable_data()), "");
    // Pages wait for their row group, and the room is for the worst case.
    return Bytes::of(unwrap(room->CopySlice(0, size), ""));
}

}  // namespace dredge::rewrite::detail
