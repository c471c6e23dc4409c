#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/compact.hpp>
#include <dredge/hudi/detail/compact/compactor.hpp>

#include <memory>
#include <string_view>
#include <utility>

namespace dredge::hudi {

DREDGE_INLINE CompactionReport plan_compaction(const AnyFs& fs, std::string_view table, Time now,
                                               const CompactOptions& options) {
    const dredge::detail::StopScope heeding(options.stop);
    detail::Service service(fs, AnyClock(ManualClock(now)), table, options.writers, options.threads);
    return detail::Compactor(service, nullptr, options).preview();
}

DREDGE_INLINE CompactionReport detail::compact_table(const AnyFs& fs, const AnyClock& clock, std::string_view table,
                                                     std::shared_ptr<const columnar::Rule> rule,
                                                     const CompactOptions& options) {
    const dredge::detail::StopScope heeding(options.stop);
    Service service(fs, clock, table, options.writers, options.threads);
    return Compactor(service, std::move(rule), options).run();
}

}  // namespace dredge::hudi
