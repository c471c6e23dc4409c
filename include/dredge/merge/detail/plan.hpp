#pragma once

#include <dredge/codec/common_schema.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>
#include <dredge/codec/detail/meaning/respelling.hpp>
#include <dredge/codec/detail/pipeline.hpp>
#include <dredge/merge/detail/engine.hpp>
#include <dredge/merge/options.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

// Checks the inputs of a merge against each other and the options, and starts it.
namespace dredge::detail::columnar {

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

inline void require_marker_types(const BatchStream& input, const MergeOptions& options) {
    const auto type_of_column = [&](const std::string& name) {
        const auto column = find_column(*input.schema(), name);
        return column ? bare_type(type_of(*input.schema(), *column)) : arrow::null();
    };
    const auto flag = options.deleted_column ? type_of_column(*options.deleted_column) : arrow::null();
    if (flag->id() != arrow::Type::BOOL && flag->id() != arrow::Type::NA) {
        throw Error(ErrorKind::invalid_argument, input.name(),
                    "the deleted column " + in_quotes(*options.deleted_column) + " is " + flag->ToString() +
                        "; it must be boolean");
    }
    for (const auto& [name, value] : options.deleted_when) {
        const auto type = type_of_column(name);
        const bool can_hold = type->id() == arrow::Type::NA ||
                              (arrow::is_base_binary_like(type->id()) && !value.empty()) ||
                              (type->id() == arrow::Type::BOOL && (value == "true" || value == "false")) ||
                              (arrow::is_integer(type->id()) && parse_integer<std::int64_t>(value));
        if (!can_hold) {
            throw Error(ErrorKind::invalid_argument, input.name(),
                        "the column " + in_quotes(name) + " is " + type->ToString() + ", so " + in_quotes(value) +
                            " cannot mark a delete in it");
        }
    }
}

/// A change file may have no deletes, and so no marker. If it also brings a new column, that is likely the
/// marker under another name, and its deletes would be stored as rows.
inline void require_marker_beside_new_columns(const BatchStream& changes, const arrow::Schema& base,
                                              const MergeOptions& options) {
    const auto is_there = [&](const DeletedWhen& marker) {
        return find_column(*changes.schema(), marker.column).has_value();
    };
    if (options.deleted_when.empty() || std::ranges::any_of(options.deleted_when, is_there)) {
        return;
    }
    for (const auto& field : changes.schema()->fields()) {
        if (base.GetFieldIndex(field->name()) < 0 && !holds_absences(*field)) {
            throw Error(ErrorKind::invalid_argument, changes.name(),
                        "there is no marker column " + in_quotes(options.deleted_when.front().column) +
                            ", and the base has no column " + in_quotes(field->name()) +
                            "; if that marks deletes, name it too, and if not, merge this file by itself");
        }
    }
}

/// The common schema of `inputs`, in two parts: the output, and then the marks of deletes and absences that
/// only changes have.
inline std::pair<std::shared_ptr<arrow::Schema>, arrow::FieldVector> split_off_markers(
    std::span<const BatchStream> inputs, const MergeOptions& options) {
    arrow::FieldVector fields = common_fields(inputs);
    // A null key is an error, so no change can make a key column optional.
    for (const std::string& key : options.key) {
        const auto column = find_column(*inputs.front().schema(), key);
        if (column && column->path.empty() && !inputs.front().schema()->fields()[column->column]->nullable()) {
            fields[column->column] = fields[column->column]->WithNullable(false);
        }
    }
    const auto is_output = [&](const auto& field) {
        const auto names_it = [&](const DeletedWhen& marker) {
            return folded_name(marker.column) == folded_name(field->name());
        };
        return std::ranges::none_of(options.deleted_when, names_it) && !holds_absences(*field);
    };
    const auto markers =
        std::stable_partition(fields.begin() + inputs.front().schema()->num_fields(), fields.end(), is_output);
    return {common_footer({fields.begin(), markers}, inputs).schema(), {markers, fields.end()}};
}

/// `inputs` are the base and then the changes. Each is replaced by its rows under the merge's names.
inline SharedJob plan_merge(std::shared_ptr<const Rule> rule, std::span<BatchStream> inputs,
                            const MergeOptions& options) {
    if (options.key.empty()) {
        throw Error(ErrorKind::invalid_argument, "", "merging needs a key column");
    }
    const auto [output, markers] = split_off_markers(inputs, options);
    arrow::FieldVector fields = output->fields();
    fields.insert(fields.end(), markers.begin(), markers.end());
    const auto schema = arrow::schema(fields, output->metadata());
    for (BatchStream& input : inputs) {
        input = respelt(input, *schema);
        for (const std::string& key : options.key) {
            require_column(*input.schema(), key, "key column", input.name());
        }
        require_marker_types(input, options);
        require_marker_beside_new_columns(input, *inputs.front().schema(), options);
    }
    Layout layout = make_layout(schema, *rule, options, inputs.back().name());
    layout.output = output;
    require_ordering(layout, *rule, options, inputs.subspan(1));
    return std::make_shared<Job>(Job{std::move(layout), std::move(rule), options});
}

inline BatchStream merge_streams(std::shared_ptr<const Rule> rule, std::vector<BatchStream> inputs,
                                 const MergeOptions& options) {
    const SharedJob job = plan_merge(std::move(rule), inputs, options);
    const std::string name = inputs.front().name();
    return {name, job->layout.output, lazily([job, inputs = std::move(inputs)] {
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

}  // namespace dredge::detail::columnar
