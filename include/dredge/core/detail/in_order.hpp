#pragma once

#include <dredge/core/detail/parallel.hpp>

#include <condition_variable>
#include <cstddef>
#include <map>
#include <mutex>
#include <type_traits>
#include <utility>

namespace dredge::detail {

/// Runs `produce(i)` in parallel, and `consume(i, result)` one at a time in order of i, on any of the
/// threads. Only a few results for each thread wait at once.
template <class Produce, class Consume>
void parallel_in_order(std::size_t count, const Pace& pace, Produce produce, Consume consume) {
    const std::size_t window =
        std::max<std::size_t>(4 * thread_count(pace.threads), pace.work == Work::waiting ? 32 : 0);
    std::mutex mutex;
    std::condition_variable advanced;
    std::map<std::size_t, std::invoke_result_t<Produce&, std::size_t>> waiting;
    std::size_t next = 0;
    bool failed = false;
    const auto hand_over = [&](std::size_t i, auto result) {
        std::unique_lock lock(mutex);
        waiting.emplace(i, std::move(result));
        // Whoever takes the next result out is the only consumer until it moves `next` on.
        for (auto ready = waiting.extract(next); !ready.empty() && !failed; ready = waiting.extract(next)) {
            lock.unlock();
            consume(ready.key(), std::move(ready.mapped()));
            lock.lock();
            ++next;
            advanced.notify_all();
        }
        advanced.wait(lock, [&] { return failed || i < next + window; });
    };
    Pace{pace.work, pace.threads, pace.most_threads == 0 ? window : std::min(pace.most_threads, window)}.for_each(
        count, [&](std::size_t i) {
            try {
                hand_over(i, produce(i));
            } catch (...) {
                const std::scoped_lock lock(mutex);
                failed = true;
                advanced.notify_all();
                throw;
            }
        });
}

}  // namespace dredge::detail
