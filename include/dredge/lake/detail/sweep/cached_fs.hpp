#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/sweep/read_cache.hpp>
#include <dredge/lake/table.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake::detail {

/// A file system that reads through a `ReadCache`, and keeps it true. Each opening of a table makes a new one.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): it is only ever used as itself.
class CachedFs : public AnyFs {
public:
    CachedFs(AnyFs inner, std::shared_ptr<ReadCache> cache) : AnyFs(std::move(inner)), cache_(std::move(cache)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        const bool is_watched = cache_->watches(folder);
        AnyFs::list(folder, from, [&](FileInfo&& entry) {
            if (is_watched) {
                cache_->observe(join_path(folder, entry.name), entry);
            }
            return visit(std::move(entry));
        });
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        std::optional<FileInfo> info = AnyFs::stat(path);
        if (!info) {
            cache_->forget(std::string(path));
        } else if (cache_->watches(path)) {
            cache_->observe(std::string(path), *info);
        }
        return info;
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        if (cache_->is_manifest(path)) {
            const std::scoped_lock lock(relisted_->mutex);
            if (const auto [folder, is_new] = relisted_->folders.emplace(parent_path(path)); is_new) {
                cache_->relist(*this, *folder);
            }
        }
        return cache_->read(*this, path, range);
    }

    [[nodiscard]] Writer create(std::string_view path, WriteMode mode) const {
        cache_->forget(std::string(path));
        return AnyFs::create(path, mode);
    }

    void move(std::string_view root, std::string_view from, std::string_view to) const {
        cache_->forget(join_path(root, from));
        cache_->forget(join_path(root, to));
        AnyFs::move(root, from, to);
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        for (const std::string_view path : paths) {
            cache_->forget(join_path(root, path));
        }
        return AnyFs::remove(root, paths);
    }

private:
    struct Relisted {
        std::mutex mutex;
        std::set<std::string> folders;
    };

    std::shared_ptr<ReadCache> cache_;
    std::shared_ptr<Relisted> relisted_ = std::make_shared<Relisted>();
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

/// The caches of one sweep, and its tables as they are reached through them.
struct CachedTables {
    std::vector<Table> tables;
    std::vector<std::shared_ptr<ReadCache>> caches;

    /// `earlier[i]`, if there is one and it is recent, goes on as the cache of `found[i]`.
    CachedTables(std::span<const Table> found, std::vector<std::shared_ptr<ReadCache>> earlier, Time now)
        : tables(found.begin(), found.end()), caches(std::move(earlier)) {
        const Executor budget({.memory_bytes = std::uint64_t{256} << 20U});
        caches.resize(tables.size());
        for (std::size_t i = 0; i < tables.size(); ++i) {
            if (!caches[i] || !caches[i]->is_recent(now)) {
                caches[i] = std::make_shared<ReadCache>(tables[i].path, tables[i].format, budget, now);
            }
            if (tables[i].open) {
                tables[i].open = [open = tables[i].open, cache = caches[i]] {
                    Access access = open();
                    access.fs = AnyFs(CachedFs(access.fs, cache));
                    return access;
                };
            }
        }
    }
};

}  // namespace dredge::lake::detail
