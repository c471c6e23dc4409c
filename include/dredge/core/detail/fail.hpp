#pragma once

#include <dredge/core/error.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace dredge::detail {

// The two forms have different symbols, so that one program may hold units of both kinds.
#ifdef __cpp_exceptions
inline namespace with_exceptions {

/// Throws `Error`. It is for the headers that must also build with -fno-exceptions.
[[noreturn, gnu::cold]] inline void fail(ErrorKind kind, std::string message) {
    throw Error(kind, "", std::move(message));
}

}  // namespace with_exceptions
#else
inline namespace without_exceptions {

/// Ends the program, as the standard library does where it would throw.
[[noreturn, gnu::cold]] inline void fail(ErrorKind /*kind*/, const std::string& message) {
    std::fputs(("dredge: " + message + "\n").c_str(), stderr);
    std::abort();
}

}  // namespace without_exceptions
#endif

}  // namespace dredge::detail
