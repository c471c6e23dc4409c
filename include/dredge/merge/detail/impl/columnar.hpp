#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/merge/columnar.hpp>
#include <dredge/merge/detail/plan.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace dredge::detail {

DREDGE_INLINE BatchStream merge_by_rule(std::shared_ptr<const columnar::Rule> rule, std::vector<BatchStream> inputs,
                                        const MergeOptions& options) {
    return columnar::merge_streams(std::move(rule), std::move(inputs), options);
}

}  // namespace dredge::detail
