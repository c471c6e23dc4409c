#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/path.hpp>

#include <cstddef>
#include <functional>
#include <string_view>

namespace dredge::detail {

/// `Executor::for_each` on the current executor, for work that computes, on at most `threads` threads.
template <class Each>
void parallel_for(std::size_t count, std::size_t threads, Each each) {
    Executor::current(threads).for_each(Work::computing, count, std::ref(each), threads);
}

/// The same for work that waits. Unless `threads` is 1, only the limit on requests bounds it.
template <class Each>
void parallel_waits(std::size_t count, std::size_t threads, Each each) {
    Executor::current(threads).for_each(Work::waiting, count, std::ref(each), threads == 1 ? 1 : 0);
}

/// For requests to the store that holds `path`. Those to a disk keep a core busy.
template <class Each>
void parallel_requests(std::string_view path, std::size_t count, std::size_t threads, Each each) {
    if (scheme_of(path).empty()) {
        parallel_for(count, threads, std::ref(each));
    } else {
        parallel_waits(count, threads, std::ref(each));
    }
}

}  // namespace dredge::detail
