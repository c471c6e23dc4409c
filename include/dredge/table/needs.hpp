#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/table/detail/known_needs.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

/// Is shown every file that a table needs, and keeps only those that leave the table's own ground.
/// A sweep makes one for each table in sight, and hands it to that format's `declare_needs`.
class NeedsCollector {
public:
    NeedsCollector(const detail::KnownRoots& roots, std::string root, std::string table)
        : roots_(&roots),
          root_(std::move(root)),
          is_shared_(roots.is_shared(root_)),
          is_contested_(is_shared_ || roots.has_one_below(root_)),
          needs_{.table = std::move(table)} {}

    /// Another table's root is at or below this one's, so that files inside it can matter too.
    [[nodiscard]] bool is_contested() const { return is_contested_; }

    /// Text that changes with each commit, so that an unchanged table need not be read again.
    void set_state(std::string state) { needs_.state = std::move(state); }

    /// A folder outside the table's own, to which it writes.
    void add_folder(const std::string& folder) {
        write_folders_.push_back(folder);
        needs_.folders.insert(folder);
    }

    [[nodiscard]] bool writes_to(std::string_view path) const {
        return std::ranges::any_of(write_folders_,
                                   [&](const std::string& folder) { return detail::is_under(path, folder); });
    }

    /// `path` is relative to the table.
    void add_inside(std::string_view path) {
        if (is_contested_) {
            add(join_path(root_, path));
        }
    }

    /// `path` is whole, and in its canonical spelling.
    void add(std::string_view path) {
        const std::string_view holder = roots_->holder_of(path);
        if (!holder.empty() && holder == root_ && !is_shared_) {
            return;
        }
        needs_.paths.push_back(detail::path_key(path));
        if (!holder.empty()) {
            use(holder);
        } else if (!writes_to(path)) {
            needs_.names.push_back(detail::path_key(detail::base_name(path)));
            use(detail::parent_path(path));
        }
    }

    /// For a spelling that matters only if it leads into a table in sight.
    void add_if_in_a_table(std::string_view path) {
        if (!roots_->holder_of(path).empty()) {
            add(path);
        }
    }

    /// The table may need more than it has shown, so all in its folders stays.
    void fail(std::string problem) {
        needs_.problem = std::move(problem);
        needs_.state.clear();
        use(root_);
    }

    detail::Needs finish() && { return std::move(needs_); }

private:
    void use(std::string_view folder) {
        if (!folder.empty() && !needs_.folders.contains(folder)) {
            needs_.folders.emplace(folder);
        }
    }

    const detail::KnownRoots* roots_;
    std::string root_;
    bool is_shared_;
    bool is_contested_;
    std::vector<std::string> write_folders_;
    detail::Needs needs_;
};

/// A file that a run moved to the trash.
struct SetAsideFile {
    std::string_view path;                ///< As the run's plan spelt it.
    std::optional<Time> time{};           ///< Of the run, if it is known.
    std::optional<Duration> retention{};  ///< The run's, if it had one.
};

/// Whether a table needs such a file after all, as it does after a restore that raced with the run.
using NeedsTest = std::function<bool(const SetAsideFile&)>;

}  // namespace dredge
