#include <dredge/hudi/detail/impl/compact.hpp>
#include <dredge/hudi/detail/impl/trace.hpp>
