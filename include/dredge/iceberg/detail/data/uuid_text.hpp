#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/type_notes.hpp>
#include <dredge/iceberg/detail/common.hpp>
#include <dredge/table/sql/value.hpp>

#include <arrow/array.h>
#include <arrow/builder.h>

#include <memory>
#include <string>
#include <utility>

namespace dredge::iceberg::detail {

/// `type` is that of `data`, but for strings in place of UUIDs.
inline std::shared_ptr<arrow::ArrayData> with_spelt_uuids(const std::shared_ptr<arrow::ArrayData>& data,
                                                          const std::shared_ptr<arrow::DataType>& type) {
    if (data->type->Equals(type)) {
        return data;
    }
    std::shared_ptr<arrow::ArrayData> copy = data->Copy();
    if (type->id() != arrow::Type::STRING) {
        copy->type = type;
        for (int i = 0; auto& child : copy->child_data) {
            child = with_spelt_uuids(child, type->field(i++)->type());
        }
        return copy;
    }
    copy->type = arrow::fixed_size_binary(sql::detail::uuid_bytes);
    arrow::StringBuilder texts;
    for (const auto bytes : arrow::FixedSizeBinaryArray(copy)) {
        check(bytes ? texts.Append(sql::format_value({sql::TypeKind::uuid}, std::string(*bytes))) : texts.AppendNull(),
              "");
    }
    return unwrap(texts.Finish(), "")->data();
}

/// The same rows, with each UUID at any depth as its usual text.
inline BatchStream with_spelt_uuids(const BatchStream& batches) {
    arrow::FieldVector fields = batches.schema()->fields();
    for (auto& field : fields) {
        field = changed_throughout(field, [](const std::shared_ptr<arrow::Field>& each) {
            return meaning_of(*each) == "UUID" ? each->WithType(arrow::utf8())->RemoveMetadata() : each;
        });
    }
    const auto schema = arrow::schema(std::move(fields), batches.schema()->metadata());
    return {batches.name(), schema, [batches, schema]() -> std::shared_ptr<arrow::RecordBatch> {
                const std::shared_ptr<arrow::RecordBatch> batch = batches.next();
                if (!batch) {
                    return nullptr;
                }
                arrow::ArrayDataVector columns = batch->column_data();
                for (int i = 0; auto& column : columns) {
                    column = with_spelt_uuids(column, schema->field(i++)->type());
                }
                return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
            }};
}

}  // namespace dredge::iceberg::detail
