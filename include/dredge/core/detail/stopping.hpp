#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <stop_token>
#include <utility>

namespace dredge::detail {

/// While it lives, the object stores that this thread uses, and the helpers that it starts, heed a request to stop.
/// The `FileSystem` concept has no parameter that could carry one.
class StopScope {
public:
    struct State {
        std::stop_token token{};
        bool is_finishing = false;
    };

    /// A token that nobody can trigger leaves the outer one in force.
    explicit StopScope(const std::stop_token& token)
        : StopScope(token.stop_possible() ? State{.token = token} : current()) {}
    explicit StopScope(State state) : state_(std::move(state)), outer_(std::exchange(innermost(), &state_)) {}
    StopScope(const StopScope&) = delete;
    StopScope& operator=(const StopScope&) = delete;
    ~StopScope() { innermost() = outer_; }

    /// For the few requests that complete a change or show what became of it. After a stop each still gets one try.
    [[nodiscard]] static StopScope finishing() { return StopScope(State{current().token, true}); }

    [[nodiscard]] static State current() { return innermost() == nullptr ? State{} : *innermost(); }

private:
    static const State*& innermost() {
        thread_local const State* state = nullptr;
        return state;
    }

    State state_;
    const State* outer_;
};

/// For a call whose options have two tokens: one that is given serves for both, and `first` if both are.
inline void share_stop(std::stop_token& first, std::stop_token& second) {
    first = second = first.stop_possible() ? first : second;
}

inline bool is_stopped() { return StopScope::current().token.stop_requested(); }

/// Comes before each new request.
inline void require_not_stopped() {
    if (const StopScope::State state = StopScope::current(); state.token.stop_requested() && !state.is_finishing) {
        throw Error(ErrorKind::cancelled, "", "stopped before the end; running again is safe");
    }
}

/// False if a stop cut the sleep short.
inline bool sleep_unless_stopped(const AnyClock& clock, Duration length) {
    constexpr Duration step{100};
    for (; length > Duration{} && !is_stopped(); length -= step) {
        clock.sleep(std::min(length, step));
    }
    return !is_stopped();
}

}  // namespace dredge::detail
