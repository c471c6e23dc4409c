#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/orphans/search.hpp>
#include <dredge/iceberg/orphans.hpp>

#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE Plan plan_orphan_removal(const TableHandle& table, Time now, const OrphanOptions& options) {
    Plan empty = detail::start_plan(table, options.surroundings, options.read.threads);
    detail::OrphanSearch search(table.fs(), table.state(), options, now, std::move(empty));
    return std::move(search).run([&] { return table.reload(); }).plan;
}

DREDGE_INLINE Receipt remove_orphans(const TableHandle& table, Time now, const OrphanOptions& options,
                                     const ApplyOptions& apply_options) {
    Plan empty = detail::start_plan(table, options.surroundings, options.read.threads);
    detail::require_certain(table.state());
    detail::OrphanSearch search(table.fs(), table.state(), options, now, std::move(empty));
    return detail::apply_guarded(table, std::move(search).run([&] { return table.reload(); }), apply_options);
}

}  // namespace dredge::iceberg
