#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <functional>
#include <memory>
#include <thread>

namespace dredge {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Duration>;

/// The time policy.
///
/// `now()` is the wall-clock time in UTC, and may be called from any thread. It can jump in
/// either direction. A clock is a cheap handle: copies tell the same time.
/// `testing::check_clock_laws` checks a model.
///
/// A model may add `sleep(duration)`, through which Dredge then pauses between tries. Without it, the thread sleeps.
template <class C>
concept Clock = requires(const C& clock) {
    { clock.now() } -> std::convertible_to<Time>;
} && std::copy_constructible<C>;

/// The only place where Dredge reads the real time, or lets it pass before trying again.
struct SystemClock {
    [[nodiscard]] static Time now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
    static void sleep(Duration length) { std::this_thread::sleep_for(length); }
};

/// A `Clock`, or a clock of `<chrono>` that tells the date. `steady_clock` does not: its epoch is arbitrary.
template <class C>
concept WallClock = Clock<C> || requires(const C& clock) {
    std::chrono::system_clock::time_point(clock.now());
} || requires(const C& clock) { C::to_sys(clock.now()); } || requires(const C& clock) { C::to_utc(clock.now()); };

template <WallClock C>
[[nodiscard]] Time time_now(const C& clock) {
    if constexpr (Clock<C>) {
        return clock.now();
    } else if constexpr (requires { C::to_sys(clock.now()); }) {
        return std::chrono::floor<Duration>(C::to_sys(clock.now()));
    } else if constexpr (requires { C::to_utc(clock.now()); }) {
        const auto utc = C::to_utc(clock.now());
        return std::chrono::floor<Duration>(decltype(utc)::clock::to_sys(utc));
    } else {
        return std::chrono::floor<Duration>(clock.now());
    }
}

/// A clock that moves only when told to, and whose sleeps take no time. Copies move together.
class ManualClock {
public:
    explicit ManualClock(Time start = {})
        : ticks_(std::make_shared<std::atomic<Duration::rep>>(start.time_since_epoch().count())) {}

    [[nodiscard]] Time now() const { return Time{Duration{ticks_->load()}}; }
    void set(Time time) const { ticks_->store(time.time_since_epoch().count()); }
    void advance(Duration step) const { ticks_->fetch_add(step.count()); }

    void sleep(Duration length) const { slept_->fetch_add(length.count()); }
    /// The sum of all sleeps.
    [[nodiscard]] Duration slept() const { return Duration{slept_->load()}; }

private:
    std::shared_ptr<std::atomic<Duration::rep>> ticks_;
    std::shared_ptr<std::atomic<Duration::rep>> slept_ = std::make_shared<std::atomic<Duration::rep>>(0);
};

/// Holds any `Clock`, chosen at run time. By default it is the system's.
class AnyClock {
public:
    AnyClock() = default;

    template <class C>
        requires(!std::same_as<C, AnyClock>)
    explicit AnyClock(const C& clock) : now_([clock] { return Time{clock.now()}; }) {
        if constexpr (requires { clock.sleep(Duration{}); }) {
            sleep_ = [clock](Duration length) { clock.sleep(length); };
        }
    }

    [[nodiscard]] Time now() const { return now_(); }
    void sleep(Duration length) const { sleep_(length); }

private:
    std::function<Time()> now_ = SystemClock::now;
    std::function<void(Duration)> sleep_ = SystemClock::sleep;
};

/// `now - age` for an age that is not negative, stopping at the earliest time rather than wrapping.
[[nodiscard]] constexpr Time time_before(Time now, Duration age) {
    return now < Time::min() + age ? Time::min() : now - age;
}

}  // namespace dredge
