#pragma once

#include <dredge/core/detail/loop.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <limits>
#include <memory>
#include <utility>

namespace dredge {

enum class Work {
    computing,  ///< It keeps a core busy.
    waiting,    ///< It mostly waits for a store or a catalog to answer.
};

struct ExecutorLimits {
    /// Threads that compute at once. 0 is one for each core.
    std::size_t cores = 0;
    /// Threads that wait at once. 0 is 64, or one for each core if that is more; or 1 if `cores` is 1.
    std::size_t requests = 0;
    /// What may be held ahead of need. Past it, work goes on one piece at a time.
    std::uint64_t memory_bytes = std::numeric_limits<std::uint64_t>::max();
};

/// Starts the threads of every job, within one set of limits. Copies share the limits.
///
/// Work that runs on an executor's thread, or inside its `run`, draws on that executor, however deeply
/// it nests. Any other call makes its own from its `threads` option, so few programs need name one.
class Executor {
public:
    class Team;
    class Reservation;

    explicit Executor(const ExecutorLimits& limits = {})
        : budget_(std::make_shared<detail::Budget>(detail::thread_count(limits.cores), requests_for(limits),
                                                   limits.memory_bytes)) {}

    /// The one that this thread works for, or else a new one with that many cores.
    [[nodiscard]] static Executor current(std::size_t threads = 0) {
        auto budget = detail::WorkingFor::current();
        return budget ? Executor(std::move(budget)) : Executor({.cores = threads});
    }

    /// Calls `action` on this thread. Whatever it asks of Dredge stays within these limits.
    template <class Action>
    decltype(auto) run(Action&& action) const {
        const detail::WorkingFor working(budget_.get());
        return std::forward<Action>(action)();
    }

    /// Calls `each(i)` for each i below `count`, starting them in order, on this thread and on those that are free.
    /// After an exception no more start, and the one with the lowest i is rethrown once all have ended.
    /// `most_threads` bounds this loop alone, unless it is 0.
    void for_each(Work work, std::size_t count, const std::function<void(std::size_t)>& each,
                  std::size_t most_threads = 0) const {
        detail::Loop(*budget_, slots(work), count, each).run(most_threads != 0 ? most_threads : count);
    }

    /// As many of `wanted` threads as are free, for tasks that run beside a caller who mostly waits for them.
    [[nodiscard]] Team team(Work work, std::size_t wanted) const;

    /// Counts memory against the budget until the result is destroyed. It never waits or fails.
    [[nodiscard]] Reservation reserve(std::uint64_t bytes) const;
    [[nodiscard]] bool has_spare_memory() const { return budget_->reserved_bytes < budget_->memory_bytes; }

    [[nodiscard]] std::size_t limit(Work work) const { return slots(work).limit(); }

private:
    explicit Executor(std::shared_ptr<detail::Budget> budget) : budget_(std::move(budget)) {}

    static std::size_t requests_for(const ExecutorLimits& limits) {
        if (limits.requests != 0) {
            return limits.requests;
        }
        return limits.cores == 1 ? 1 : std::max<std::size_t>(detail::thread_count(limits.cores), 64);
    }

    [[nodiscard]] detail::Slots& slots(Work work) const {
        return work == Work::computing ? budget_->cores : budget_->requests;
    }

    std::shared_ptr<detail::Budget> budget_;
};

/// Holds its threads' places until it is destroyed. Keep at most `size()` tasks going.
class Executor::Team {
public:
    /// At least 1, which is the caller's own place.
    [[nodiscard]] std::size_t size() const { return size_; }

    /// In a team of one, the task runs on the thread that asks for its result.
    /// Destroying the future waits for a task that has started.
    template <class Task>
    [[nodiscard]] auto start(Task task) const {
        return std::async(size_ > 1 ? std::launch::async : std::launch::deferred,
                          [task = std::move(task), budget = detail::WorkingFor::current(),
                           stop = detail::StopScope::current()]() mutable {
                              const detail::StopScope heeding(stop);
                              const detail::WorkingFor working(budget.get());
                              return task();
                          });
    }

private:
    friend Executor;
    std::size_t size_ = 1;
    std::shared_ptr<void> places_;
};

class Executor::Reservation {
    friend Executor;
    std::shared_ptr<void> bytes_;
};

inline Executor::Team Executor::team(Work work, std::size_t wanted) const {
    Team team;
    while (team.size_ < wanted && slots(work).take()) {
        ++team.size_;
    }
    team.places_ = {
        nullptr, [self = *this, work, taken = team.size_ - 1](void* /*none*/) { self.slots(work).give_back(taken); }};
    return team;
}

inline Executor::Reservation Executor::reserve(std::uint64_t bytes) const {
    budget_->reserved_bytes += bytes;
    Reservation reservation;
    reservation.bytes_ = {nullptr, [budget = budget_, bytes](void* /*none*/) { budget->reserved_bytes -= bytes; }};
    return reservation;
}

}  // namespace dredge
