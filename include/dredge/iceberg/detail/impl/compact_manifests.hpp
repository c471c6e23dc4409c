#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/compact/manifests.hpp>
#include <dredge/iceberg/detail/writing/manifest_merger.hpp>

#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE ManifestReport plan_manifest_compaction(const TableHandle& table, const ManifestOptions& options) {
    std::vector<std::string> notices = detail::require_rewritable(table, options.read.threads);
    ManifestReport report = detail::ManifestMerger(options).plan(table);
    report.notices = std::move(notices);
    return report;
}

DREDGE_INLINE ManifestReport compact_manifests(const TableHandle& table, const AnyClock& clock,
                                               const ManifestOptions& options, const std::stop_token& stop) {
    const detail::StopScope heeding(stop);
    std::vector<std::string> notices = detail::require_rewritable(table, options.read.threads);
    detail::ManifestMerger merger(options);
    const auto build = [&](const TableHandle& base, detail::NewFiles& files) { return merger.build(base, files); };
    const std::optional<std::int64_t> committed = detail::ReplaceTransaction(table, clock, build).run(stop);
    ManifestReport report = merger.report();
    report.applied = true;
    report.snapshot_id = committed ? committed : report.snapshot_id;
    report.notices = std::move(notices);
    return report;
}

}  // namespace dredge::iceberg
