#pragma once

#include <dredge/fs/detail/vended_keys.hpp>
#include <dredge/fs/store_bans.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// One table's store, reached with the credentials that its catalog vends. Each path gets those of its longest prefix.
///
/// They are renewed when half of their time has gone, and when the store turns them down inside the table's folder.
class VendedFs {
public:
    VendedFs(Stores stores, std::string root, Vended vended, std::function<Vended()> renew, StoreBans bans = {},
             AnyClock clock = {})
        : keys_(std::make_shared<detail::VendedKeys>(std::move(stores), std::move(root), std::move(vended),
                                                     std::move(renew), std::move(clock))),
          bans_(std::move(bans)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        walk(folder, visit, [&](const AnyFs& fs, const auto& each) { fs.list(folder, from, each); });
    }

    void list_tree(std::string_view folder, const TreeVisitor& visit) const {
        walk(folder, visit, [&](const AnyFs& fs, const auto& each) { fs.list_tree(folder, each); });
    }

    [[nodiscard]] std::optional<FileInfo> stat(std::string_view path) const {
        return keys_->with_store(path, [&](const AnyFs& fs) { return fs.stat(path); });
    }

    [[nodiscard]] std::string read(std::string_view path, ByteRange range) const {
        return keys_->with_store(path, [&](const AnyFs& fs) { return fs.read(path, range); });
    }

    [[nodiscard]] AnyFs::Writer create(std::string_view path, WriteMode mode) const {
        return keys_->store_for(path).create(path, mode);
    }

    /// It reads one name and writes another, so it takes the credentials for the one that it writes.
    void move(std::string_view root, std::string_view from, std::string_view to) const {
        bans_.require_deletes_allowed(root);
        keys_->with_store(join_path(root, to), [&](const AnyFs& fs) { fs.move(root, from, to); });
    }

    [[nodiscard]] std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) const {
        bans_.require_deletes_allowed(root);
        std::map<std::string, std::vector<std::size_t>> by_prefix;
        for (std::size_t i = 0; i < paths.size(); ++i) {
            by_prefix[keys_->prefix_of(join_path(root, paths[i]))].push_back(i);
        }
        std::vector<Removal> removals(paths.size());
        std::optional<detail::StopScope> finishing;
        for (const auto& [prefix, positions] : by_prefix) {
            std::vector<std::string_view> some;
            std::ranges::transform(positions, std::back_inserter(some), [&](std::size_t i) { return paths[i]; });
            const auto done = keys_->store_for(join_path(root, some.front())).remove(root, some);
            for (std::size_t i = 0; i < positions.size(); ++i) {
                removals[positions[i]] = done[i];
            }
            // Once it has deleted something, it may not throw `cancelled`.
            finishing.emplace(detail::StopScope::State{detail::StopScope::current().token, true});
        }
        return removals;
    }

    [[nodiscard]] StoreTraits traits() const { return keys_->store_for(keys_->root() + "/").traits(); }

    [[nodiscard]] std::string why_not_freed(std::string_view root) const {
        return bans_.deletes.empty() ? keys_->store_for(std::string(root) + "/").why_not_freed(root) : "";
    }

private:
    /// A listing that has begun cannot begin again.
    template <class Visit, class List>
    void walk(std::string_view folder, Visit& visit, List list) const {
        if (!bans_.listing.empty()) {
            throw Error::denied(folder, bans_.listing);
        }
        bool has_begun = false;
        const auto each = [&](FileInfo&& entry) {
            has_begun = true;
            return visit(std::move(entry));
        };
        keys_->with_store(std::string(folder) + "/", [&](const AnyFs& fs) { list(fs, each); }, &has_begun);
    }

    std::shared_ptr<detail::VendedKeys> keys_;
    StoreBans bans_;
};

}  // namespace dredge
