#include <dredge/delta/detail/impl/compact.hpp>
#include <dredge/delta/detail/impl/read.hpp>
#include <dredge/delta/detail/impl/trace.hpp>
