#pragma once

#include <dredge/core/detail/budget.hpp>
#include <dredge/core/detail/stopping.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace dredge::detail {

/// One `Executor::for_each`. The caller always works too, so a loop ends even if no slot is ever free.
class Loop {
public:
    Loop(Budget& budget, Slots& slots, std::size_t count, const std::function<void(std::size_t)>& work)
        : budget_(&budget), slots_(&slots), count_(count), work_(&work), failed_at_(count) {}

    void run(std::size_t most_threads) && {
        {
            std::vector<std::jthread> helpers;
            // Slots come free as other loops end, so the caller looks for help before each item.
            bool can_start = true;
            drain([&] {
                while (can_start && helpers.size() + 1 < std::min(most_threads, count_) && next_ < count_ &&
                       slots_->take()) {
                    can_start = add_helper(helpers);
                }
            });
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    /// False if the system has no thread to give. The caller's item must still run, for others may wait for it.
    bool add_helper(std::vector<std::jthread>& helpers) {
        ++members_;
        try {
            helpers.emplace_back([this, stop = StopScope::current()] {
                const StopScope heeding(stop);
                drain([] {});
            });
            return true;
        } catch (const std::exception&) {
            leave();
            return false;
        }
    }

    template <class BeforeEach>
    void drain(BeforeEach before_each) {
        const WorkingFor working(budget_);
        for (std::size_t i = next_++; i < count_; i = next_++) {
            try {
                before_each();
                (*work_)(i);
            } catch (...) {
                record_failure(i);
            }
        }
        leave();
    }

    /// The last to leave keeps its slot for the caller, whose own was of use to others while it waited.
    void leave() {
        if (--members_ != 0) {
            slots_->give_back();
        }
    }

    void record_failure(std::size_t item) {
        next_ = count_;
        const std::scoped_lock lock(failure_mutex_);
        if (item < failed_at_) {
            failed_at_ = item;
            failure_ = std::current_exception();
        }
    }

    Budget* budget_;
    Slots* slots_;
    std::size_t count_;
    const std::function<void(std::size_t)>* work_;
    std::atomic<std::size_t> next_{0};
    std::atomic<std::size_t> members_{1};
    std::mutex failure_mutex_;
    std::exception_ptr failure_;
    std::size_t failed_at_;
};

}  // namespace dredge::detail
