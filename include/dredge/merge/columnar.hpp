#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/common_schema.hpp>
#include <dredge/merge.hpp>
#include <dredge/merge/detail/rule.hpp>
#include <dredge/merge/options.hpp>

#include <memory>
#include <utility>
#include <vector>

// Merging Arrow record batches with the policies of <dredge/merge.hpp>.
namespace dredge {

/// Applies `changes`, oldest first, to `base`, whose keys are taken to be unique. The result is that
/// of `apply_changes` on the same records.
///
/// The output has the `common_schema` of the inputs.
/// Schemas are checked now, and the work is done as batches are asked for: the changes
/// are read first, and then the base streams through. Rows come in the base's order, then new keys,
/// unless the changes spill. Either way the output does not depend on `options.threads`.
template <class Policy, class Settings = NoSettings>
[[nodiscard]] BatchStream merge_batches(Merger<Policy> merger, BatchStream base, std::vector<BatchStream> changes,
                                        const MergeOptions& options, Settings settings = {});

namespace detail {

/// The policy's own code is all in `rule`, so the rest compiles once.
BatchStream merge_by_rule(std::shared_ptr<const columnar::Rule> rule, std::vector<BatchStream> inputs,
                          const MergeOptions& options);

}  // namespace detail

template <class Policy, class Settings>
BatchStream merge_batches(Merger<Policy> /*merger*/, BatchStream base, std::vector<BatchStream> changes,
                          const MergeOptions& options, Settings settings) {
    changes.insert(changes.begin(), std::move(base));
    return detail::merge_by_rule(detail::columnar::rule_of<Policy>(std::move(settings)), std::move(changes), options);
}

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/merge/detail/impl/columnar.hpp>
#endif
