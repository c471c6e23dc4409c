#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/core/detail/parallel.hpp>

#include <arrow/util/byte_size.h>

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

// Joins streams of batches, working ahead of the reader on several threads.
namespace dredge::detail {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using BatchCursor = BatchStream::Next;
/// Gives a cursor over the next part, or an empty function at the end. It is called by one thread at
/// a time, so it should leave the work to the cursor.
using PartCursor = std::function<BatchCursor()>;

/// Small enough to stay in cache from one stage to the next.
inline constexpr std::int64_t max_batch_rows = 32768;

inline std::uint64_t bytes_of(const arrow::RecordBatch& batch) {
    return static_cast<std::uint64_t>(
        arrow::util::ReferencedBufferSize(batch).ValueOr(arrow::util::TotalBufferSize(batch)));
}

enum class PartOrder { kept, any };

class Pipeline {
public:
    Pipeline(PartCursor next_part, Executor executor, Executor::Team team, PartOrder order)
        : next_part_(std::move(next_part)), executor_(std::move(executor)), team_(std::move(team)), order_(order) {}
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;

    ~Pipeline() {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
        has_room_.notify_all();
    }

    Batch next() {
        while (workers_.size() < threads_) {
            workers_.push_back(team_.start([this] { work(); }));
        }
        std::unique_lock lock(mutex_);
        while (!(is_exhausted_ && parts_.empty())) {
            const auto last = order_ == PartOrder::any || parts_.empty() ? parts_.end() : std::next(parts_.begin());
            const auto part =
                std::find_if(parts_.begin(), last, [](Part& each) { return each.is_done || !each.ready.empty(); });
            if (part == last) {
                has_news_.wait(lock);
                continue;
            }
            has_room_.notify_all();
            if (!part->ready.empty()) {
                Ready first = std::move(part->ready.front());
                part->ready.pop_front();
                ready_bytes_ -= first.bytes;
                return std::move(first.batch);
            }
            if (part->failure) {
                std::rethrow_exception(part->failure);
            }
            parts_.erase(part);
        }
        return nullptr;
    }

private:
    struct Ready {
        Batch batch;
        std::uint64_t bytes;
        Executor::Reservation memory;
    };

    struct Part {
        std::deque<Ready> ready;
        std::exception_ptr failure;
        bool is_done = false;
    };

    /// To keep the order, later parts must pile up while the first is read. This bounds the pile.
    static constexpr std::uint64_t lookahead_bytes_per_thread = std::uint64_t{48} << 20U;
    /// With this much waiting, the reader is the slower side. One more part would only cost fresh memory.
    static constexpr std::uint64_t backlog_bytes_per_thread = std::uint64_t{8} << 20U;

    void work() {
        while (true) {
            std::unique_lock turn(turn_mutex_);
            Part* part = add_part();
            if (part == nullptr) {
                return;
            }
            std::exception_ptr failure;
            bool is_last = true;
            try {
                if (const BatchCursor cursor = next_part_()) {
                    turn.unlock();
                    while (offer(*part, cursor())) {
                    }
                    is_last = false;
                }
            } catch (...) {
                failure = std::current_exception();
            }
            const std::scoped_lock lock(mutex_);
            part->failure = std::move(failure);
            part->is_done = true;
            is_exhausted_ = is_exhausted_ || is_last;
            has_news_.notify_one();
        }
    }

    Part* add_part() {
        std::unique_lock lock(mutex_);
        has_room_.wait(lock, [&] {
            const bool is_wanted = parts_.size() < 4 * threads_ && ready_bytes_ < backlog_bytes_per_thread * threads_;
            return is_stopping_ || is_exhausted_ || parts_.empty() || (is_wanted && executor_.has_spare_memory());
        });
        return is_stopping_ || is_exhausted_ ? nullptr : &parts_.emplace_back();
    }

    /// Returns whether the part should go on.
    bool offer(Part& part, Batch batch) {
        if (!batch) {
            return false;
        }
        const std::uint64_t bytes = bytes_of(*batch);
        std::unique_lock lock(mutex_);
        part.ready.push_back({std::move(batch), bytes, executor_.reserve(bytes)});
        ready_bytes_ += bytes;
        has_news_.notify_one();
        has_room_.wait(lock, [&] {
            const bool is_being_read = order_ == PartOrder::any || &part == &parts_.front();
            const bool is_wanted =
                is_being_read ? part.ready.size() < 4 : ready_bytes_ < lookahead_bytes_per_thread * threads_;
            const bool is_awaited = is_being_read && part.ready.empty();
            return is_stopping_ || is_awaited || (is_wanted && executor_.has_spare_memory());
        });
        return !is_stopping_;
    }

    PartCursor next_part_;
    Executor executor_;
    Executor::Team team_;
    std::size_t threads_ = team_.size();
    PartOrder order_;
    std::mutex turn_mutex_;  ///< Held while a part is taken, so that `parts_` is in their order.
    std::mutex mutex_;
    std::condition_variable has_room_;
    std::condition_variable has_news_;
    std::list<Part> parts_;
    std::uint64_t ready_bytes_ = 0;
    bool is_exhausted_ = false;
    bool is_stopping_ = false;
    std::vector<std::future<void>> workers_;  ///< Last, so that they are joined before the rest goes.
};

inline BatchCursor one_after_another(PartCursor next_part) {
    return [next_part = std::move(next_part), part = BatchCursor()]() mutable -> Batch {
        while (part || (part = next_part())) {
            if (Batch batch = part()) {
                return batch;
            }
            part = nullptr;
        }
        return nullptr;
    };
}

/// A cursor over what `open()` gives, which is called only when the first batch is asked for.
inline BatchCursor lazily(std::function<BatchCursor()> open) {
    return [open = std::move(open), cursor = BatchCursor()]() mutable {
        if (!cursor) {
            cursor = std::exchange(open, nullptr)();
        }
        return cursor();
    };
}

/// The batches of every part. Nothing is done before the first is asked for, and with one thread
/// nothing is done ahead. The threads are given back after the last.
inline BatchCursor concatenate(PartCursor next_part, std::size_t threads = 1, PartOrder order = PartOrder::kept) {
    return lazily([next_part = std::move(next_part), threads, order]() mutable -> BatchCursor {
        const Executor executor = Executor::current(threads);
        Executor::Team team = executor.team(Work::computing, threads != 0 ? threads : executor.limit(Work::computing));
        if (team.size() == 1) {
            return one_after_another(std::move(next_part));
        }
        return
            [pipeline = std::make_shared<Pipeline>(std::move(next_part), executor, std::move(team), order)]() mutable {
                Batch batch = pipeline ? pipeline->next() : nullptr;
                if (!batch) {
                    pipeline.reset();
                }
                return batch;
            };
    });
}

/// A cursor over the one batch that `make()` gives.
inline BatchCursor once(std::function<Batch()> make) {
    return [make = std::move(make)]() mutable { return make ? std::exchange(make, nullptr)() : nullptr; };
}

/// The parts `open(0)` to `open(count - 1)`, each opened on the thread that reads it.
inline PartCursor numbered_parts(std::size_t count, std::function<BatchCursor(std::size_t)> open) {
    const auto shared = std::make_shared<std::function<BatchCursor(std::size_t)>>(std::move(open));
    return [count, shared, next = std::size_t{0}]() mutable {
        return next == count ? BatchCursor() : lazily([shared, i = next++] { return (*shared)(i); });
    };
}

/// The batches of `stream`, cut to at most `max_batch_rows`.
inline BatchCursor in_small_batches(BatchStream stream) {
    return [stream = std::move(stream), batch = Batch(), start = std::int64_t{0}]() mutable -> Batch {
        if (!batch || start >= batch->num_rows()) {
            batch = stream.next();
            start = 0;
        }
        if (!batch || batch->num_rows() <= max_batch_rows) {
            return std::exchange(batch, nullptr);
        }
        return batch->Slice(std::exchange(start, start + max_batch_rows), max_batch_rows);
    };
}

}  // namespace dredge::detail
