#pragma once

#include <dredge/core/detail/big_endian.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <memory>
#include <new>
#include <string>
#include <string_view>

namespace dredge::detail {

using Deflater = std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)>;

inline Deflater new_deflater(int level) {
    Deflater state(libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!state) {
        throw std::bad_alloc();
    }
    return state;
}

inline std::string gzip(std::string_view text, int level = 6) {
    const Deflater state = new_deflater(level);
    std::string bytes(libdeflate_gzip_compress_bound(state.get(), text.size()), '\0');
    bytes.resize(libdeflate_gzip_compress(state.get(), text.data(), text.size(), bytes.data(), bytes.size()));
    bytes.shrink_to_fit();
    return bytes;
}

/// At the fastest level of each codec. Throws `unsupported` for another.
inline std::string compress_avro_block(std::string_view block, std::string_view codec) {
    std::string stored;
    if (codec == "null") {
        stored = block;
    } else if (codec == "deflate") {
        thread_local const Deflater state = new_deflater(1);
        stored.resize(libdeflate_deflate_compress_bound(state.get(), block.size()));
        stored.resize(
            libdeflate_deflate_compress(state.get(), block.data(), block.size(), stored.data(), stored.size()));
    } else if (codec == "zstandard") {
        stored.resize(ZSTD_compressBound(block.size()));
        stored.resize(ZSTD_compress(stored.data(), stored.size(), block.data(), block.size(), 1));
    } else if (codec == "snappy") {
        snappy::Compress(block.data(), block.size(), &stored);
        stored += big_endian_bytes(libdeflate_crc32(0, block.data(), block.size()));
    } else {
        throw Error(ErrorKind::unsupported, "", "Dredge cannot write the Avro codec " + in_quotes(codec));
    }
    return stored;
}

}  // namespace dredge::detail
