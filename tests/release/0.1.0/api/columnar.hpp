#pragma once

#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/merge/columnar.hpp>

#include "merge_models.hpp"

namespace pin {

PIN_FIELDS(MergeOptions, FIELD(key, Names), FIELD(order_by, Names), FIELD(partial, bool),
           FIELD(deleted_column, std::optional<std::string>), FIELD(memory_budget_bytes, std::uint64_t),
           FIELD(spill_folder, std::string), FIELD(threads, std::size_t));

static_assert(std::same_as<BatchStream::Next, std::function<std::shared_ptr<arrow::RecordBatch>()>>);
static_assert(std::copyable<BatchStream> && std::copyable<ArrowValue>);

inline void batch_streams(const BatchStream& stream) {
    takes<BatchStream>({string, given<std::shared_ptr<arrow::Schema>>(), given<BatchStream::Next>()});
    takes<BatchStream>({string, given<std::shared_ptr<arrow::RecordBatchReader>>()});
    takes<BatchStream>({string, given<std::shared_ptr<arrow::Table>>()});
    returns<const std::string&>(stream.name());
    returns<const std::shared_ptr<arrow::Schema>&>(stream.schema());
    returns<std::shared_ptr<arrow::RecordBatch>>(stream.next());
    returns<std::shared_ptr<arrow::Table>>(stream.to_table());
    returns<std::shared_ptr<arrow::RecordBatchReader>>(stream.to_reader());

    returns<BatchStream>(read_parquet(fs, text));
    returns<BatchStream>(read_parquet(fs, text, count));
    returns<std::uint64_t>(write_parquet(fs, text, stream));
    returns<std::uint64_t>(write_parquet(fs, text, stream, count));
    returns<std::uint64_t>(write_json_lines(fs, text, stream));
    returns<std::uint64_t>(write_json_lines(fs, text, stream, count));
}

inline void arrow_values(const ArrowValue& left, const ArrowValue& right) {
    takes<ArrowValue>({});
    takes<ArrowValue>(std::nullopt);
    takes<ArrowValue>(flag);
    takes<ArrowValue>(number);
    takes<ArrowValue>(0.5);
    takes<ArrowValue>(text);
    takes<ArrowValue>(given<std::optional<std::int64_t>>());

    returns<bool>(left.has_value());
    returns<bool>(left.is_int32());
    returns<const ArrowValue::Data&>(left.data());
    returns<ArrowValue>(ArrowValue(left.source()));
    returns<std::int64_t>(left.as<std::int64_t>());
    returns<std::optional<std::string>>(left.as<std::optional<std::string>>());
    returns<std::weak_ordering>(left <=> right);
    returns<bool>(left == right);
    returns<ArrowValue>(left + right);
}

inline void arrow_rows(const ArrowRow<Fields<"ts">>& row) {
    static_assert(ArrowRow<Fields<"ts">>::record_type == RecordType::arrow_row);
    returns<bool>(row.has(field<"ts">));
    returns<bool>(row.is_delete());
    returns<ArrowValue>(row[field<"ts">]);
    returns<ArrowValue>(row[row.order_by().front()]);
}

inline void columnar_merges(const BatchStream& base, const std::vector<BatchStream>& changes,
                            const MergeOptions& options) {
    returns<BatchStream>(merge_batches(Merger<OwnEmptyPolicy>{}, base, changes, options));
    returns<BatchStream>(merge_batches(Merger<OwnPolicy>{}, base, changes, options));
    returns<BatchStream>(merge_batches(Merger<OwnPolicyWithSettings>{}, base, changes, options, given<OwnSettings>()));
    returns<BatchStream>(merge_batches(Merger<EventTime<>>{}, base, changes, options));
    returns<BatchStream>(merge_batches(Merger<PerField<rule::Sum<"total">>>{}, base, changes, options));
}

}  // namespace pin
