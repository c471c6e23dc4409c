#pragma once

#include <dredge/core/path.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What one table needs in places where another table's cleaner could delete. All paths are whole,
// and in their normal spelling.
namespace dredge::detail {

/// Stands for a path. A collision can only make Dredge keep a file.
inline std::uint64_t path_key(std::string_view path) { return std::hash<std::string_view>{}(path); }

struct Needs {
    std::string table{};  ///< As messages name it.
    std::string state{};  ///< Changes with each commit. Empty if it is unknown.
    /// Why the table could not be read; empty if it could. It then holds all of its `folders`.
    std::string problem{};
    std::vector<std::uint64_t> paths{};
    /// Of files in no place that we know. Each may be one of ours under another mount, scheme or link.
    std::vector<std::uint64_t> names{};
    std::set<std::string, std::less<>> folders{};  ///< The tables and other folders that it uses.
};

/// The roots of the tables in sight.
class KnownRoots {
public:
    explicit KnownRoots(std::vector<std::string> roots) : roots_(std::move(roots)) { std::ranges::sort(roots_); }

    /// The nearest one above `path`; empty if there is none.
    [[nodiscard]] std::string_view holder_of(std::string_view path) const {
        while (path.size() > 1) {
            path = parent_path(path);
            if (const auto found = std::ranges::lower_bound(roots_, path); found != roots_.end() && *found == path) {
                return *found;
            }
        }
        return {};
    }

    [[nodiscard]] bool is_shared(std::string_view root) const {
        return std::ranges::equal_range(roots_, root).size() > 1;
    }

    [[nodiscard]] bool has_one_below(std::string_view root) const {
        const std::string prefix = root.ends_with('/') ? std::string(root) : std::string(root) + "/";
        const auto next = std::ranges::upper_bound(roots_, prefix);
        return next != roots_.end() && next->starts_with(prefix);
    }

private:
    std::vector<std::string> roots_;
};

/// Is shown every file that a table needs, and keeps only those that leave the table's own ground.
class NeedsCollector {
public:
    NeedsCollector(const KnownRoots& roots, std::string root, std::string table)
        : roots_(&roots),
          root_(std::move(root)),
          is_shared_(roots.is_shared(root_)),
          is_contested_(is_shared_ || roots.has_one_below(root_)),
          needs_{.table = std::move(table)} {}

    /// Another table's root is at or below this one's, so that files inside it can matter too.
    [[nodiscard]] bool is_contested() const { return is_contested_; }

    void set_state(std::string state) { needs_.state = std::move(state); }

    /// A folder outside the table's own, to which it writes.
    void add_folder(const std::string& folder) {
        write_folders_.push_back(folder);
        needs_.folders.insert(folder);
    }

    [[nodiscard]] bool writes_to(std::string_view path) const {
        return std::ranges::any_of(write_folders_, [&](const std::string& folder) { return is_under(path, folder); });
    }

    /// `path` is relative to the table.
    void add_inside(std::string_view path) {
        if (is_contested_) {
            add(join_path(root_, path));
        }
    }

    void add(std::string_view path) {
        const std::string_view holder = roots_->holder_of(path);
        if (!holder.empty() && holder == root_ && !is_shared_) {
            return;
        }
        needs_.paths.push_back(path_key(path));
        if (!holder.empty()) {
            use(holder);
        } else if (!writes_to(path)) {
            needs_.names.push_back(path_key(base_name(path)));
            use(parent_path(path));
        }
    }

    /// For a spelling that matters only if it leads into a table in sight.
    void add_if_in_a_table(std::string_view path) {
        if (!roots_->holder_of(path).empty()) {
            add(path);
        }
    }

    void fail(std::string problem) {
        needs_.problem = std::move(problem);
        needs_.state.clear();
        use(root_);
    }

    Needs finish() && { return std::move(needs_); }

private:
    void use(std::string_view folder) {
        if (!folder.empty() && !needs_.folders.contains(folder)) {
            needs_.folders.emplace(folder);
        }
    }

    const KnownRoots* roots_;
    std::string root_;
    bool is_shared_;
    bool is_contested_;
    std::vector<std::string> write_folders_;
    Needs needs_;
};

}  // namespace dredge::detail
