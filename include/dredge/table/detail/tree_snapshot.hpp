#pragma once

#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/core/executor.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/fs/any.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// One flat listing of a tree, sorted into its folders. It does not change, and any thread may read it.
///
/// Once `budget` has no memory to spare, it keeps of further files only their count and the marks of roots.
class TreeSnapshot {
public:
    TreeSnapshot(const AnyFs& fs, std::string_view root, std::size_t threads, const Executor& budget)
        : root_(without_final_slashes(root)) {
        const Executor callers = Executor::current(threads);
        std::uint64_t unreserved = 0;
        bool has_room = true;
        callers.run([&] {
            fs.list_tree(root_, [&](FileInfo&& entry) {
                if (unreserved == 0 && (has_room = budget.has_spare_memory() && callers.has_spare_memory())) {
                    memory_.insert(memory_.end(), {budget.reserve(step_bytes), callers.reserve(step_bytes)});
                    unreserved = step_bytes;
                }
                unreserved -= std::min(unreserved, add(entry, has_room));
            });
        });
        for (auto& [path, folder] : folders_) {
            folder.finish();
        }
        return_freed_memory(extent_of(root_).files);
    }

    [[nodiscard]] bool covers(std::string_view path) const {
        return is_at_or_under(without_final_slashes(path), root_);
    }
    [[nodiscard]] bool has_links() const { return has_links_; }

    // Each path below must be covered.

    [[nodiscard]] bool has_folder(std::string_view path) const { return find(path) != nullptr; }

    /// Whether all the children of a folder are here.
    [[nodiscard]] bool is_whole(std::string_view path) const {
        const Folder* folder = find(path);
        return folder == nullptr || folder->is_whole;
    }

    /// As `FileSystem::list`, of the children that are here.
    template <class Visit>
    void list(std::string_view path, std::string_view from, Visit&& visit) const {
        if (const Folder* folder = find(path)) {
            for (auto next = folder->first_from(from); next != folder->children.end() && visit(folder->info(*next));
                 ++next) {
            }
        }
    }

    /// Calls `visit(below)` for the folder and each under it, with its path from there.
    template <class Visit>
    void for_each_folder(std::string_view path, Visit visit) const {
        const std::string own(relative(path));
        if (!own.empty() && folders_.contains(own)) {
            visit(std::string_view());
        }
        const std::string prefix = own.empty() ? "" : own + "/";
        for (auto next = folders_.lower_bound(prefix); next != folders_.end() && next->first.starts_with(prefix);
             ++next) {
            visit(std::string_view(next->first).substr(prefix.size()));
        }
    }

    struct Extent {
        std::uint64_t files = 0;
        bool is_whole = true;
    };

    /// Of all that is under a folder.
    [[nodiscard]] Extent extent_of(std::string_view path) const {
        Extent extent;
        for_each_folder(path, [&](std::string_view below) {
            const Folder& folder = folders_.find(join_path(relative(path), below))->second;
            extent.files += folder.files;
            extent.is_whole = extent.is_whole && folder.is_whole;
        });
        return extent;
    }

private:
    static constexpr std::uint64_t step_bytes = 16U << 10U;

    struct Child {
        std::uint64_t bytes;
        Time modified;
        std::uint32_t start;
        std::uint16_t length;
        FileKind kind;
    };

    struct Folder {
        std::string keys{};  ///< The children's names, a folder's with a final slash.
        std::vector<Child> children{};
        std::uint64_t files = 0;
        bool is_whole = true;

        void add(std::string_view name, const FileInfo& entry) {
            const std::size_t start = keys.size();
            keys.append(name).append(entry.kind == FileKind::folder ? "/" : "");
            children.push_back({entry.bytes, entry.modified, static_cast<std::uint32_t>(start),
                                static_cast<std::uint16_t>(keys.size() - start), entry.kind});
        }

        [[nodiscard]] std::string_view key(const Child& child) const {
            return std::string_view(keys).substr(child.start, child.length);
        }

        void finish() {
            std::ranges::sort(children, {}, [&](const Child& child) { return key(child); });
            children.shrink_to_fit();
            keys.shrink_to_fit();
        }

        [[nodiscard]] std::vector<Child>::const_iterator first_from(std::string_view from) const {
            return std::ranges::lower_bound(children, from, {}, [&](const Child& child) { return key(child); });
        }

        [[nodiscard]] FileInfo info(const Child& child) const {
            std::string_view name = key(child);
            take_suffix(name, "/");
            return {.name = std::string(name), .bytes = child.bytes, .modified = child.modified, .kind = child.kind};
        }
    };

    [[nodiscard]] std::string_view relative(std::string_view path) const {
        return path_from(root_, without_final_slashes(path));
    }

    [[nodiscard]] const Folder* find(std::string_view path) const {
        const auto found = folders_.find(relative(path));
        return found == folders_.end() ? nullptr : &found->second;
    }

    /// Returns about how much memory that took.
    std::uint64_t add(const FileInfo& entry, bool has_room) {
        const std::size_t known_folders = folders_.size();
        const std::string_view name = base_name(entry.name);
        Folder& folder = folder_at(entry.kind == FileKind::folder ? entry.name : parent_path(entry.name));
        if (entry.kind != FileKind::folder) {
            ++folder.files;
            has_links_ = has_links_ || entry.kind == FileKind::link;
            if (has_room || std::ranges::count(root_marks, name, &RootMark::name) != 0) {
                folder.add(name, entry);
            } else {
                folder.is_whole = false;
            }
        }
        return name.size() + sizeof(Child) +
               ((folders_.size() - known_folders) * (entry.name.size() + 2 * sizeof(Folder)));
    }

    /// Adds it, and those above it, if it is new.
    Folder& folder_at(std::string_view path) {
        if (const auto found = folders_.find(path); found != folders_.end()) {
            return found->second;
        }
        Folder& added = folders_[std::string(path)];
        for (bool is_new = true; is_new && !path.empty(); path = parent_path(path)) {
            const auto [parent, is_added] = folders_.try_emplace(std::string(parent_path(path)));
            parent->second.add(base_name(path), {.name = "", .kind = FileKind::folder});
            is_new = is_added;
        }
        return added;
    }

    std::string root_;
    std::map<std::string, Folder, std::less<>> folders_;
    std::vector<Executor::Reservation> memory_;
    bool has_links_ = false;
};

}  // namespace dredge::detail
