#pragma once

#include <dredge/core/detail/parallel.hpp>

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace dredge::detail {

/// Goes through a tree in parallel, a level at a time. `enter(folder)` gets each folder's path
/// relative to the root (empty for the root), from several threads at once, and returns the names of those to enter
/// next.
inline void walk_folders(const Pace& pace, const std::function<std::vector<std::string>(const std::string&)>& enter) {
    std::vector<std::string> next_level{""};
    while (!next_level.empty()) {
        const std::vector<std::string> level = std::exchange(next_level, {});
        std::mutex mutex;
        pace.for_each(level.size(), [&](std::size_t i) {
            const std::vector<std::string> names = enter(level[i]);
            const std::scoped_lock lock(mutex);
            for (const std::string& name : names) {
                next_level.push_back(join_path(level[i], name));
            }
        });
    }
}

}  // namespace dredge::detail
