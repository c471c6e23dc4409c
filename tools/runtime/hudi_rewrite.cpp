#include <dredge/hudi/detail/impl/compact.hpp>
