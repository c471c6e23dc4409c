#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/hudi/detail/log_bytes.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds the blocks of a log file. Everything in it is big-endian, and nothing has a checksum.
namespace dredge::hudi::detail {

inline constexpr std::string_view log_magic = "#HUDI#";

enum class BlockType : std::uint32_t { command, deletes, corrupt, avro, hfile, parquet, change_capture };

enum class Header : std::uint32_t {
    instant = 0,
    target_instant = 1,
    schema = 2,
    command = 3,
    compacted_instants = 4,
    is_partial = 7,
};

struct LogBlock {
    ByteRange place;
    std::uint32_t format_version = 0;
    BlockType type = BlockType::corrupt;
    std::map<Header, std::string> headers{};
    LogBytes content{};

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

inline std::map<Header, std::string> read_header_map(LogBytes& bytes) {
    constexpr std::uint32_t most_entries = 1024;
    std::map<Header, std::string> entries;
    const std::uint32_t count = bytes.int32();
    if (count > most_entries) {
        bytes.take(bytes.remaining() + 1);
    }
    for (std::uint32_t i = 0; i < count && bytes.is_good(); ++i) {
        const auto key = static_cast<Header>(bytes.int32());
        entries[key] = bytes.take(bytes.int32());
    }
    return entries;
}

/// The next block, if its size, its trailer and the lengths of its parts all agree.
inline std::optional<LogBlock> read_block(LogBytes& file) {
    constexpr std::size_t trailer_bytes = sizeof(std::uint64_t);
    const std::uint64_t start = file.position();
    const bool has_magic = file.take(log_magic.size()) == log_magic;
    const std::uint64_t size = file.int64();
    if (!has_magic || size < trailer_bytes || size > file.remaining()) {
        return std::nullopt;
    }
    LogBytes body = file;
    file.seek(file.position() + size - trailer_bytes);
    if (file.int64() != size + log_magic.size()) {
        return std::nullopt;
    }
    LogBlock block{.place = {start, file.position() - start}, .format_version = body.int32()};
    if (block.format_version != 1) {
        return block;
    }
    block.type = static_cast<BlockType>(body.int32());
    block.headers = read_header_map(body);
    block.content = body.split(body.int64());
    read_header_map(body);
    const bool is_whole = body.is_good() && body.position() + trailer_bytes == file.position();
    return is_whole && block.type != BlockType::corrupt ? std::optional(std::move(block)) : std::nullopt;
}

/// After damage it resumes at the next magic, so it finds every whole block. Unless the file is larger than
/// `most_held`, its blocks keep what was fetched of them.
inline LogScan scan_log(LogBytes file, std::string_view path, std::uint64_t most_held = 0) {
    LogScan scan;
    while (file.remaining() != 0) {
        const std::uint64_t offset = file.position();
        if (auto block = read_block(file)) {
            if (block->format_version != 1) {
                throw Error(ErrorKind::unsupported, path,
                            "log format version " + std::to_string(block->format_version) + " is not supported");
            }
            if (file.position() + file.remaining() > most_held) {
                block->content.let_go();
            }
            scan.blocks.push_back(std::move(*block));
            continue;
        }
        if (scan.torn.empty() || scan.torn.back().offset + scan.torn.back().length != offset) {
            scan.torn.push_back({offset, 0});
        }
        file.seek(offset + 1);
        file.find(log_magic);
        scan.torn.back().length = file.position() - scan.torn.back().offset;
    }
    return scan;
}

/// The datums of an Avro block.
class AvroRecords {
public:
    /// `path` must outlive it.
    AvroRecords(const LogBlock& block, std::string_view path) : content_(block.content), path_(path) {
        const std::uint32_t version = content_.int32();
        if (content_.is_good() && (version < 1 || version > 3)) {
            throw Error(ErrorKind::unsupported, path,
                        "Avro block version " + std::to_string(version) + " is not supported");
        }
        count_ = content_.int32();
    }

    /// The view lasts until the next call.
    std::optional<std::string_view> next() {
        const bool has_more = taken_ < count_;
        const std::string_view record = has_more ? content_.take(content_.int32()) : "";
        if (!content_.is_good() || (!has_more && content_.remaining() != 0)) {
            throw Error(
                ErrorKind::corrupt, path_,
                "an Avro block does not hold the " + dredge::detail::counted(count_, "record") + " that it says");
        }
        taken_ += has_more ? 1 : 0;
        return has_more ? std::optional(record) : std::nullopt;
    }

private:
    LogBytes content_;
    std::string_view path_;
    std::uint32_t count_ = 0;
    std::uint32_t taken_ = 0;
};

}  // namespace dredge::hudi::detail
