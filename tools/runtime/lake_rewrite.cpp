#include <dredge/lake/detail/impl/jobs/compact.hpp>
#include <dredge/lake/detail/impl/jobs/compact_hudi.hpp>
#include <dredge/lake/detail/impl/jobs/compact_iceberg.hpp>
#include <dredge/lake/detail/impl/jobs/worker.hpp>
#include <dredge/lake/detail/impl/trace.hpp>
