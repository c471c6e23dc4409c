#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace dredge::detail {

/// Every `threads` option takes 0 to mean one thread for each core.
inline std::size_t thread_count(std::size_t requested) {
    return requested != 0 ? requested : std::max(1U, std::thread::hardware_concurrency());
}

/// Calls `work(i)` for each i below `count`, starting them in order on up to `threads` threads.
/// After an exception no more start, and the one with the lowest i is rethrown once all have ended.
template <class Work>
void parallel_for(std::size_t count, std::size_t threads, Work work) {
    std::atomic<std::size_t> next{0};
    std::mutex failure_mutex;
    std::exception_ptr failure;
    std::size_t failed_at = count;
    const auto drain = [&] {
        for (std::size_t i = next++; i < count; i = next++) {
            try {
                work(i);
            } catch (...) {
                next = count;
                const std::scoped_lock lock(failure_mutex);
                if (i < failed_at) {
                    failed_at = i;
                    failure = std::current_exception();
                }
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (std::size_t started = 1; started < count && started < thread_count(threads); ++started) {
            helpers.emplace_back(drain);
        }
        drain();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace dredge::detail
