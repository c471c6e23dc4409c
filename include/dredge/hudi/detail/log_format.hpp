#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/file_system.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds the blocks of a log file. Everything in it is big-endian, and nothing has a checksum.
namespace dredge::hudi::detail {

inline constexpr std::string_view log_magic = "#HUDI#";
inline constexpr std::uint64_t max_log_bytes = std::uint64_t{16} << 30U;

enum class BlockType : std::uint32_t { command, deletes, corrupt, avro, hfile, parquet, change_capture };

enum class Header : std::uint32_t {
    instant = 0,
    target_instant = 1,
    schema = 2,
    command = 3,
    compacted_instants = 4,
    is_partial = 7,
};

/// After one read runs past the end, all give zeros and `is_good` is false.
class BigEndianReader {
public:
    explicit BigEndianReader(std::string_view bytes) : rest_(bytes) {}

    [[nodiscard]] bool is_good() const { return is_good_; }
    [[nodiscard]] std::string_view rest() const { return rest_; }

    std::string_view take(std::uint64_t size) {
        is_good_ = is_good_ && size <= rest_.size();
        const std::string_view taken = rest_.substr(0, is_good_ ? size : 0);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::uint32_t int32() { return static_cast<std::uint32_t>(number(sizeof(std::uint32_t))); }
    std::uint64_t int64() { return number(sizeof(std::uint64_t)); }

private:
    std::uint64_t number(std::size_t size) {
        std::uint64_t value = 0;
        for (const char byte : take(size)) {
            value = (value << 8U) | static_cast<unsigned char>(byte);
        }
        return value;
    }

    std::string_view rest_;
    bool is_good_ = true;
};

/// Its views point into the file's bytes.
struct LogBlock {
    ByteRange place;
    std::uint32_t format_version = 0;
    BlockType type = BlockType::corrupt;
    std::map<Header, std::string_view> headers{};
    std::string_view content{};

    /// Empty if the block lacks it.
    [[nodiscard]] std::string_view header(Header key) const {
        const auto found = headers.find(key);
        return found == headers.end() ? std::string_view() : found->second;
    }
};

struct LogScan {
    std::vector<LogBlock> blocks;
    std::vector<ByteRange> torn;  ///< Stretches that are not blocks.
};

inline std::map<Header, std::string_view> read_header_map(BigEndianReader& reader) {
    constexpr std::uint32_t most_entries = 1024;
    std::map<Header, std::string_view> entries;
    const std::uint32_t count = reader.int32();
    if (count > most_entries) {
        reader.take(reader.rest().size() + 1);
    }
    for (std::uint32_t i = 0; i < count && reader.is_good(); ++i) {
        const auto key = static_cast<Header>(reader.int32());
        entries[key] = reader.take(reader.int32());
    }
    return entries;
}

/// The block at `offset`, if its size, its trailer and the lengths of its parts all agree.
inline std::optional<LogBlock> read_block(std::string_view file, std::uint64_t offset) {
    constexpr std::size_t trailer_bytes = sizeof(std::uint64_t);
    BigEndianReader outer(file.substr(offset));
    const bool has_magic = outer.take(log_magic.size()) == log_magic;
    const std::string_view body = outer.take(outer.int64());
    if (!has_magic || body.size() < trailer_bytes ||
        BigEndianReader(body.substr(body.size() - trailer_bytes)).int64() != body.size() + log_magic.size()) {
        return std::nullopt;
    }
    BigEndianReader reader(body);
    LogBlock block{.place = {offset, file.size() - offset - outer.rest().size()}};
    block.format_version = reader.int32();
    if (block.format_version != 1) {
        return block;
    }
    block.type = static_cast<BlockType>(reader.int32());
    block.headers = read_header_map(reader);
    block.content = reader.take(reader.int64());
    read_header_map(reader);
    const bool is_whole = reader.is_good() && reader.rest().size() == trailer_bytes && block.type != BlockType::corrupt;
    return is_whole ? std::optional(std::move(block)) : std::nullopt;
}

/// After damage it resumes at the next magic, so it finds every whole block.
inline LogScan scan_log(std::string_view file, std::string_view path) {
    LogScan scan;
    for (std::uint64_t offset = 0; offset < file.size();) {
        if (auto block = read_block(file, offset)) {
            if (block->format_version != 1) {
                throw Error(ErrorKind::unsupported, path,
                            "log format version " + std::to_string(block->format_version) + " is not supported");
            }
            offset += block->place.length;
            scan.blocks.push_back(std::move(*block));
            continue;
        }
        if (scan.torn.empty() || scan.torn.back().offset + scan.torn.back().length != offset) {
            scan.torn.push_back({offset, 0});
        }
        offset = std::min(file.find(log_magic, offset + 1), file.size());
        scan.torn.back().length = offset - scan.torn.back().offset;
    }
    return scan;
}

/// Calls `read_record(bytes)` for each datum of an Avro block, and returns how many there were.
template <class ReadRecord>
std::uint32_t for_each_avro_record(const LogBlock& block, std::string_view path, ReadRecord read_record) {
    BigEndianReader reader(block.content);
    const std::uint32_t version = reader.int32();
    if (reader.is_good() && (version < 1 || version > 3)) {
        throw Error(ErrorKind::unsupported, path,
                    "Avro block version " + std::to_string(version) + " is not supported");
    }
    const std::uint32_t count = reader.int32();
    for (std::uint32_t i = 0; i < count && reader.is_good(); ++i) {
        if (const std::string_view record = reader.take(reader.int32()); reader.is_good()) {
            read_record(record);
        }
    }
    if (!reader.is_good() || !reader.rest().empty()) {
        throw Error(ErrorKind::corrupt, path,
                    "an Avro block does not hold the " + dredge::detail::counted(count, "record") + " that it says");
    }
    return count;
}

}  // namespace dredge::hudi::detail
