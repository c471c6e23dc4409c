#pragma once

#include <dredge/core/detail/stopping.hpp>
#include <dredge/core/file_system.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::detail {

/// `FileSystem::remove` by batches of at most `size` paths. `start()` makes one, whose `add(path, result)` promises to
/// set the result by the end of its `send()`. Once begun, it is not stopped.
template <class Start>
std::vector<Removal> remove_in_batches(std::span<const std::string_view> paths, std::size_t size, Start start) {
    require_not_stopped();
    const StopScope finishing = StopScope::finishing();
    std::vector<Removal> results(paths.size());
    for (std::size_t first = 0; first < paths.size(); first += size) {
        auto batch = start();
        for (std::size_t i = first; i < std::min(first + size, paths.size()); ++i) {
            if (auto rejection = reject_if_outside(paths[i])) {
                results[i] = std::move(*rejection);
            } else {
                batch.add(paths[i], results[i]);
            }
        }
        std::move(batch).send();
    }
    return results;
}

}  // namespace dredge::detail
