#include <dredge/lake/detail/impl/compact.hpp>
#include <dredge/lake/detail/impl/compact_hudi.hpp>
#include <dredge/lake/detail/impl/compact_iceberg.hpp>
#include <dredge/lake/detail/impl/trace.hpp>
