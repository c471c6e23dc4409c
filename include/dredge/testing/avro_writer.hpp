#pragma once

#include <dredge/codec/avro/encoder.hpp>
#include <dredge/codec/detail/compress.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// Makes Avro test input. Unlike `avro::Writer` it checks nothing, so that the input can be wrong.
namespace dredge::testing {

/// Builds the bytes of one datum.
using AvroDatum = avro::Encoder;

struct AvroFileOptions {
    std::string codec = "null";  ///< Or "deflate", "snappy" or "zstandard".
    std::size_t block_records = 100;
    std::map<std::string, std::string> metadata{};
};

/// A container file of `records`, each the bytes of one datum.
[[nodiscard]] inline std::string avro_file(std::string_view schema, std::span<const std::string> records,
                                           AvroFileOptions options = {}) {
    constexpr std::string_view sync = "dredge-sync-mark";
    options.metadata["avro.schema"] = schema;
    options.metadata["avro.codec"] = options.codec;
    AvroDatum file;
    file.add_fixed("Obj\x01").add_long(std::ssize(options.metadata));
    for (const auto& [key, value] : options.metadata) {
        file.add_bytes(key).add_bytes(value);
    }
    file.add_long(0).add_fixed(sync);
    while (!records.empty()) {
        const auto batch = records.first(std::min(options.block_records, records.size()));
        std::string block;
        for (const std::string& record : batch) {
            block += record;
        }
        file.add_long(std::ssize(batch))
            .add_bytes(dredge::detail::compress_avro_block(block, options.codec))
            .add_fixed(sync);
        records = records.subspan(batch.size());
    }
    return std::move(file.bytes);
}

}  // namespace dredge::testing
