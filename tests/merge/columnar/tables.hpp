#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/json_values.hpp>

#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include <algorithm>
#include <string>
#include <vector>

// Small Arrow tables from and to JSON text.
namespace dredge::test {

using Lines = std::vector<std::string>;

/// `rows` is a JSON list of rows, each a list of values.
inline std::shared_ptr<arrow::Table> table_of(const arrow::FieldVector& fields, const std::string& rows) {
    const auto array =
        detail::unwrap(arrow::json::ArrayFromJSONString(arrow::struct_(fields), rows), "the test's rows");
    return arrow::Table::FromRecordBatches({arrow::RecordBatch::FromStructArray(array).ValueOrDie()}).ValueOrDie();
}

inline BatchStream stream_of(const std::string& name, const arrow::FieldVector& fields, const std::string& rows) {
    return {name, table_of(fields, rows)};
}

/// Each row as a JSON list of its values. Every batch is checked to be valid.
inline Lines rows_of(const BatchStream& stream) {
    Lines rows;
    while (const auto batch = stream.next()) {
        detail::check(batch->ValidateFull(), stream.name());
        const auto columns = detail::json_values::plain_columns(*batch);
        for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
            std::string& text = rows.emplace_back();
            for (const auto& column : columns) {
                text += text.empty() ? '[' : ',';
                detail::json_values::append_value(text, column, row);
            }
            text += ']';
        }
    }
    return rows;
}

inline Lines sorted_rows_of(const BatchStream& stream) {
    Lines rows = rows_of(stream);
    std::ranges::sort(rows);
    return rows;
}

}  // namespace dredge::test
