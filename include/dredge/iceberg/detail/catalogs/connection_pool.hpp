#pragma once

#include <dredge/fs/detail/object/requests.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace dredge::iceberg::detail {

/// A few connections to a server that takes one request at a time on each. Any thread may use it.
template <class Connection>
class ConnectionPool {
public:
    ConnectionPool(std::function<std::unique_ptr<Connection>()> connect, AnyClock clock)
        : connect_(std::move(connect)), retries_{.max_attempts = 4, .clock = std::move(clock)} {}

    /// Calls `use(connection)`. A connection on which that throws is closed.
    template <class Use>
    auto once(Use use, bool heeds_outage = false) {
        const Place place(*this);
        std::unique_ptr<Connection> connection = take(heeds_outage);
        auto result = use(*connection);
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(connection));
        return result;
    }

    /// For what may be done twice. Once the tries are used up, it fails at once for a while, so that a lake's tables do
    /// not each wait in turn for a server that is down.
    template <class Use>
    auto with_retries(Use use) {
        for (std::int64_t retry = 0;; ++retry) {
            require_not_stopped();
            try {
                return once(use, true);
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::io || error.is_denied() || !may_try_again(error, retry)) {
                    throw;
                }
            }
        }
    }

private:
    static constexpr std::chrono::seconds outage{5};

    /// The right to use a connection. The standard semaphore can lose a wake-up under libstdc++.
    class Place {
    public:
        explicit Place(ConnectionPool& pool) : pool_(&pool) {
            std::unique_lock lock(pool.mutex_);
            pool.has_place_.wait(lock, [&] { return pool.free_places_ != 0; });
            --pool.free_places_;
        }
        Place(const Place&) = delete;
        Place& operator=(const Place&) = delete;

        ~Place() {
            const std::scoped_lock lock(pool_->mutex_);
            ++pool_->free_places_;
            pool_->has_place_.notify_one();
        }

    private:
        ConnectionPool* pool_;
    };

    std::unique_ptr<Connection> take(bool heeds_outage) {
        std::unique_lock lock(mutex_);
        if (heeds_outage && last_failure_ && retries_.clock.now() < down_until_) {
            throw Error(*last_failure_);
        }
        if (idle_.empty()) {
            lock.unlock();
            return connect_();
        }
        std::unique_ptr<Connection> newest = std::move(idle_.back());
        idle_.pop_back();
        return newest;
    }

    bool may_try_again(const Error& error, std::int64_t retry) {
        const bool has_waited = retries_.wait(retry, false);
        const std::scoped_lock lock(mutex_);
        idle_.clear();  // What broke one has probably broken them all.
        if (!has_waited && !is_stopped() && retries_.clock.now() >= down_until_) {
            last_failure_ = error;
            down_until_ = retries_.clock.now() + outage;
        }
        return has_waited;
    }

    std::function<std::unique_ptr<Connection>()> connect_;
    Retries retries_;
    std::mutex mutex_;
    std::condition_variable has_place_;
    int free_places_ = 8;
    std::vector<std::unique_ptr<Connection>> idle_;
    std::optional<Error> last_failure_;
    Time down_until_{};
};

}  // namespace dredge::iceberg::detail
