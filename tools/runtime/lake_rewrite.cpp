#include <dredge/lake/detail/impl/compact.hpp>
