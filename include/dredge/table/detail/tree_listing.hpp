#pragma once

#include <dredge/core/detail/walk.hpp>
#include <dredge/fs/forwarding.hpp>
#include <dredge/table/detail/tree_snapshot.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Lists the folders that a snapshot has from that, and all others from the store.
class SnapshotFs : public Forwarding<SnapshotFs, AnyFs> {
public:
    SnapshotFs(AnyFs store, std::shared_ptr<const TreeSnapshot> snapshot)
        : Forwarding(std::move(store)), snapshot_(std::move(snapshot)) {}

    template <class Visit>
    void list(std::string_view folder, std::string_view from, Visit&& visit) const {
        if (snapshot_->covers(folder) && snapshot_->is_whole(folder)) {
            snapshot_->list(folder, from, std::forward<Visit>(visit));
        } else {
            inner().list(folder, from, std::forward<Visit>(visit));
        }
    }

private:
    std::shared_ptr<const TreeSnapshot> snapshot_;
};

/// Whether one flat listing of that many files takes fewer requests than listing that many folders.
constexpr bool is_flat_cheaper(std::uint64_t folders, std::uint64_t files) { return folders > 1 + (files / 1000); }

/// The folders of a tree, for a job that goes through them one by one.
///
/// A store that lists trees is listed at once, and in a sweep that listing may be older than the table's metadata.
/// So a needed file that it lacks must be looked up before it is called missing.
class TreeListing {
public:
    /// Past this, the files of further folders are not kept, and such a folder is listed again when it is asked for.
    static constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30U;

    /// Unless `is_wanted`, each folder is listed when it is asked for.
    TreeListing(const AnyFs& store, std::string_view root, std::size_t threads, bool is_wanted = true)
        : store_(store), fs_(store), root_(root), pace_(pace_of(store.traits(), root, threads)) {
        if (!is_wanted || !store.traits().has_list_tree) {
            return;
        }
        // Where single folders deny access, a walk can still do the rest.
        unless_denied([&] {
            snapshot_ = std::make_shared<TreeSnapshot>(store, root, threads, Executor({.memory_bytes = most_bytes}));
        });
        if (snapshot_) {
            fs_ = AnyFs(SnapshotFs(store, snapshot_));
            pace_ = snapshot_->extent_of(root).is_whole ? pace_of({}, "", threads) : pace_;
        }
    }

    [[nodiscard]] const AnyFs& store() const { return store_; }
    [[nodiscard]] const std::string& root() const { return root_; }
    /// The store, but with `list` answered from this listing.
    [[nodiscard]] const AnyFs& fs() const { return fs_; }
    /// For a loop over folders.
    [[nodiscard]] const Pace& pace() const { return pace_; }
    /// Null if folders are listed when they are asked for.
    [[nodiscard]] const std::shared_ptr<const TreeSnapshot>& snapshot() const { return snapshot_; }

    /// Whether a file below the root is not in the listing, and may have been written since. With links about,
    /// finding it by its path would not show that it is here.
    [[nodiscard]] bool may_be_newer(std::string_view file) const {
        if (!snapshot_ || snapshot_->has_links() || !snapshot_->is_whole(parent_path(file))) {
            return false;
        }
        bool is_listed = false;
        fs_.list(parent_path(file), base_name(file), [&](FileInfo&& entry) {
            is_listed = entry.name == base_name(file);
            return false;
        });
        return !is_listed;
    }

    /// Calls `visit(folder, entries)` for each folder, from several threads at once, with its path from the root and
    /// its children. It enters the folders that `visit` leaves in `entries`, and follows no link.
    template <class Visit>
    void walk(Visit visit) const {
        walk_folders(pace_, [&](const std::string& folder) {
            std::vector<FileInfo> entries = list_folder(fs_, join_path(root_, folder));
            visit(folder, entries);
            std::vector<std::string> names;
            for (FileInfo& entry : entries) {
                if (entry.kind == FileKind::folder) {
                    names.push_back(std::move(entry.name));
                }
            }
            return names;
        });
    }

private:
    AnyFs store_;
    AnyFs fs_;
    std::string root_;
    Pace pace_;
    std::shared_ptr<const TreeSnapshot> snapshot_;
};

/// Calls `read_metadata()`, and lists an object store meanwhile.
template <class Read>
TreeListing list_beside(const AnyFs& store, std::string_view root, std::size_t threads, Read read_metadata) {
    if (!store.traits().has_list_tree) {
        read_metadata();
        return {store, root, threads};
    }
    std::optional<TreeListing> listing;
    parallel_waits(2, threads, [&](std::size_t task) {
        if (task == 0) {
            read_metadata();
        } else {
            listing.emplace(store, root, threads);
        }
    });
    return std::move(listing).value();
}

}  // namespace dredge::detail
