#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/footer.hpp>

#include <arrow/array/builder_primitive.h>
#include <arrow/json/from_string.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {

/// The `count` rows of a file whose "pandas" entry is `entry`. If that holds a named index as a mere range,
/// the index becomes a column, so that each label stays with its row.
inline BatchStream with_range_index(const BatchStream& rows, std::string_view entry, std::int64_t count) {
    JsonMembers pandas = json_members(entry);
    JsonMembers range = range_index_of(pandas);
    const std::string quoted = range["name"];
    const auto start = parse_integer<std::int64_t>(range["start"]);
    const auto stop = parse_integer<std::int64_t>(range["stop"]);
    const auto step = parse_integer<std::int64_t>(range["step"]).value_or(0);
    if (!quoted.starts_with('"') || !start || !stop || step == 0) {
        return rows;
    }
    // As for pandas, a range of another length is of some other file's rows.
    __extension__ using Wide = __int128;
    const Wide length = (Wide{*stop} - *start + step - (step > 0 ? 1 : -1)) / step;
    const auto name = unwrap(arrow::json::ScalarFromJSONString(arrow::utf8(), quoted), rows.name())->ToString();
    if (length != count || !rows.schema()->GetAllFieldIndices(name).empty()) {
        return rows;
    }
    std::vector<std::string_view> columns = json_parts(pandas["columns"]);
    const std::string column = json_object({{"name", quoted},
                                            {"field_name", quoted},
                                            {"pandas_type", R"("int64")"},
                                            {"numpy_type", R"("int64")"},
                                            {"metadata", "null"}});
    columns.emplace_back(column);
    pandas["columns"] = json_array(columns);
    pandas["index_columns"] = "[" + quoted + "]";

    Footer footer = footer_of(rows.schema()->metadata());
    footer[std::string(pandas_key)] = json_object(pandas);
    footer.erase(std::string(described_columns_key));
    arrow::FieldVector fields = rows.schema()->fields();
    fields.push_back(arrow::field(name, arrow::int64()));
    const auto schema = arrow::schema(fields, metadata_of(footer));
    return {rows.name(), schema,
            [rows, schema, step, label = Wide{*start}]() mutable -> std::shared_ptr<arrow::RecordBatch> {
                const auto batch = rows.next();
                if (!batch) {
                    return nullptr;
                }
                arrow::Int64Builder labels;
                for (std::int64_t row = 0; row < batch->num_rows(); ++row, label += step) {
                    check(labels.Append(static_cast<std::int64_t>(label)), rows.name());
                }
                arrow::ArrayVector arrays = batch->columns();
                arrays.push_back(unwrap(labels.Finish(), rows.name()));
                return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(arrays));
            }};
}

}  // namespace dredge::detail
