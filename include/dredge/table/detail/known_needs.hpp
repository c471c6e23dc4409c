#pragma once

#include <dredge/core/path.hpp>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What the tables in sight need in places where another table's cleaner could delete. All paths are whole,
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

}  // namespace dredge::detail
