#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/clean.hpp>
#include <dredge/hudi/detail/clean/cleaner.hpp>

#include <string_view>

namespace dredge::hudi {

DREDGE_INLINE Plan plan_clean(const AnyFs& fs, std::string_view table, Time now, const CleanOptions& options) {
    detail::policy_name(options, table);
    detail::Service service(fs, AnyClock(ManualClock(now)), table, options.writers, options.threads);
    return detail::Cleaner(service, options, {}).preview();
}

DREDGE_INLINE Receipt clean(const AnyFs& fs, const AnyClock& clock, std::string_view table, const CleanOptions& options,
                            const ApplyOptions& how) {
    detail::policy_name(options, table);
    const dredge::detail::StopScope heeding(how.stop);
    detail::Service service(fs, clock, table, options.writers, options.threads);
    return detail::Cleaner(service, options, how).run();
}

}  // namespace dredge::hudi
