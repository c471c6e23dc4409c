#pragma once

// Merging Arrow record batches with the policies of <dredge/merge.hpp>.
#include <dredge/codec/batch_stream.hpp>
#include <dredge/merge.hpp>
#include <dredge/merge/detail/engine.hpp>
#include <dredge/merge/options.hpp>

#include <memory>
#include <vector>

namespace dredge {
namespace detail::columnar {

inline void require_ordering(const Layout& layout, const Rule& rule, const MergeOptions& options,
                             std::span<const BatchStream> changes) {
    if (rule.mode() != MergeMode::event_time) {
        return;
    }
    const auto is_marker = [&](const ColumnName& name) {
        return std::ranges::any_of(layout.markers,
                                   [&](const MarkerColumn& marker) { return marker.column.name == name.name; });
    };
    std::vector<ColumnName> ordering = layout.order_by;
    std::ranges::remove_copy_if(layout.reads, std::back_inserter(ordering), is_marker);
    if (ordering.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "merging by event time needs an ordering column");
    }
    for (const BatchStream& input : changes) {
        // Partial changes may leave the ordering value alone, and deletes need not have one.
        const auto marks = [&](const MarkerColumn& marker) {
            return find_column(*input.schema(), marker.column.name).has_value();
        };
        if (!options.partial && std::ranges::none_of(layout.markers, marks)) {
            for (const ColumnName& name : ordering) {
                require_column(*input.schema(), name.name, "ordering column", input.name());
            }
        }
    }
}

/// `inputs` are the base and then the changes.
inline SharedJob plan_merge(std::shared_ptr<const Rule> rule, std::span<const BatchStream> inputs,
                            const MergeOptions& options) {
    if (options.key.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "merging needs a key column");
    }
    for (const BatchStream& input : inputs) {
        for (const std::string& key : options.key) {
            require_column(*input.schema(), key, "key column", input.name());
        }
    }
    Layout layout = make_layout(unify_schemas(inputs), *rule, options, inputs.back().name());
    require_ordering(layout, *rule, options, inputs.subspan(1));
    for (const BatchStream& input : inputs) {
        const auto marker =
            options.deleted_column ? find_column(*input.schema(), *options.deleted_column) : std::nullopt;
        const auto type = marker ? type_of(*input.schema(), *marker) : arrow::boolean();
        if (type->id() != arrow::Type::BOOL && type->id() != arrow::Type::NA) {
            throw Error(
                ErrorKind::invalid_argument, input.name(),
                "the deleted column " + in_quotes(marker->name) + " is " + type->ToString() + "; it must be boolean");
        }
    }
    return std::make_shared<Job>(Job{std::move(layout), std::move(rule), options});
}

inline BatchStream merge_streams(std::shared_ptr<const Rule> rule, std::vector<BatchStream> inputs,
                                 const MergeOptions& options) {
    const SharedJob job = plan_merge(std::move(rule), inputs, options);
    const std::string name = inputs.front().name();
    return {name, job->layout.schema, lazily([job, inputs = std::move(inputs)] {
                const BatchRole role = job->options.partial ? BatchRole::partial : BatchRole::whole;
                InputCursor current = [] { return Input{}; };
                std::size_t next = 1;
                return run_merge(job, inputs_of(inputs.front(), BatchRole::base), [&] {
                    Input input = current();
                    for (; !input.batch && next < inputs.size(); input = current()) {
                        current = inputs_of(inputs[next++], role);
                    }
                    return input;
                });
            })};
}

}  // namespace detail::columnar

/// Applies `changes`, oldest first, to `base`, whose keys are taken to be unique. The result is that
/// of `apply_changes` on the same records.
///
/// Columns are matched by name. The output has those of every input, each in a type wide enough for
/// all of them. Schemas are checked now, and the work is done as batches are asked for: the changes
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
