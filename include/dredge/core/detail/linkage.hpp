#pragma once

// Heavy functions are declared in their public header, and defined in one under detail/impl/ that it includes last.
// A program built wholly with DREDGE_SEPARATE_COMPILATION sees only the declarations, and compiles each of those
// headers in one unit of its own. The bodies are the same either way.
#ifdef DREDGE_SEPARATE_COMPILATION
#define DREDGE_INLINE
#else
#define DREDGE_INLINE inline
#endif
