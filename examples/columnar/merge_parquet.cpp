#include <dredge/codec/parquet.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/merge/columnar.hpp>

#include <arrow/json/from_string.h>

#include <iostream>

namespace {

void write_orders(const dredge::MemoryFs& fs, const std::string& path, const std::string& json_rows) {
    const auto row = arrow::struct_({{"id", arrow::int64()}, {"ts", arrow::int64()}, {"status", arrow::utf8()}});
    const auto batch = *arrow::RecordBatch::FromStructArray(*arrow::json::ArrayFromJSONString(row, json_rows));
    dredge::write_parquet(fs, path, {path, *arrow::Table::FromRecordBatches({batch})});
}

}  // namespace

int main() {
    const dredge::MemoryFs fs;
    write_orders(fs, "orders.parquet", R"([[1, 10, "open"], [2, 10, "open"]])");
    write_orders(fs, "monday.parquet", R"([[1, 12, "paid"], [2, 9, "late"], [3, 11, "open"]])");

    constexpr dredge::Merger<dredge::EventTime<"ts">> merger;
    const dredge::BatchStream merged =
        dredge::merge_batches(merger, dredge::read_parquet(fs, "orders.parquet"),
                              {dredge::read_parquet(fs, "monday.parquet")}, {.key = {"id"}});
    const std::uint64_t rows = dredge::write_parquet(fs, "orders.parquet", merged);

    std::cout << dredge::read_parquet(fs, "orders.parquet").to_table()->ToString();
    return rows == 3 ? 0 : 1;
}
