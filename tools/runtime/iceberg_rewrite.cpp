#include <dredge/iceberg/detail/impl/compact.hpp>
#include <dredge/iceberg/detail/impl/read.hpp>
#include <dredge/iceberg/detail/impl/trace.hpp>
