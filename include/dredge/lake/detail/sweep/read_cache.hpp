#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/delta/log_paths.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/lake/detail/sweep/packed_bytes.hpp>
#include <dredge/lake/detail/sweep/shared_listing.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace dredge::detail {

/// The bytes that one sweep has read of one table's metadata. Any thread may use it.
///
/// It holds a file only while the latest listing shows the same size and time. The listings that say which state is
/// current are always made anew.
class ReadCache {
public:
    /// The caches of a sweep share `budget`. Once that is spent, they remember no more.
    ReadCache(const std::string& table, RootKind format, Executor budget)
        : listing(table, format),
          log_folder_(join_path(table, format == RootKind::delta ? delta_mark : iceberg_mark)),
          table_(table),
          format_(format),
          budget_(std::move(budget)) {}

    [[nodiscard]] static Executor new_budget() { return Executor({.memory_bytes = std::uint64_t{256} << 20U}); }

    SharedListing listing;

    /// Bytes can rot without a change of size or time. Its age counts from when this is first asked.
    [[nodiscard]] bool is_recent(Time now) {
        const std::scoped_lock lock(mutex_);
        made_ = made_.value_or(now);
        return now >= *made_ && now - *made_ < std::chrono::hours{6};
    }

    [[nodiscard]] bool watches(std::string_view folder) const { return is_at_or_under(folder, log_folder_); }

    /// Iceberg's jobs read manifests without listing them, so a listing must come first.
    [[nodiscard]] bool is_manifest(std::string_view path) const {
        return format_ == RootKind::iceberg && path.ends_with(".avro") && is_at_or_under(path, table_);
    }

    /// As `fs.list`, of a folder that may hold what it keeps. It forgets the files that the listing shows to be gone or
    /// changed. Returns whether it has seen all of them.
    template <class Visit>
    bool list(const AnyFs& fs, std::string_view folder, std::string_view from, Visit&& visit) {
        std::unordered_set<std::string> listed;
        bool is_whole = from.empty();
        fs.list(folder, from, [&](FileInfo&& entry) {
            if (std::string path = join_path(folder, entry.name); observe(path, entry) && is_whole) {
                listed.insert(std::move(path));
            }
            const bool goes_on = visit(std::move(entry));
            is_whole = is_whole && goes_on;
            return goes_on;
        });
        if (is_whole) {
            forget_if([&](const std::string& path) { return parent_path(path) == folder && !listed.contains(path); });
        }
        return is_whole;
    }

    void forget_folder(std::string_view folder) {
        forget_if([&](const std::string& path) { return parent_path(path) == folder; });
    }

    /// `info` is what a listing or a look-up has just shown. Returns whether it is a file to keep.
    bool observe(const std::string& path, const FileInfo& info) {
        if (info.kind != FileKind::file || !is_worth_keeping(path)) {
            return false;
        }
        const std::scoped_lock lock(mutex_);
        File& file = files_[path];
        if (file.bytes != info.bytes || file.modified != info.modified) {
            file = {.bytes = info.bytes, .modified = info.modified};
        }
        return true;
    }

    [[nodiscard]] std::string read(const AnyFs& fs, std::string_view path, ByteRange range) {
        const std::string key(path);
        if (const auto [known, offset] = recall(key, range); known) {
            return known->part(offset, range.length);
        }
        std::string content = fs.read(path, range);
        remember(key, range, content);
        return content;
    }

    [[nodiscard]] bool keeps(std::string_view path) const { return watches(path) && is_worth_keeping(path); }

    void forget(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        files_.erase(path);
    }

    /// A checkpoint that is to stand in for deleted commits must be proved on the store itself.
    void forget_checkpoints() {
        forget_if([](const std::string& path) {
            return path.ends_with(".parquet") || base_name(path).find(".checkpoint.") != std::string_view::npos;
        });
    }

    void clear() {
        listing.clear();
        const std::scoped_lock lock(mutex_);
        files_ = {};
    }

private:
    struct Piece {
        std::uint64_t offset = 0;
        std::shared_ptr<const PackedBytes> content{};
        bool ends_file = false;
        std::array<Executor::Reservation, 2> memory{};
    };

    struct File {
        std::uint64_t bytes = 0;
        Time modified{};
        std::vector<Piece> pieces{};
    };

    template <class Predicate>
    void forget_if(Predicate is_stale) {
        const std::scoped_lock lock(mutex_);
        std::erase_if(files_, [&](const auto& file) { return is_stale(file.first); });
    }

    /// Writers do replace a hint, but its readers are ready for one that is out of date. On a disk, these small files
    /// are not worth that.
    [[nodiscard]] bool is_worth_keeping(std::string_view path) const {
        const std::string_view below = path_from(table_, path);
        const bool is_remote = !scheme_of(table_).empty();
        if (format_ == RootKind::delta) {
            return (is_remote || delta::parse_log_path(below).role != delta::LogRole::hint) &&
                   below.find("/.") == std::string_view::npos;
        }
        return is_manifest(path) ||
               (is_remote && (is_iceberg_metadata_name(path) || path.ends_with("/version-hint.text")));
    }

    /// The piece that has a range, and where in it that starts.
    [[nodiscard]] std::pair<std::shared_ptr<const PackedBytes>, std::size_t> recall(const std::string& path,
                                                                                    ByteRange range) {
        const std::scoped_lock lock(mutex_);
        const auto file = files_.find(path);
        for (const Piece& piece : file == files_.end() ? std::span<const Piece>{} : file->second.pieces) {
            const std::uint64_t offset = range.offset - piece.offset;
            if (range.offset >= piece.offset && offset <= piece.content->size() &&
                (piece.ends_file || range.length <= piece.content->size() - offset)) {
                return {piece.content, offset};
            }
        }
        return {};
    }

    /// A disk's own cache serves a large file as fast as this could.
    void remember(const std::string& path, ByteRange range, const std::string& content) {
        constexpr std::size_t small_bytes = 64U << 10U;
        constexpr std::size_t overhead_bytes = 512;
        const std::size_t largest_bytes = scheme_of(table_).empty() ? small_bytes : 64U << 20U;
        const Executor callers = Executor::current();
        if (content.size() > largest_bytes || !budget_.has_spare_memory() || !callers.has_spare_memory() ||
            !has(path)) {
            return;
        }
        auto packed =
            std::make_shared<const PackedBytes>(content, content.size() > small_bytes && path.ends_with(".json"));
        const std::size_t cost = packed->stored_bytes() + overhead_bytes;
        const std::scoped_lock lock(mutex_);
        if (files_.contains(path)) {
            files_[path].pieces.push_back({.offset = range.offset,
                                           .content = std::move(packed),
                                           .ends_file = content.size() < range.length,
                                           .memory = {budget_.reserve(cost), callers.reserve(cost)}});
        }
    }

    [[nodiscard]] bool has(const std::string& path) {
        const std::scoped_lock lock(mutex_);
        return files_.contains(path);
    }

    std::string log_folder_;
    std::string table_;
    RootKind format_;
    Executor budget_;
    std::mutex mutex_;
    std::optional<Time> made_;
    std::unordered_map<std::string, File> files_;
};

/// What the search that found a table has learnt of it.
class FirstLook {
public:
    explicit FirstLook(std::shared_ptr<ReadCache> cache) : files_(cache->listing.files()), cache_(std::move(cache)) {}
    explicit FirstLook(std::optional<std::uint64_t> files) : files_(files) {}

    /// Whether it is on an object store and so small that its time goes on waiting. Many such fit in memory at once.
    [[nodiscard]] bool is_light() const { return files_ && *files_ < 10'000; }

    /// Only the first sweep gets it. A later one must see the table as it then is.
    [[nodiscard]] std::shared_ptr<ReadCache> take() {
        const std::scoped_lock lock(mutex_);
        return std::move(cache_);
    }

private:
    std::optional<std::uint64_t> files_;
    std::mutex mutex_;
    std::shared_ptr<ReadCache> cache_;
};

}  // namespace dredge::detail
