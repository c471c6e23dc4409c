#pragma once

#include <dredge/core/error.hpp>

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace dredge::detail {

inline std::string compress_avro_block(std::string_view block, std::string_view codec) {
    std::string stored(block.size() + (block.size() / 4) + 512, '\0');
    if (codec == "deflate") {
        const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> state(
            libdeflate_alloc_compressor(1), libdeflate_free_compressor);
        stored.resize(
            libdeflate_deflate_compress(state.get(), block.data(), block.size(), stored.data(), stored.size()));
    } else if (codec == "zstandard") {
        stored.resize(ZSTD_compress(stored.data(), stored.size(), block.data(), block.size(), 1));
    } else if (codec == "snappy") {
        snappy::Compress(block.data(), block.size(), &stored);
        const std::uint32_t checksum = libdeflate_crc32(0, block.data(), block.size());
        for (const unsigned shift : {24U, 16U, 8U, 0U}) {
            stored += static_cast<char>(checksum >> shift);
        }
    } else {
        stored = block;
    }
    return stored;
}

}  // namespace dredge::detail
