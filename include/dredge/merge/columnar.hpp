#pragma once

// Merging Arrow record batches with the policies of <dredge/merge.hpp>.
#include <dredge/codec/batch_stream.hpp>
#include <dredge/merge.hpp>
#include <dredge/merge/detail/plan.hpp>
#include <dredge/merge/options.hpp>

#include <memory>
#include <vector>

namespace dredge {

/// Applies `changes`, oldest first, to `base`, whose keys are taken to be unique. The result is that
/// of `apply_changes` on the same records.
///
/// The output has the `common_schema` of the inputs.
/// Schemas are checked now, and the work is done as batches are asked for: the changes
/// are read first, and then the base streams through. Rows come in the base's order, then new keys,
/// unless the changes spill. Either way the output does not depend on `options.threads`.
template <class Policy, class Settings = NoSettings>
[[nodiscard]] BatchStream merge_batches(Merger<Policy> /*merger*/, BatchStream base, std::vector<BatchStream> changes,
                                        const MergeOptions& options, Settings settings = {}) {
    changes.insert(changes.begin(), std::move(base));
    using Rule = detail::columnar::PolicyRule<Policy, Settings>;
    return detail::columnar::merge_streams(std::make_shared<Rule>(std::move(settings)), std::move(changes), options);
}

}  // namespace dredge
