#pragma once

#include <dredge/core/executor.hpp>
#include <dredge/core/optional_members.hpp>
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

/// How a loop of requests to one store is run.
struct Pace {
    Work work = Work::computing;
    std::size_t threads = 0;       ///< The caller's option.
    std::size_t most_threads = 0;  ///< Of this loop; 0 leaves it to the executor.

    template <class Each>
    void for_each(std::size_t count, Each each) const {
        Executor::current(threads).for_each(work, count, std::ref(each), most_threads);
    }
};

/// For the store that holds `path`. Requests to a disk keep a core busy.
inline Pace pace_of(const StoreTraits& store, std::string_view path, std::size_t threads) {
    if (store.requests_in_flight == 0 && scheme_of(path).empty()) {
        return {.work = Work::computing, .threads = threads, .most_threads = threads};
    }
    return {.work = Work::waiting, .threads = threads, .most_threads = threads == 1 ? 1 : store.requests_in_flight};
}

template <ReadableFileSystem Fs, class Each>
void parallel_requests(const Fs& fs, std::string_view path, std::size_t count, std::size_t threads, Each each) {
    pace_of(traits_of(fs), path, threads).for_each(count, std::ref(each));
}

}  // namespace dredge::detail
