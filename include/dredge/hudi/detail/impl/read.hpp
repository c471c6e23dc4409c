#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/hudi/detail/plan_read.hpp>
#include <dredge/hudi/read.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace dredge::hudi::detail {

DREDGE_INLINE BatchStream read_table(const AnyFs& fs, const Table& table, std::shared_ptr<const columnar::Rule> rule,
                                     const ReadOptions& options) {
    using dredge::detail::PartOrder;
    const auto scan = plan_scan(fs, table, std::move(rule), options);
    auto groups =
        dredge::detail::numbered_parts(scan->group_count(), [scan](std::size_t i) { return scan->read_group(i); });
    const std::size_t threads =
        std::clamp<std::size_t>(scan->group_count(), 1, dredge::detail::thread_count(options.threads));
    return {
        table.path, scan->schema(),
        dredge::detail::concatenate(std::move(groups), threads, options.keep_order ? PartOrder::kept : PartOrder::any)};
}

}  // namespace dredge::hudi::detail
