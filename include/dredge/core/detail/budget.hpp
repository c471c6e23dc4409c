#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <thread>
#include <utility>

namespace dredge::detail {

/// Every `threads` option takes 0 to mean one thread for each core.
inline std::size_t thread_count(std::size_t requested) {
    static const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());  // Asking reads a file.
    return requested != 0 ? requested : cores;
}

/// The right to keep a thread busy. Whoever calls an executor brings one, so all but one are free at first.
class Slots {
public:
    explicit Slots(std::size_t limit) : limit_(limit), free_(limit - 1) {}

    [[nodiscard]] std::size_t limit() const { return limit_; }

    [[nodiscard]] bool take() {
        std::size_t seen = free_.load();
        while (seen != 0 && !free_.compare_exchange_weak(seen, seen - 1)) {
        }
        return seen != 0;
    }

    void give_back(std::size_t count = 1) { free_ += count; }

private:
    std::size_t limit_;
    std::atomic<std::size_t> free_;
};

/// What the copies of an `Executor` share.
struct Budget : std::enable_shared_from_this<Budget> {
    Budget(std::size_t core_count, std::size_t request_count, std::uint64_t memory)
        : cores(core_count), requests(request_count), memory_bytes(memory) {}

    Slots cores;
    Slots requests;
    std::uint64_t memory_bytes;
    std::atomic<std::uint64_t> reserved_bytes{0};
};

/// While it lives, this thread works within `budget`, which may be null.
class WorkingFor {
public:
    explicit WorkingFor(Budget* budget) : outer_(std::exchange(of_this_thread(), budget)) {}
    WorkingFor(const WorkingFor&) = delete;
    WorkingFor& operator=(const WorkingFor&) = delete;
    ~WorkingFor() { of_this_thread() = outer_; }

    /// Null outside every executor.
    static std::shared_ptr<Budget> current() {
        return of_this_thread() == nullptr ? nullptr : of_this_thread()->shared_from_this();
    }

private:
    static Budget*& of_this_thread() {
        thread_local Budget* budget = nullptr;
        return budget;
    }

    Budget* outer_;
};

}  // namespace dredge::detail
