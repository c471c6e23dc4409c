#include <dredge/core/backoff.hpp>
#include <dredge/core/detail/in_order.hpp>
#include <dredge/core/executor.hpp>

#include "support/support.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <latch>
#include <set>
#include <string>
#include <thread>
#include <vector>

namespace dredge::test {

namespace {

/// Records the most threads that were ever inside at once.
class Gauge {
public:
    void pass() {
        const std::size_t now = ++inside_;
        for (std::size_t seen = most_; seen < now && !most_.compare_exchange_weak(seen, now);) {
        }
        std::this_thread::yield();
        --inside_;
    }

    [[nodiscard]] std::size_t most() const { return most_; }

private:
    std::atomic<std::size_t> inside_{0};
    std::atomic<std::size_t> most_{0};
};

}  // namespace

TEST_SUITE("concurrent") {
    TEST_CASE("nested loops share one set of cores, and give them all back") {
        const Executor executor({.cores = 3});
        Gauge gauge;
        std::atomic<int> calls{0};
        executor.for_each(Work::computing, 7, [&](std::size_t /*table*/) {
            detail::parallel_for(200, 16, [&](std::size_t /*file*/) {
                gauge.pass();
                ++calls;
            });
        });
        CHECK(calls == 1400);
        CHECK(gauge.most() <= 3);
        CHECK(executor.team(Work::computing, 100).size() == 3);
    }

    TEST_CASE("requests in flight are not bound by the cores") {
        std::latch all_waiting(12);
        std::atomic<int> answered{0};
        Executor({.cores = 2}).run([&] {
            detail::pace_of({}, "mem://lake", 2).for_each(12, [&](std::size_t /*folder*/) {
                all_waiting.arrive_and_wait();
                ++answered;
            });
        });
        CHECK(answered == 12);

        Gauge gauge;
        Executor({.cores = 8, .requests = 2}).for_each(Work::waiting, 500, [&](std::size_t /*i*/) { gauge.pass(); });
        CHECK(gauge.most() <= 2);
    }

    TEST_CASE("a core that falls idle goes to the work that is left") {
        std::latch both_at_work(2);
        std::atomic<bool> has_help{false};
        const Executor executor({.cores = 2});
        executor.for_each(Work::computing, 2, [&, caller = std::this_thread::get_id()](std::size_t /*table*/) {
            both_at_work.arrive_and_wait();
            const auto owner = std::this_thread::get_id();
            for (int round = 0; owner != caller && !has_help && round < 1'000'000; ++round) {
                executor.for_each(Work::computing, 8, [&](std::size_t /*file*/) {
                    has_help = has_help || std::this_thread::get_id() != owner;
                    std::this_thread::yield();
                });
            }
        });
        CHECK(has_help);
    }

    TEST_CASE("with one thread none is started, however the work nests") {
        const auto caller = std::this_thread::get_id();
        std::atomic<int> strangers{0};
        const auto look = [&] { strangers += std::this_thread::get_id() == caller ? 0 : 1; };
        detail::parallel_for(3, 1, [&](std::size_t /*table*/) {
            detail::parallel_waits(100, 0, [&](std::size_t /*file*/) { look(); });
            Executor::current().team(Work::waiting, 2).start(look).get();
        });
        CHECK(strangers == 0);
    }

    TEST_CASE("the earliest failure of a loop is thrown, and its threads are free again") {
        const Executor executor({.cores = 4});
        const auto fail_from_ten = [](std::size_t i) {
            if (i >= 10) {
                throw Error(ErrorKind::io, std::to_string(i), "failed");
            }
        };
        CHECK(error_of([&] { executor.for_each(Work::computing, 1000, fail_from_ten); }).path() == "10");
        CHECK(executor.team(Work::computing, 4).size() == 4);
    }

    TEST_CASE("a team holds its places, and results are consumed in order without them") {
        const Executor executor({.cores = 3});
        std::vector<std::size_t> squares;
        const auto square_all = [&] {
            detail::parallel_in_order(
                50, {}, [](std::size_t i) { return i * i; },
                [&](std::size_t /*i*/, std::size_t square) { squares.push_back(square); });
        };
        executor.run(square_all);
        const Executor::Team team = executor.team(Work::computing, 3);
        CHECK(executor.team(Work::computing, 3).size() == 1);
        executor.run([&] { team.start(square_all).get(); });
        REQUIRE(squares.size() == 100);
        for (std::size_t i = 0; i < squares.size(); ++i) {
            CHECK(squares[i] == (i % 50) * (i % 50));
        }
    }
}

#ifdef __GLIBC__
TEST_CASE("a loop goes on alone if the system gives it no thread") {
    pthread_attr_t usual;
    pthread_attr_t impossible;
    REQUIRE(::pthread_getattr_default_np(&usual) == 0);
    ::pthread_attr_init(&impossible);
    ::pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
    REQUIRE(::pthread_setattr_default_np(&impossible) == 0);
    std::atomic<int> done = 0;
    CHECK_NOTHROW(Executor({.cores = 4}).for_each(Work::computing, 100, [&](std::size_t /*item*/) { ++done; }));
    ::pthread_setattr_default_np(&usual);
    CHECK(done == 100);
}
#endif

TEST_CASE("memory counts against the budget while it is reserved") {
    const Executor executor({.memory_bytes = 100});
    const Executor::Reservation kept = executor.reserve(60);
    {
        const Executor::Reservation more = executor.run([] { return Executor::current().reserve(40); });
        CHECK_FALSE(executor.has_spare_memory());
    }
    CHECK(executor.has_spare_memory());
}

TEST_CASE("pauses double, differ, stay within their bounds, and pass through the clock") {
    const Backoff backoff{.first = Duration{100}, .longest = Duration{1000}};
    std::set<Duration> seen;
    for (int draw = 0; draw < 200; ++draw) {
        const Duration third = backoff.pause(2);
        CHECK((third >= Duration{400} && third <= Duration{600}));
        seen.insert(third);
    }
    CHECK(seen.size() > 20);
    CHECK(backoff.pause(INT64_MAX) == Duration{1000});
    CHECK(Backoff{.first = Duration::max()}.pause(50) == Backoff{}.longest);
    CHECK(Backoff{.first = Duration{}}.pause(3) == Duration{});

    const ManualClock clock;
    backoff.wait(AnyClock(clock), 0, std::chrono::hours{1});
    CHECK(clock.slept() == std::chrono::hours{1});
    CHECK(clock.now() == Time{});
}

}  // namespace dredge::test
