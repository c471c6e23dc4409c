#pragma once

#include <dredge/core/detail/stopping.hpp>

#include <stop_token>
#include <utility>

namespace dredge {

/// Calls `action`. Once `stop` is set, what it asks of an object store throws `cancelled`, even in a call that takes
/// no token, such as a search or a plan. A call that is given a token of its own goes by that.
template <class Action>
decltype(auto) until_stopped(const std::stop_token& stop, Action&& action) {
    const detail::StopScope heeding(stop);
    return std::forward<Action>(action)();
}

}  // namespace dredge
