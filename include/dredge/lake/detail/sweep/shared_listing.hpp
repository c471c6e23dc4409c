#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// One table's part of the listing that a sweep has made once. Any thread may use it.
///
/// Plans are made from it as it is. A job that is to delete sees anew each folder in which it will, and those above,
/// so a file that has been rewritten, or a folder that has become a table, is judged as it is now.
class SharedListing {
public:
    SharedListing(std::string table, RootKind format) : table_(std::move(table)), format_(format) {}

    /// `snapshot` covers the table.
    void adopt(std::shared_ptr<const TreeSnapshot> snapshot) {
        const TreeSnapshot::Extent extent = snapshot->extent_of(table_);
        const std::scoped_lock lock(mutex_);
        files_ = extent.files;
        snapshot_ = extent.is_whole ? std::move(snapshot) : nullptr;
    }

    /// How many the table had, if it has been listed.
    [[nodiscard]] std::optional<std::uint64_t> files() const {
        const std::scoped_lock lock(mutex_);
        return files_;
    }

    /// Comes before each job that runs. Once listing the whole table again is cheaper, it does that.
    void distrust_for(const Plan& approved) {
        const std::scoped_lock lock(mutex_);
        is_planning_ = false;
        // Hudi's slices come from a listing, which must be newer than the timeline.
        snapshot_ = format_ == RootKind::hudi ? nullptr : snapshot_;
        for (const Stage& stage : approved.stages) {
            for (auto file = stage.begin(); file != stage.end() && snapshot_; ++file) {
                std::string_view folder = stays_inside(file->path) ? parent_path(file->path) : "";
                while (changed_.emplace(folder).second && !folder.empty()) {
                    folder = parent_path(folder);
                }
                snapshot_ = is_flat_cheaper(changed_.size(), files_.value_or(0)) ? nullptr : snapshot_;
            }
        }
    }

    void clear() {
        const std::scoped_lock lock(mutex_);
        snapshot_ = nullptr;
    }

    /// Whether `folder` would show that another format shares the table's root, and is known not to be there.
    [[nodiscard]] bool rules_out(std::string_view folder) const {
        const auto* const mark = std::ranges::find(root_marks, base_name(folder), &RootMark::name);
        if (mark == root_marks.end() || mark->kind == format_ || parent_path(folder) != table_) {
            return false;
        }
        const std::scoped_lock lock(mutex_);
        return snapshot_ && is_planning_ && !snapshot_->has_folder(folder);
    }

    void list_tree(const AnyFs& store, std::string_view folder, const TreeVisitor& visit) const {
        std::unique_lock lock(mutex_);
        const std::shared_ptr<const TreeSnapshot> snapshot =
            without_final_slashes(folder) == table_ ? snapshot_ : nullptr;
        const std::vector<std::string> changed(changed_.begin(), changed_.end());
        lock.unlock();
        if (!snapshot) {
            store.list_tree(folder, visit);
            return;
        }
        const auto visit_in = [&](std::string_view below, FileInfo&& entry) {
            entry.name = join_path(below, entry.name);
            visit(std::move(entry));
            return true;
        };
        snapshot->for_each_folder(table_, [&](std::string_view below) {
            if (!std::ranges::binary_search(changed, below)) {
                snapshot->list(join_path(table_, below), "", std::bind_front(visit_in, below));
            }
        });
        std::mutex one_at_a_time;
        parallel_requests(store, table_, changed.size(), 0, [&](std::size_t i) {
            store.list(join_path(table_, changed[i]), "", [&](FileInfo&& entry) {
                const std::scoped_lock visiting(one_at_a_time);
                return visit_in(changed[i], std::move(entry));
            });
        });
    }

private:
    std::string table_;
    RootKind format_;
    mutable std::mutex mutex_;
    std::shared_ptr<const TreeSnapshot> snapshot_;
    std::optional<std::uint64_t> files_;
    std::set<std::string, std::less<>> changed_;  ///< Folders, from the table on.
    bool is_planning_ = true;
};

}  // namespace dredge::detail
