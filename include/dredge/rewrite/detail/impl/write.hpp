#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/rewrite/detail/joiner.hpp>
#include <dredge/rewrite/detail/sorting/sorter.hpp>
#include <dredge/rewrite/write.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::rewrite {

namespace detail {

/// Returns the rows that it left out.
inline std::uint64_t write_kind(const Task& task, std::span<const Input> inputs, std::optional<Calendar> calendar,
                                std::string kind) {
    Pass pass(task, inputs, std::move(calendar), std::move(kind));
    task.recipe.order_by.empty() ? Joiner(pass).run() : Sorter(pass).run();
    return pass.rows_purged();
}

/// Nearly every group is of one kind, so that is tried first.
inline std::uint64_t write_kinds(const Task& task, std::span<const Input> inputs) {
    try {
        return write_kind(task, inputs, std::nullopt, inputs.front().kind);
    } catch (const MixedKinds&) {
        discard(task.table.fs, task.table.root, std::exchange(task.outputs, {}));
    }
    const std::vector<Kind> kinds = sort_into_kinds(task.table, inputs, task.options.threads);
    std::uint64_t rows_purged = 0;
    for (const Kind& kind : kinds) {
        rows_purged += write_kind(task, kind.inputs, kind.calendar.value_or(Calendar{}),
                                  kinds.size() > 1 ? kind.name() : inputs.front().kind);
    }
    return rows_purged;
}

}  // namespace detail

DREDGE_INLINE GroupResult write_group(const TableFiles& table, const Group& group, const Recipe& recipe,
                                      const WriteOptions& options) {
    if (group.inputs.empty() || table.fields.empty() || recipe.target_bytes == 0 || !recipe.new_path) {
        throw Error(ErrorKind::invalid_argument, table.root,
                    "a rewrite needs inputs, columns, a target size and paths");
    }
    const detail::StopScope heeding(options.stop);
    GroupResult result{.inputs = fingerprint_of(group)};
    try {
        result.rows_purged = Executor::current(options.threads).run([&] {
            return detail::blaming(table.root, [&] {
                return detail::write_kinds({table, recipe, options, result.outputs}, group.inputs);
            });
        });
    } catch (...) {
        discard(table.fs, table.root, result.outputs);
        throw;
    }
    return result;
}

DREDGE_INLINE std::string fingerprint_of(const Group& group) {
    std::uint64_t hash = 0;
    for (const Input& input : group.inputs) {
        hash = detail::hash_integer(hash + detail::hash_bytes(input.path + input.record));
    }
    return std::to_string(hash);
}

DREDGE_INLINE void discard(const AnyFs& fs, const std::string& root, std::span<const Output> outputs) {
    const detail::StopScope finishing = detail::StopScope::finishing();
    std::vector<std::string_view> paths(outputs.size());
    std::ranges::transform(outputs, paths.begin(),
                           [](const Output& output) -> std::string_view { return output.path; });
    if (!paths.empty()) {
        detail::attempt([&] { static_cast<void>(fs.remove(root, paths)); });
    }
}

DREDGE_INLINE bool has_dropped_column(const TableFiles& table, const Input& input,
                                      std::span<const std::string> ignored) {
    return detail::with_schema_of(table, input, [&](const parquet::SchemaDescriptor& schema) {
        const detail::Layout layout(table, &schema);
        return std::ranges::any_of(detail::Matcher(layout, schema).run().unmatched,
                                   [&](const std::string& name) { return std::ranges::count(ignored, name) == 0; });
    });
}

}  // namespace dredge::rewrite
