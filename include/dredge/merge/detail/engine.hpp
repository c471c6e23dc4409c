#pragma once

#include <dredge/codec/detail/meaning/absences.hpp>
#include <dredge/merge/detail/change_set.hpp>
#include <dredge/merge/detail/spill.hpp>
#include <dredge/merge/options.hpp>

#include <memory>
#include <vector>

// The columnar merge: a hash join with the changes in memory, split by key first if they do not fit.
namespace dredge::detail::columnar {

/// `file` is named if a column is missing from `schema`.
inline Layout make_layout(const std::shared_ptr<arrow::Schema>& schema, const Rule& rule, const MergeOptions& options,
                          std::string_view file) {
    Layout layout{.schema = schema, .output = schema, .filters_base = options.filter_base && rule.filters()};
    for (const auto& field : schema->fields()) {
        layout.absences = holds_absences(*field) ? layout.columns.size() : layout.absences;
        layout.columns.push_back({field->name(), layout.columns.size()});
    }
    for (const std::string& name : options.key) {
        layout.keys.push_back(require_column(*schema, name, "key column", file));
    }
    for (const std::string& name : options.order_by) {
        layout.order_by.push_back(require_column(*schema, name, "ordering column", file));
    }
    for (const std::string_view name : rule.reads()) {
        layout.reads.push_back(require_column(*schema, name, "column", file));
    }
    for (const DeleteMarker& marker : rule.markers()) {
        if (auto column = find_column(*schema, marker.field)) {
            layout.markers.push_back({std::move(*column), std::string(marker.value)});
        }
    }
    if (options.deleted_column) {
        layout.markers.push_back({require_column(*schema, *options.deleted_column, "deleted column", file), ""});
    }
    for (const auto& [name, value] : options.deleted_when) {
        layout.markers.push_back({require_column(*schema, name, "marker column", file), value, true});
    }
    return layout;
}

struct Job {
    Layout layout;
    std::shared_ptr<const Rule> rule;
    MergeOptions options;
};

using SharedJob = std::shared_ptr<const Job>;

inline BatchCursor merge_in_memory(const SharedJob& job, InputCursor base, std::vector<Input> inputs) {
    struct State {
        SharedJob job;
        ChangeSet changes;

        State(SharedJob shared, std::vector<Input> held)
            : job(std::move(shared)), changes(job->layout, *job->rule, std::move(held), job->options.threads) {}
    };
    const auto state = std::make_shared<State>(job, std::move(inputs));
    const PartCursor base_parts = [state, base = std::move(base)]() -> BatchCursor {
        Input input = base();
        if (!input.batch) {
            return nullptr;
        }
        return once([state, input = std::move(input)] { return state->changes.apply(input); });
    };
    const PartCursor new_parts = numbered_parts(state->changes.chunk_count(), [state](std::size_t chunk) {
        return once([state, chunk] { return state->changes.new_rows(chunk); });
    });
    // Which keys are new is known only when the whole base has passed.
    return concatenate(numbered_parts(2, [base_parts, new_parts, threads = job->options.threads](std::size_t phase) {
        return concatenate(phase == 0 ? base_parts : new_parts, threads);
    }));
}

inline BatchCursor merge_within_budget(const SharedJob& job, InputCursor base, const InputCursor& changes,
                                       std::size_t depth, bool may_spill);

inline BatchCursor merge_on_disk(const SharedJob& job, const InputCursor& base, const InputCursor& changes,
                                 std::size_t depth) {
    constexpr std::size_t max_depth = 4;
    constexpr std::int64_t fewest_rows_to_split = 4096;
    const auto spilled_changes = std::make_shared<Spill>(job->layout, job->options.spill_folder, depth);
    const auto spilled_base = std::make_shared<Spill>(job->layout, job->options.spill_folder, depth);
    spilled_changes->write(changes, job->options.threads);
    spilled_base->write(base, job->options.threads);
    return concatenate(numbered_parts(Spill::bucket_count, [=](std::size_t bucket) {
        // The changes of one key stay together, so splitting a bucket that got them all again is futile.
        const std::int64_t rows = spilled_changes->rows(bucket);
        const bool may_spill = depth < max_depth && rows >= fewest_rows_to_split && rows < spilled_changes->rows();
        const InputCursor bucket_base = [spilled_base, next = spilled_base->read(bucket)] { return next(); };
        return merge_within_budget(job, bucket_base, spilled_changes->read(bucket), depth + 1, may_spill);
    }));
}

inline BatchCursor merge_within_budget(const SharedJob& job, InputCursor base, const InputCursor& changes,
                                       std::size_t depth, bool may_spill) {
    constexpr std::uint64_t index_bytes_per_row = 56;
    std::vector<Input> held;
    std::uint64_t bytes = 0;
    for (Input input = changes(); input.batch; input = changes()) {
        bytes += bytes_of(*input.batch) + (index_bytes_per_row * static_cast<std::uint64_t>(input.batch->num_rows()));
        held.push_back(std::move(input));
        if (may_spill && bytes > job->options.memory_budget_bytes) {
            std::size_t next = 0;
            return merge_on_disk(
                job, base, [&] { return next < held.size() ? std::move(held[next++]) : changes(); }, depth);
        }
    }
    return merge_in_memory(job, std::move(base), std::move(held));
}

/// Applies `changes`, oldest first, to `base`. Neither gives an empty batch. It reads all the changes
/// before it returns.
inline BatchCursor run_merge(const SharedJob& job, InputCursor base, const InputCursor& changes) {
    return merge_within_budget(job, std::move(base), changes, 0, true);
}

}  // namespace dredge::detail::columnar
