#pragma once

#include <dredge/core/error.hpp>
#include <dredge/testing/detail/avro_blocks.hpp>

#include <libdeflate.h>
#include <snappy.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

// Just enough of an Avro writer to make test input. Nothing is checked against a schema.
namespace dredge::testing {

/// Builds the bytes of one datum.
struct AvroDatum {
    std::string bytes{};

    /// Also an int, an enum, the branch of a union, and the item count of a block.
    AvroDatum& add_long(std::int64_t value) {
        auto bits = (static_cast<std::uint64_t>(value) << 1U) ^ static_cast<std::uint64_t>(value >> 63);
        for (; bits >= 0x80; bits >>= 7U) {
            bytes += static_cast<char>(bits | 0x80U);
        }
        bytes += static_cast<char>(bits);
        return *this;
    }

    AvroDatum& add_fixed(std::string_view value) {
        bytes += value;
        return *this;
    }

    /// Also a string.
    AvroDatum& add_bytes(std::string_view value) {
        return add_long(static_cast<std::int64_t>(value.size())).add_fixed(value);
    }

    AvroDatum& add_boolean(bool value) { return add_fixed({value ? "\1" : "\0", 1}); }
    AvroDatum& add_float(float value) { return add_fixed({std::bit_cast<std::array<char, 4>>(value).data(), 4}); }
    AvroDatum& add_double(double value) { return add_fixed({std::bit_cast<std::array<char, 8>>(value).data(), 8}); }
};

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
