#pragma once

#include <dredge/fs/forwarding.hpp>
#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/detail/sweep/read_cache.hpp>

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
class CachedFs : public Forwarding<CachedFs, AnyFs> {
public:
    /// The folders that one opening of a table has listed.
    struct Listed {
        std::mutex mutex;
        std::set<std::string, std::less<>> folders;
    };

    CachedFs(AnyFs inner, std::shared_ptr<ReadCache> cache, std::shared_ptr<Listed> listed = std::make_shared<Listed>())
        : Forwarding(std::move(inner)), cache_(std::move(cache)), listed_(std::move(listed)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        if (cache_->watches(folder)) {
            if (cache_->list(inner(), folder, from, std::forward<Visit>(visit))) {
                const std::scoped_lock lock(listed_->mutex);
                listed_->folders.emplace(folder);
            }
        } else if (!cache_->listing.rules_out(folder)) {
            inner().list(folder, from, std::forward<Visit>(visit));
        }
    }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        cache_->listing.list_tree(inner(), folder, visit);
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        std::optional<FileInfo> info = inner().stat(path);
        if (!info) {
            cache_->forget(std::string(path));
        } else if (cache_->watches(path)) {
            cache_->observe(std::string(path), *info);
        }
        return info;
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        if (cache_->is_manifest(path) || (is_iceberg_metadata_name(path) && cache_->keeps(path))) {
            require_listed(parent_path(path));
        }
        return cache_->read(inner(), path, range);
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        for (const std::string_view path : paths) {
            cache_->forget(join_path(root, path));
        }
        return inner().remove(root, paths);
    }

    template <class Action>
    void intercept(Call call, std::string_view path, Action action) const {
        if (call == Call::create || call == Call::replace || call == Call::move) {
            cache_->forget(std::string(path));
        }
        action();
    }

private:
    void require_listed(std::string_view folder) const {
        const std::scoped_lock lock(listed_->mutex);
        try {
            if (listed_->folders.emplace(folder).second) {
                cache_->list(inner(), folder, "", [](FileInfo&& /*entry*/) { return true; });
            }
        } catch (const Error&) {
            cache_->forget_folder(folder);
        }
    }

    std::shared_ptr<ReadCache> cache_;
    std::shared_ptr<Listed> listed_;
};

}  // namespace dredge::lake::detail
