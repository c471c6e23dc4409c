#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/parts.hpp>
#include <dredge/codec/detail/text/from_text.hpp>
#include <dredge/codec/detail/text/models.hpp>

#include <arrow/array/builder_binary.h>

#include <memory>
#include <string>
#include <vector>

// The columns that Hive partition folders stand for.
namespace dredge::detail {

/// Those of the partition folders at the end of `folder` that are columns of `like`, as in "orders/day=1".
inline std::vector<Partition> partitions_named_in(std::string_view folder, const arrow::FieldVector& like) {
    std::vector<Partition> partitions;
    for (folder = without_final_slashes(folder); const auto partition = partition_of(base_name(folder));
         folder = parent_path(folder)) {
        if (match_names(like, {arrow::field(partition->name, arrow::utf8())}, folder).front()) {
            partitions.push_back(*partition);
        }
    }
    return partitions;
}

inline ArrayResult partition_values(const std::shared_ptr<arrow::Array>& texts, const arrow::Field& model) {
    const auto type = bare_type(model.type());
    if (arrow::is_binary(type->id())) {
        return arrow::compute::Cast(*texts, type);  // A folder's name holds bytes as they are.
    }
    if (!texts->ValidateFull().ok()) {
        return arrow::Status::Invalid("a value is not UTF-8");
    }
    return from_text(texts, model);
}

/// One row for each of `parts`, with its partition values.
inline std::shared_ptr<arrow::RecordBatch> partition_rows(const std::vector<PartFile>& parts,
                                                          const arrow::FieldVector& like, std::string_view folder) {
    arrow::FieldVector fields;
    for (const Partition& partition : parts.front().partitions) {
        fields.push_back(arrow::field(partition.name, arrow::utf8()));
    }
    const arrow::FieldVector models = models_for(fields, like, folder);
    arrow::ArrayVector columns;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        arrow::StringBuilder builder;
        for (const PartFile& part : parts) {
            const auto& value = part.partitions[i].value;
            check(value ? builder.Append(*value) : builder.AppendNull(), folder);
        }
        const auto texts = unwrap(builder.Finish(), folder);
        TypeGuess guess(/*identifies=*/true);
        guess.see(texts);
        const auto model = gives_type(models[i]) ? models[i] : guess.field(fields[i]->name());
        const ArrayResult values = partition_values(texts, *model);
        if (!values.ok()) {
            throw Error(
                ErrorKind::invalid_argument, folder,
                "in the partition folders of " + in_quotes(fields[i]->name()) + ": " + values.status().message());
        }
        columns.push_back(*values);
        fields[i] = field_like(*model, fields[i]->name());
    }
    return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(parts), columns);
}

/// `rows` with the columns of the one row `partition`, except those that it has itself.
inline BatchStream with_partition(const BatchStream& rows, const arrow::RecordBatch& partition) {
    arrow::FieldVector fields = rows.schema()->fields();
    const auto matches = match_names(fields, partition.schema()->fields(), rows.name());
    arrow::ScalarVector values;
    for (std::size_t i = 0; i < matches.size(); ++i) {
        if (!matches[i]) {
            fields.push_back(partition.schema()->fields()[i]);
            values.push_back(unwrap(partition.columns()[i]->GetScalar(0), rows.name()));
        }
    }
    const auto schema = arrow::schema(fields, rows.schema()->metadata());
    return {rows.name(), schema, [rows, schema, values]() -> std::shared_ptr<arrow::RecordBatch> {
                const auto batch = rows.next();
                if (!batch) {
                    return nullptr;
                }
                arrow::ArrayVector columns = batch->columns();
                for (const auto& value : values) {
                    columns.push_back(unwrap(arrow::MakeArrayFromScalar(*value, batch->num_rows()), rows.name()));
                }
                return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
            }};
}

}  // namespace dredge::detail
