#pragma once

#include <dredge/core/backoff.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/core/optional_members.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

// What the clients of object stores have in common.
namespace dredge::detail {

/// A move is a copy on the server, which dates the file anew.
constexpr StoreTraits object_store_traits(std::size_t delete_batch) {
    return {.delete_batch = delete_batch, .requests_in_flight = 64, .move_keeps_time = false};
}

/// The value of the first of these environment variables that has one.
inline std::string first_variable(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Dredge never sets one.
        if (value != nullptr && *value != '\0') {
            return value;
        }
    }
    return {};
}

/// When a request that failed for a reason that may pass is sent again.
struct Retries {
    /// With 0 a request gets 6 tries, and 14 while the store throttles, whose pauses add up to well over a minute.
    int max_attempts = 0;
    AnyClock clock{};

    /// Pauses, unless there is to be no other try. `retry` counts from 0.
    [[nodiscard]] bool wait(std::int64_t retry, bool is_throttled) const {
        const int by_default = is_throttled ? 14 : 6;
        return retry + 1 < (max_attempts > 0 ? max_attempts : by_default) &&
               sleep_unless_stopped(clock, Backoff{}.pause(retry));
    }
};

constexpr bool is_throttling(int status) { return status == 429 || status == 503; }

constexpr bool is_passing_failure(int status) {
    return status == 408 || status == 429 || (status >= 500 && status != 501);
}

/// What has been found out about each bucket. Any thread may use it.
template <class Fact>
class PerBucket {
public:
    /// `find_out()` runs for one caller at a time, until it has once returned.
    template <class FindOut>
    Fact get(const std::string& bucket, FindOut find_out) {
        Slot& slot = slot_of(bucket);
        const std::scoped_lock lock(slot.mutex);
        if (!slot.fact) {
            slot.fact = find_out();
        }
        return *slot.fact;
    }

private:
    struct Slot {
        std::mutex mutex;
        std::optional<Fact> fact;
    };

    Slot& slot_of(const std::string& bucket) {
        const std::scoped_lock lock(mutex_);
        return slots_[bucket];
    }

    std::mutex mutex_;
    std::map<std::string, Slot> slots_;
};

/// The buckets of which something has been seen. Any thread may use it.
class BucketSet {
public:
    void add(const std::string& bucket) {
        const std::scoped_lock lock(mutex_);
        names_.insert(bucket);
    }

    [[nodiscard]] bool contains(const std::string& bucket) const {
        const std::scoped_lock lock(mutex_);
        return names_.contains(bucket);
    }

private:
    mutable std::mutex mutex_;
    std::set<std::string> names_;
};

/// Runs one delete of a batch, whose failure is an answer and not an exception.
template <class Delete>
Removal removal_by(Delete action) {
    try {
        return action();
    } catch (const Error& error) {
        return {Removal::Outcome::failed, error.message()};
    }
}

}  // namespace dredge::detail
