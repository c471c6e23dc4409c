#pragma once

// toml++ asserts things that a typo such as `[=]` makes false, just before it reports the typo. With NDEBUG it lets
// Clang assume them instead. Both are turned off here.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#ifndef TOML_ASSERT
#define TOML_ASSERT(condition) static_assert(true)  // NOLINT(cppcoreguidelines-macro-usage)
#endif
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")
