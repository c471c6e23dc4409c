#pragma once

#include <dredge/iceberg.hpp>

#include "core_models.hpp"

namespace pin {

static_assert(std::copyable<iceberg::Filter> && std::copyable<iceberg::Literal> && std::copyable<iceberg::ColumnTerm>);

PIN_FIELDS(iceberg::PartitionSummary, FIELD(has_null, bool), FIELD(has_nan, std::optional<bool>),
           FIELD(lower, std::optional<std::string>), FIELD(upper, std::optional<std::string>));
PIN_FIELDS(iceberg::EntryCounts, FIELD(added, std::optional<std::int64_t>),
           FIELD(existing, std::optional<std::int64_t>), FIELD(deleted, std::optional<std::int64_t>));
PIN_FIELDS(iceberg::Manifest, FIELD(path, std::string), FIELD(bytes, std::int64_t), FIELD(spec_id, std::int32_t),
           FIELD(holds_deletes, bool), FIELD(sequence_number, std::int64_t), FIELD(min_sequence_number, std::int64_t),
           FIELD(added_snapshot_id, std::optional<std::int64_t>), FIELD(first_row_id, std::optional<std::int64_t>),
           FIELD(files, iceberg::EntryCounts), FIELD(records, iceberg::EntryCounts),
           FIELD(partitions, std::vector<iceberg::PartitionSummary>));
PIN_FIELDS(iceberg::ColumnStatistics, FIELD(column_id, std::int32_t), FIELD(bytes, std::optional<std::int64_t>),
           FIELD(values, std::optional<std::int64_t>), FIELD(nulls, std::optional<std::int64_t>),
           FIELD(nans, std::optional<std::int64_t>), FIELD(lower, std::optional<std::string>),
           FIELD(upper, std::optional<std::string>));
PIN_FIELDS(iceberg::ContentFile, FIELD(content, iceberg::Content), FIELD(path, std::string),
           FIELD(recorded_path, std::string), FIELD(format, std::string), FIELD(spec_id, std::int32_t),
           FIELD(partition, std::vector<iceberg::Value>), FIELD(records, std::int64_t), FIELD(bytes, std::int64_t),
           FIELD(sequence_number, std::int64_t), FIELD(file_sequence_number, std::optional<std::int64_t>),
           FIELD(snapshot_id, std::optional<std::int64_t>), FIELD(first_row_id, std::optional<std::int64_t>),
           FIELD(split_offsets, std::vector<std::int64_t>), FIELD(columns, std::vector<iceberg::ColumnStatistics>),
           FIELD(equality_ids, std::vector<std::int32_t>), FIELD(referenced_file, std::string),
           FIELD(content_offset, std::optional<std::int64_t>), FIELD(content_bytes, std::optional<std::int64_t>));
PIN_FIELDS(iceberg::ReadOptions, FIELD(threads, std::size_t), FIELD(check_totals, bool));
PIN_FIELDS(iceberg::ScanOptions, FIELD(filter, iceberg::Filter), FIELD(snapshot, iceberg::SnapshotChoice),
           FIELD(with_statistics, bool), FIELD(count_skipped, bool), FIELD(read, iceberg::ReadOptions));
PIN_FIELDS(iceberg::ScanTask, FIELD(file, iceberg::ContentFile),
           FIELD(deletes, std::vector<std::shared_ptr<const iceberg::ContentFile>>));
PIN_FIELDS(iceberg::ScanCounts, FIELD(manifests, std::uint64_t), FIELD(partitions, std::optional<std::uint64_t>),
           FIELD(files, std::optional<std::uint64_t>), FIELD(bytes, std::optional<std::uint64_t>));
PIN_FIELDS(iceberg::ScanReport, FIELD(snapshot_id, std::optional<std::int64_t>),
           FIELD(skipped_by_summary, iceberg::ScanCounts), FIELD(skipped_by_partition, iceberg::ScanCounts),
           FIELD(skipped_by_statistics, iceberg::ScanCounts), FIELD(kept, iceberg::ScanCounts),
           FIELD(manifests_total, std::uint64_t), FIELD(manifests_read, std::uint64_t), FIELD(notices, Names));

inline void iceberg_manifests(const iceberg::Table& table, const iceberg::Snapshot& snapshot,
                              std::span<const iceberg::Manifest> manifests, const iceberg::ReadOptions& options) {
    using enum iceberg::Content;
    enumerators({data, position_deletes, equality_deletes, deletion_vector});
    static_assert(iceberg::to_string(data) == "data");
    returns<std::optional<std::int64_t>>(given<iceberg::EntryCounts>().live());

    returns<std::vector<iceberg::Manifest>>(iceberg::read_manifests(fs, table, snapshot));
    returns<std::vector<iceberg::Manifest>>(iceberg::read_manifests(fs, table, snapshot, options));
    const auto visit = [](iceberg::ContentFile&& /*file*/) {};
    iceberg::for_each_file(fs, table, manifests, visit);
    iceberg::for_each_file(fs, table, manifests, visit, options);
}

inline void iceberg_filters(const iceberg::Filter& left, const iceberg::Filter& right, const iceberg::Literal& value) {
    using iceberg::Filter;
    returns<Filter>(Filter());
    returns<Filter>(iceberg::parse_filter(text));
    returns<Filter>(Filter(left.expression()));
    returns<Filter>(left && right);
    returns<Filter>(left || right);
    returns<Filter>(!left);

    returns<iceberg::ColumnTerm>(iceberg::column(text));
    const iceberg::ColumnTerm term(text);
    returns<Filter>(term == value);
    returns<Filter>(term != value);
    returns<Filter>(term < value);
    returns<Filter>(term <= value);
    returns<Filter>(term > value);
    returns<Filter>(term >= value);
    returns<Filter>(term.in({"text", string, text, 0.5, 1, number, flag, given<Time>(), std::chrono::sys_days{}}));
    returns<Filter>(term.in(given<std::vector<iceberg::Literal>>()));
    returns<Filter>(term.between(value, value));
    returns<Filter>(term.starts_with(text));
    returns<Filter>(term.is_null());
    returns<Filter>(term.is_nan());
}

inline void iceberg_scans(const iceberg::Table& table, const iceberg::ScanOptions& options) {
    returns<iceberg::ScanReport>(iceberg::plan_scan(fs, table, options, [](iceberg::ScanTask&& /*task*/) {}));
    returns<std::optional<std::uint64_t>>(given<iceberg::ScanReport>().files_total());
}

}  // namespace pin
