#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/delta/log_paths.hpp>
#include <dredge/fs/any.hpp>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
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
/// It holds only files that writers never change, and only while the latest listing shows the same size and time. What
/// says which state is current is always read anew.
class ReadCache {
public:
    /// The caches of a sweep share `budget`. Once that is spent, they remember no more.
    ReadCache(std::string table, RootKind format, Executor budget, Time made)
        : log_folder_(join_path(table, delta_mark)),
          table_(std::move(table)),
          format_(format),
          budget_(std::move(budget)),
          made_(made) {}

    /// Bytes can rot without a change of size or time.
    [[nodiscard]] bool is_recent(Time now) const { return now >= made_ && now - made_ < std::chrono::hours{6}; }

    [[nodiscard]] bool watches(std::string_view folder) const {
        return format_ == RootKind::delta && is_at_or_under(folder, log_folder_);
    }

    /// Iceberg's jobs read manifests without listing them, so `relist` must come first.
    [[nodiscard]] bool is_manifest(std::string_view path) const {
        return format_ == RootKind::iceberg && path.ends_with(".avro") && is_at_or_under(path, table_);
    }

    /// Forgets the manifests in `folder` that are gone or changed, and all of them if it cannot be listed.
    void relist(const AnyFs& fs, std::string_view folder) {
        std::unordered_set<std::string> listed;
        try {
            fs.list(folder, "", [&](FileInfo&& entry) {
                if (entry.name.ends_with(".avro")) {
                    observe(*listed.insert(join_path(folder, entry.name)).first, entry);
                }
                return true;
            });
        } catch (const Error&) {
            listed.clear();
        }
        forget_if([&](const std::string& path) { return parent_path(path) == folder && !listed.contains(path); });
    }

    /// `info` is what a listing or a look-up has just shown.
    void observe(const std::string& path, const FileInfo& info) {
        if (info.kind == FileKind::file &&
            (format_ == RootKind::delta ? is_settled_log_file(path) : is_manifest(path))) {
            const std::scoped_lock lock(mutex_);
            File& file = files_[path];
            if (file.bytes != info.bytes || file.modified != info.modified) {
                file = {.bytes = info.bytes, .modified = info.modified};
            }
        }
    }

    [[nodiscard]] std::string read(const AnyFs& fs, std::string_view path, ByteRange range) {
        const std::string key(path);
        if (auto known = recall(key, range)) {
            return std::move(*known);
        }
        std::string content = fs.read(path, range);
        remember(key, range, content);
        return content;
    }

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
        const std::scoped_lock lock(mutex_);
        files_ = {};
    }

private:
    struct Piece {
        std::uint64_t offset = 0;
        std::string content{};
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

    [[nodiscard]] bool is_settled_log_file(std::string_view path) const {
        const std::string_view below = path_from(table_, path);
        const delta::LogRole role = delta::parse_log_path(below).role;
        return role != delta::LogRole::hint && below.find("/.") == std::string_view::npos;
    }

    [[nodiscard]] std::optional<std::string> recall(const std::string& path, ByteRange range) {
        const std::scoped_lock lock(mutex_);
        const auto file = files_.find(path);
        for (const Piece& piece : file == files_.end() ? std::span<const Piece>{} : file->second.pieces) {
            if (range.offset < piece.offset || range.offset - piece.offset > piece.content.size()) {
                continue;
            }
            const std::string_view rest = std::string_view(piece.content).substr(range.offset - piece.offset);
            if (piece.ends_file || range.length <= rest.size()) {
                return std::string(rest.substr(0, range.length));
            }
        }
        return std::nullopt;
    }

    void remember(const std::string& path, ByteRange range, const std::string& content) {
        constexpr std::size_t largest_piece_bytes = std::size_t{64} << 20U;
        constexpr std::size_t overhead_bytes = 512;
        const Executor callers = Executor::current();
        if (content.size() > largest_piece_bytes || !budget_.has_spare_memory() || !callers.has_spare_memory()) {
            return;
        }
        const std::scoped_lock lock(mutex_);
        if (files_.contains(path)) {
            const std::size_t cost = content.size() + overhead_bytes;
            files_[path].pieces.push_back({.offset = range.offset,
                                           .content = content,
                                           .ends_file = content.size() < range.length,
                                           .memory = {budget_.reserve(cost), callers.reserve(cost)}});
        }
    }

    std::string log_folder_;
    std::string table_;
    RootKind format_;
    Executor budget_;
    Time made_;
    std::mutex mutex_;
    std::unordered_map<std::string, File> files_;
};

}  // namespace dredge::detail
