#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/rewrite/detail/joiner.hpp>
#include <dredge/rewrite/detail/sorting/sorter.hpp>
#include <dredge/rewrite/write.hpp>

#include <algorithm>
#include <map>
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
    task.recipe.order.keys.empty() ? Joiner(pass).run() : Sorter(pass).run();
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
    std::map<std::string_view, std::vector<std::string_view>> by_folder;
    for (const Output& output : outputs) {
        const bool is_outside = TableFiles::is_whole(output.path);
        by_folder[is_outside ? detail::parent_path(output.path) : root].push_back(
            is_outside ? detail::base_name(output.path) : output.path);
    }
    for (const auto& paths : by_folder) {
        detail::attempt([&] { static_cast<void>(fs.remove(paths.first, paths.second)); });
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

DREDGE_INLINE void find_dropped_columns(const TableFiles& table, std::span<Input> inputs,
                                        std::span<const std::string> ignored, std::size_t threads) {
    detail::parallel_requests(table.fs, table.root, inputs.size(), threads, [&](std::size_t i) {
        try {
            inputs[i].has_dropped_column = has_dropped_column(table, inputs[i], ignored);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::io || error.kind() == ErrorKind::cancelled) {
                throw;
            }
            inputs[i].has_dropped_column = true;
        }
    });
}

DREDGE_INLINE void drop_unstorable(std::vector<sql::Field>& fields, std::string_view table) {
    for (sql::Field& field : fields) {
        const std::size_t parts = field.children.size();
        drop_unstorable(field.children, table);
        if (field.children.size() != parts && (field.shape != sql::Shape::record || field.children.empty())) {
            throw Error(ErrorKind::unsupported, table,
                        "the parts of " + detail::in_quotes(field.name) + " are of no type that Parquet has");
        }
        field.shape = field.shape == sql::Shape::record && field.children.empty() ? sql::Shape::nothing : field.shape;
    }
    std::erase_if(fields, [](const sql::Field& field) { return field.shape == sql::Shape::nothing; });
}

}  // namespace dredge::rewrite
