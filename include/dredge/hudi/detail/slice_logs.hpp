#pragma once

#include <dredge/hudi/detail/history.hpp>
#include <dredge/hudi/detail/log_format.hpp>
#include <dredge/hudi/table_types.hpp>

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

// Which blocks of a slice's logs count, and in what order.
namespace dredge::hudi::detail {

using Notify = std::function<void(const std::string&)>;

struct LogFile {
    std::string name;  ///< Relative to the table.
    std::string path;
    std::uint64_t bytes = 0;
};

struct SliceBlock {
    std::shared_ptr<const LogFile> file;
    LogBlock block;

    [[nodiscard]] std::string_view instant() const { return block.header(Header::instant); }
};

inline bool overlap(ByteRange left, ByteRange right) {
    return std::max(left.offset, right.offset) < std::min(left.offset + left.length, right.offset + right.length);
}

/// A log has no checksum, and Hudi skips what it cannot parse. The sizes in commits are what tell the
/// remains of a failed write from the loss of a good one.
inline void require_claimed_bytes(const LogFile& file, const LogScan& scan, const std::vector<Claim>& claims) {
    for (const Claim& claim : claims) {
        const std::uint64_t end = claim.bytes.offset + claim.bytes.length;
        const auto torn = std::ranges::find_if(scan.torn, [&](ByteRange range) { return overlap(range, claim.bytes); });
        const auto is_its_block = [&](const LogBlock& block) { return block.header(Header::instant) == claim.instant; };
        std::string problem;
        if (end > file.bytes) {
            problem = "the file has " + dredge::detail::counted(file.bytes, "byte");
        } else if (torn != scan.torn.end()) {
            problem = "the block at byte " + std::to_string(torn->offset) + " is damaged";
        } else if (claim.bytes.length > 0 && std::ranges::none_of(scan.blocks, is_its_block)) {
            problem = "no block is from that commit";
        } else {
            continue;
        }
        throw Error(ErrorKind::corrupt, file.path,
                    "commit " + claim.instant + " wrote this log up to byte " + std::to_string(end) + ", but " +
                        problem + "; restore the file from a backup");
    }
}

inline std::vector<SliceBlock> read_blocks(const AnyFs& fs, const Table& table, const FileSlice& slice,
                                           const Notify& notify) {
    std::vector<SliceBlock> blocks;
    // So that a store is asked once for each of many small logs.
    std::uint64_t room = 16U << 20U;
    for (const DataFile& log : slice.logs) {
        const std::string path = join_path(table.path, log.path);
        const auto file = std::make_shared<LogFile>(LogFile{log.path, path, log.bytes});
        LogScan scan = scan_log(LogBytes(fs, path, log.bytes), path, room);
        room -= log.bytes <= room ? log.bytes : 0;
        if (const auto claims = table.history->claims.find(log.path); claims != table.history->claims.end()) {
            require_claimed_bytes(*file, scan, claims->second);
        }
        for (const ByteRange torn : scan.torn) {
            notify(log.path + ": skipped " + dredge::detail::counted(torn.length, "byte") +
                   " of a torn write at byte " + std::to_string(torn.offset));
        }
        for (LogBlock& block : scan.blocks) {
            blocks.push_back({file, std::move(block)});
        }
    }
    return blocks;
}

/// A rollback cancels the blocks of its target that lie before it, even if it came after the time being read.
/// Those after it are a retry under the same instant.
inline void drop_rolled_back(std::vector<SliceBlock>& blocks) {
    std::vector<SliceBlock> kept;
    for (SliceBlock& each : blocks) {
        if (each.block.type != BlockType::command) {
            kept.push_back(std::move(each));
        } else if (const std::string_view command = each.block.header(Header::command); command != "0") {
            throw Error(ErrorKind::unsupported, each.file->path,
                        "the log command " + dredge::detail::in_quotes(command) + " is not supported");
        } else {
            const std::string_view target = each.block.header(Header::target_instant);
            std::erase_if(kept, [&](const SliceBlock& earlier) { return earlier.instant() == target; });
        }
    }
    blocks = std::move(kept);
}

inline void drop_uncommitted(std::vector<SliceBlock>& blocks, const Table& table, const Notify& notify) {
    std::erase_if(blocks, [&](const SliceBlock& each) {
        if (each.block.type == BlockType::change_capture || table.history->is_too_late(each.instant())) {
            return true;
        }
        const bool is_committed = table.history->is_committed(each.instant());
        if (!is_committed) {
            notify(each.file->name + ": skipped a block of " + dredge::detail::in_quotes(each.instant()) +
                   ", because that write has not completed");
        }
        return !is_committed;
    });
}

/// A log compaction stands in for the instants that it lists, at the place of the last of them.
inline std::vector<SliceBlock> apply_log_compactions(const std::vector<SliceBlock>& blocks,
                                                     std::string_view base_instant) {
    std::map<std::string_view, std::string_view> successor;
    std::set<std::string_view> stale;
    for (const SliceBlock& each : blocks) {
        const std::string_view list = each.block.header(Header::compacted_instants);
        bool is_stale = !list.empty();
        for (const std::string_view listed : dredge::detail::split(list, ',')) {
            // Times only grow along a chain, so there is no cycle.
            if (const std::string_view time = dredge::detail::trim(listed); !time.empty() && time < each.instant()) {
                successor[time] = std::max(successor[time], each.instant());
                is_stale = is_stale && time < base_instant;
            }
        }
        if (is_stale) {
            stale.insert(each.instant());
        }
    }
    const auto final_instant = [&](std::string_view time) {
        for (auto next = successor.find(time); next != successor.end(); next = successor.find(time)) {
            time = next->second;
        }
        return time;
    };
    const auto is_compaction = [](const SliceBlock& each) {
        return !each.block.header(Header::compacted_instants).empty();
    };
    std::map<std::string_view, std::size_t> place;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        if (!is_compaction(blocks[i]) && successor.contains(blocks[i].instant())) {
            place[final_instant(blocks[i].instant())] = i;
        }
    }
    std::multimap<std::size_t, const SliceBlock*> by_place;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        const std::string_view time = blocks[i].instant();
        // A compaction of logs that are all in the base file already would undo what came after them.
        if (!successor.contains(time) && (place.contains(time) || !stale.contains(time))) {
            by_place.emplace(place.contains(time) ? place[time] : i, &blocks[i]);
        }
    }
    std::vector<SliceBlock> ordered;
    ordered.reserve(by_place.size());
    for (const auto& entry : by_place) {
        ordered.push_back(*entry.second);
    }
    return ordered;
}

/// The data and delete blocks to apply to the slice's base, oldest first.
inline std::vector<SliceBlock> blocks_to_apply(const AnyFs& fs, const Table& table, const FileSlice& slice,
                                               const Notify& notify) {
    std::vector<SliceBlock> blocks = read_blocks(fs, table, slice, notify);
    drop_rolled_back(blocks);
    drop_uncommitted(blocks, table, notify);
    return apply_log_compactions(blocks, slice.base ? slice.base->instant : "");
}

}  // namespace dredge::hudi::detail
