#pragma once

#include <dredge/tier/detail/catalog.hpp>
#include <dredge/tier/detail/storage.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Reading and writing ranges of one file.
namespace dredge::tier::detail {

inline constexpr std::uint64_t max_read_bytes = std::uint64_t{1} << 32U;

/// Whether a read may keep what it fetches. A read-only volume could never purge it.
template <class S>
bool recalls_on_read(const S& storage, Sql& sql) {
    return storage.tier.recalls_on_read() && !storage.identity.read_only && read_settings(sql).recall_on_read;
}

/// Keeps a local copy of what a read fetched from the tier. The read matters more, so a failure
/// here, such as a lack of room, only ends the recall.
template <class S>
class ImplicitRecall {
public:
    ImplicitRecall(const S& storage, bool is_wanted) : storage_(&storage), wanted_(is_wanted) {}

    void add(const Extent& extent, std::string_view bytes) {
        if (wanted_ && extent.nearest() == Place::tier) {
            if (!fits_pack(content_.size(), repack_.entries.size(), extent.live, storage_->identity.object_bytes)) {
                flush();
            }
            content_ += repack_.add(Move::recall, extent, bytes);
        }
    }

    void flush() {
        if (content_.empty()) {
            return;
        }
        try {
            const Lock room = claim_spare_room(*storage_, content_.size());
            PackNamer namer(storage_->index);
            repack_.pack = storage_->write_pack(Place::local, namer.next_name(), content_);
            storage_->index.write([&](Sql& sql) { commit_repack(sql, Move::recall, repack_, storage_->clock.now()); });
        } catch (const Error&) {
            wanted_ = false;
        }
        content_.clear();
        repack_ = {};
    }

private:
    const S* storage_;
    bool wanted_;
    Repack repack_;
    std::string content_;
};

/// Calls `visit(extent, start, bytes, whole_extent)` with what each block shows, and where in the file.
/// False if a concurrent change took some of it away.
template <class S, class Visit>
bool load_blocks(const S& storage, const Blocks& found, Visit visit) {
    std::size_t loaded = 0;
    storage.load(found.extents, [&](std::size_t i, std::string_view bytes) {
        if (const Blocks::Block& block = found.blocks[i]; bytes.size() >= block.length) {
            visit(found.extents[i], block.number * storage.identity.block_bytes(), bytes.substr(0, block.length),
                  bytes);
            ++loaded;
        }
    });
    return loaded == found.blocks.size();
}

struct FileContent {
    FileRow file;
    std::string bytes;
};

enum class Recalling { by_settings, never };

/// Reads a range of the file as it was at one moment.
template <class S>
FileContent read_range(const S& storage, std::string_view snapshot, const std::string& name, ByteRange range,
                       Recalling recalling) {
    const std::uint64_t block_bytes = storage.identity.block_bytes();
    while (true) {
        FileContent content;
        Blocks found;
        std::uint64_t length = 0;
        bool recalls = false;
        storage.index.read([&](Sql& sql) {
            content.file = require_file(sql, snapshot_id(sql, snapshot), name);
            length = std::min(range.length, content.file.bytes - std::min(content.file.bytes, range.offset));
            if (length > max_read_bytes) {
                throw Error(ErrorKind::limit_exceeded, name, "one read returns at most 4 GiB; read it in ranges");
            }
            if (length != 0) {
                find_blocks(sql, content.file.id, range.offset / block_bytes, (range.offset + length - 1) / block_bytes,
                            found);
            }
            recalls = recalling == Recalling::by_settings &&
                      std::ranges::count(found.extents, Place::tier, &Extent::nearest) != 0 &&
                      recalls_on_read(storage, sql);
        });
        content.bytes.resize(length);
        ImplicitRecall recall(storage, recalls);
        const auto copy_in = [&](const Extent& extent, std::uint64_t start, std::string_view bytes,
                                 std::string_view whole) {
            recall.add(extent, whole);
            const std::uint64_t from = std::max(start, range.offset);
            if (from - start < bytes.size()) {
                bytes.copy(&content.bytes[from - range.offset], range.offset + length - from, from - start);
            }
        };
        if (load_blocks(storage, found, copy_in)) {
            recall.flush();
            return content;
        }
    }
}

/// One attempt at a write. A block that it covers only in part is read back and written anew, whole.
template <class S>
class Overwrite {
public:
    Overwrite(const S& storage, const std::string& name, std::uint64_t offset, std::string_view bytes)
        : storage_(&storage),
          name_(&name),
          offset_(offset),
          bytes_(bytes),
          block_bytes_(storage.identity.block_bytes()),
          first_(offset / block_bytes_),
          end_(bytes.empty() ? first_ : ((offset + bytes.size() - 1) / block_bytes_) + 1),
          namer_(storage.index) {}

    /// False if another writer changed the file first, and nothing was done.
    bool run() {
        if (!read_edges()) {
            return false;
        }
        write_segments();
        bool done = false;
        storage_->index.write([&](Sql& sql) { done = commit(sql); });
        storage_->free_segments();
        return done;
    }

private:
    struct Segment {
        Pack pack;
        std::vector<NewBlock> blocks;
    };

    bool read_edges() {
        Blocks found;
        storage_->index.read([&](Sql& sql) {
            file_ = find_file(sql, 0, *name_);
            if (!file_) {
                require_room_for(sql, *name_);
            } else if (!bytes_.empty()) {
                find_edge(sql, first_, found);
                if (end_ - 1 != first_) {
                    find_edge(sql, end_ - 1, found);
                }
            }
        });
        return load_blocks(*storage_, found,
                           [&](const Extent& /*extent*/, std::uint64_t start, std::string_view bytes,
                               std::string_view /*whole*/) { edges_[start / block_bytes_] = bytes; });
    }

    /// Adds the block, unless the write replaces all that it shows.
    void find_edge(Sql& sql, std::uint64_t number, Blocks& found) const {
        const std::uint64_t start = number * block_bytes_;
        if (offset_ > start || offset_ + bytes_.size() < std::min(start + block_bytes_, file_->bytes)) {
            find_blocks(sql, file_->id, number, number, found);
        }
    }

    void write_segments() {
        const std::uint64_t blocks_per_segment = storage_->identity.object_bytes / block_bytes_;
        std::string content;
        for (std::uint64_t number = first_; number < end_;) {
            Segment& segment = segments_.emplace_back();
            content.clear();
            for (; number < end_ && segment.blocks.size() < blocks_per_segment; ++number) {
                const std::uint64_t at = content.size();
                append_block(number, content);
                segment.blocks.push_back(
                    {number, at, content.size() - at, checksum(std::string_view(content).substr(at))});
            }
            segment.pack = storage_->write_pack(Place::local, namer_.next_name(), content);
        }
    }

    void append_block(std::uint64_t number, std::string& content) const {
        const std::uint64_t start = number * block_bytes_;
        const std::uint64_t inside = std::max(start, offset_) - start;
        const std::string_view piece = bytes_.substr(start + inside - offset_, block_bytes_ - inside);
        const std::uint64_t at = content.size();
        if (const auto edge = edges_.find(number); edge != edges_.end()) {
            content += edge->second;
        }
        content.resize(std::max(content.size(), at + inside));
        content.replace(at + inside, piece.size(), piece);
    }

    bool commit(Sql& sql) const {
        if (find_file(sql, 0, *name_) != file_) {
            for (const Segment& segment : segments_) {
                retire_orphan(sql, Place::local, segment.pack);
            }
            return false;
        }
        const Time now = storage_->clock.now();
        if (!file_) {
            require_room_for(sql, *name_);
        }
        const FileRow file = file_ ? *file_ : FileRow{.id = insert_file(sql, 0, *name_, now)};
        if (!bytes_.empty()) {
            require_blocks_within(sql, file.id, file.bytes, block_bytes_);
            erase_blocks(sql, file.id, NameRange::only(*name_).blocks(first_, end_ - 1));
            touch_file(sql, file.id, std::max(file.bytes, offset_ + bytes_.size()), now);
        }
        for (const Segment& segment : segments_) {
            const std::int64_t pack = insert_pack(sql, Place::local, segment.pack, now);
            for (const NewBlock& block : segment.blocks) {
                insert_block(sql, file.id, pack, block);
            }
        }
        return true;
    }

    const S* storage_;
    const std::string* name_;
    std::uint64_t offset_;
    std::string_view bytes_;
    std::uint64_t block_bytes_;
    std::uint64_t first_;
    std::uint64_t end_;
    PackNamer namer_;
    std::optional<FileRow> file_;
    std::map<std::uint64_t, std::string> edges_;
    std::vector<Segment> segments_;
};

}  // namespace dredge::tier::detail
