#pragma once

#include <cstddef>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace dredge::detail {

/// For a step that has just let go of what it knew of that many files. glibc keeps what is freed for the thread that
/// allocated it, so the next step would take as much again.
inline void return_freed_memory([[maybe_unused]] std::size_t files) {
#ifdef __GLIBC__
    if (files >= 100'000) {
        ::malloc_trim(0);
    }
#endif
}

}  // namespace dredge::detail
