#pragma once

#include <dredge/codec/avro/cursor.hpp>
#include <dredge/codec/avro/schema.hpp>
#include <dredge/codec/detail/decompress.hpp>
#include <dredge/core/detail/big_endian.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::avro {

/// An object container file, in memory. It reads the null, deflate, snappy and zstandard codecs.
///
/// A file that was cut exactly between two blocks is still a valid file. Callers that know how many
/// records to expect should check what `for_each_record` returns.
class Container {
public:
    /// The most that one block may expand to.
    static constexpr std::size_t max_block_bytes = std::size_t{256} << 20U;

    /// Reads the header. `bytes` and `path`, which is for messages, must outlive the object.
    /// Throws `corrupt`, or `unsupported` for another codec.
    Container(std::string_view bytes, std::string_view path) : path_(path) {
        if (!dredge::detail::take_prefix(bytes, "Obj\x01")) {
            throw Error(ErrorKind::corrupt, path,
                        bytes.empty() ? "the Avro file is empty" : "this is not an Avro file");
        }
        Cursor cursor(bytes, path);
        cursor.read_items([&] {
            const std::string_view key = cursor.read_bytes();
            metadata_[key] = cursor.read_bytes();
        });
        sync_ = cursor.read_fixed(sync_bytes);
        blocks_ = cursor.rest();
        cursor.require(metadata_.contains("avro.schema"), "the header has no schema");
        codec_ = codec_named(metadata("avro.codec").value_or("null"));
    }

    [[nodiscard]] std::optional<std::string_view> metadata(std::string_view key) const {
        const auto found = metadata_.find(key);
        return found == metadata_.end() ? std::nullopt : std::optional{found->second};
    }

    /// The writer's schema as JSON, by which a caller can recognise one that it has compiled before.
    [[nodiscard]] std::string_view schema_json() const { return metadata_.at("avro.schema"); }
    [[nodiscard]] Schema parse_schema() const { return Schema(schema_json(), path_); }

    /// Calls `read_record(Cursor&)` for each record, and returns how many there were. The call must
    /// read or skip exactly one record. Views from the cursor last only until it returns.
    template <class ReadRecord>
    std::uint64_t for_each_record(ReadRecord read_record) const {
        dredge::detail::Decompressor decompressor(path_, max_block_bytes);
        std::uint64_t total = 0;
        for (Cursor file(blocks_, path_); file.remaining() != 0;) {
            const auto count = static_cast<std::uint64_t>(file.read_long());
            const std::string_view stored = file.read_bytes();
            file.require(file.read_fixed(sync_bytes) == sync_, "a block does not end with the sync marker");
            Cursor block(expand(stored, decompressor), path_);
            file.require(count <= block.remaining() + most_empty_records, "a block has an impossible record count");
            for (std::uint64_t i = 0; i < count; ++i) {
                read_record(block);
            }
            file.require(block.remaining() == 0, "a block holds more than its records");
            total += count;
        }
        return total;
    }

private:
    enum class Codec { null, deflate, snappy, zstandard };

    static constexpr std::size_t sync_bytes = 16;
    static constexpr std::size_t most_empty_records = 1024;

    [[nodiscard]] Codec codec_named(std::string_view name) const {
        if (name == "null") {
            return Codec::null;
        }
        if (name == "deflate") {
            return Codec::deflate;
        }
        if (name == "snappy") {
            return Codec::snappy;
        }
        if (name == "zstandard") {
            return Codec::zstandard;
        }
        throw Error(ErrorKind::unsupported, path_,
                    "the Avro codec " + dredge::detail::in_quotes(name) +
                        " is not supported; Dredge reads null, deflate, snappy and zstandard");
    }

    std::string_view expand(std::string_view stored, dredge::detail::Decompressor& decompressor) const {
        switch (codec_) {
            case Codec::deflate: return decompressor.deflate(stored);
            case Codec::snappy: return expand_snappy(stored, decompressor);
            case Codec::zstandard: return decompressor.zstandard(stored);
            case Codec::null: break;
        }
        return stored;
    }

    /// The block ends with a big-endian CRC-32 of what it expands to.
    std::string_view expand_snappy(std::string_view stored, dredge::detail::Decompressor& decompressor) const {
        Cursor cursor(stored, path_);
        const std::string_view block = decompressor.snappy(cursor.read_fixed(stored.size() - sizeof(std::uint32_t)));
        const std::uint32_t checksum = dredge::detail::big_endian_word(cursor.rest());
        cursor.require(checksum == libdeflate_crc32(0, block.data(), block.size()), "a block fails its checksum");
        return block;
    }

    std::string_view path_;
    std::map<std::string_view, std::string_view> metadata_;
    std::string_view sync_;
    std::string_view blocks_;
    Codec codec_ = Codec::null;
};

}  // namespace dredge::avro
