#pragma once

#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <exception>
#include <optional>
#include <string_view>

namespace dredge::detail {

/// Runs `action`, and keeps whatever goes wrong in `error`, so that one table cannot stop the rest.
template <class Action>
void contain(std::optional<Error>& error, std::string_view path, Action action) {
    try {
        action();
    } catch (const Error& thrown) {
        error = thrown;
    } catch (const std::exception& thrown) {
        error = Error(ErrorKind::io, path, thrown.what());
    }
}

/// For reading what can be read of a table whose failure has already been reported.
template <class Action>
void attempt(Action action) {
    std::optional<Error> ignored;
    contain(ignored, "", action);
}

}  // namespace dredge::detail
