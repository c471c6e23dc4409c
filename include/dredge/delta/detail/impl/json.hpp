#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/size.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/commit/actions_json.hpp>
#include <dredge/delta/json.hpp>
#include <dredge/table/detail/filter/value_json.hpp>

#include <cstddef>

namespace dredge::delta {

namespace detail {

inline JsonValue statistics_json(const ScannedFile& file) {
    JsonValue columns = JsonValue::object();
    for (const ColumnStatistics& known : file.statistics) {
        columns[known.column.name()] = {{"min", sql::detail::value_json(known.column.type, known.lower)},
                                        {"max", sql::detail::value_json(known.column.type, known.upper)},
                                        {"nulls", or_null(known.nulls)}};
    }
    return {{"rows", or_null(file.rows)}, {"tight_bounds", file.has_tight_bounds}, {"columns", std::move(columns)}};
}

inline JsonValue file_json(const ScannedFile& file, const TableSchema& schema) {
    JsonValue partition = JsonValue::object();
    for (std::size_t i = 0; i < file.partition.size(); ++i) {
        const sql::Field& field = schema.fields[schema.partition_fields[i]];
        partition[field.name] = sql::detail::value_json(field.type, file.partition[i]);
    }
    return {{"path", file.path},
            {"bytes", file.file.bytes},
            {"partition", std::move(partition)},
            {"stats", file.details.stats.empty() ? JsonValue() : statistics_json(file)},
            {"deleted_rows", file.deleted_rows},
            {"tags", object_of(file.details.tags)},
            {"base_row_id", or_null(file.details.base_row_id)},
            {"default_row_commit_version", or_null(file.details.default_row_commit_version)}};
}

}  // namespace detail

DREDGE_INLINE JsonValue as_json(const Scan& scan) {
    JsonValue files = JsonValue::array();
    for (const std::size_t position : scan.files()) {
        files.push_back(detail::file_json(scan.describe(position), scan.schema()));
    }
    return {{"version", scan.snapshot().version},
            {"files_total", scan.snapshot().files.size()},
            {"files", std::move(files)}};
}

DREDGE_INLINE JsonValue as_json(const Snapshot& snapshot) {
    SizeSpread spread;
    std::size_t with_vectors = 0;
    for (const DataFile& file : snapshot.files) {
        spread.add(file.bytes);
        with_vectors += file.deletion_vector == nullptr ? 0 : 1;
    }
    const Protocol& protocol = snapshot.protocol;
    JsonValue sizes = JsonValue::array();
    for (const SizeSpread::Band& band : spread.bands) {
        sizes.push_back({{"from_bytes", band.from_bytes}, {"files", band.files}, {"bytes", band.bytes}});
    }
    return {{"version", snapshot.version},
            {"files", snapshot.files.size()},
            {"bytes", snapshot.bytes()},
            {"files_with_deletion_vectors", with_vectors},
            {"id", snapshot.metadata.id},
            {"protocol",
             {{"min_reader_version", protocol.min_reader_version},
              {"min_writer_version", protocol.min_writer_version},
              {"reader_features", protocol.reader_features},
              {"writer_features", protocol.writer_features}}},
            {"partition_columns", snapshot.metadata.partition_columns},
            {"properties", snapshot.metadata.properties},
            {"file_sizes", sizes}};
}

DREDGE_INLINE JsonValue as_json(const Versions& report) {
    JsonValue versions = JsonValue::array();
    for (const VersionStatus& status : report.versions) {
        versions.push_back({{"version", status.version},
                            {"timestamp", status.timestamp ? JsonValue(format_time(*status.timestamp)) : JsonValue()},
                            {"readable", status.readable()},
                            {"reason", status.readable() ? JsonValue() : JsonValue(status.problem)},
                            {"missing_files", status.missing_files}});
    }
    return {{"versions", versions}};
}

}  // namespace dredge::delta
