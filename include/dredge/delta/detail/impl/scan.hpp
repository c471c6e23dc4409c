#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/scan/pruner.hpp>
#include <dredge/delta/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace dredge::delta {

DREDGE_INLINE Scan::Scan(const Table& table, const ScanOptions& options) {
    SnapshotOptions wanted = options.snapshot;
    wanted.details = true;
    snapshot_ = load_snapshot(table, wanted);
    interpreter_ = std::make_shared<const detail::FileInterpreter>(table.path(), snapshot_.metadata);
    const detail::Pruner pruner(*interpreter_, options.filter, snapshot_.protocol);
    if (pruner.has_computed_part()) {
        snapshot_.notices.emplace_back("A part of the filter computes with a column, so that part rules out no file.");
    }
    constexpr std::size_t slice = 4096;
    const std::size_t count = snapshot_.files.size();
    std::vector<char> is_kept(count, 1);
    detail::parallel_for(pruner.keeps_all() ? 0 : (count + slice - 1) / slice, table.state().log().threads(),
                         [&](std::size_t n) {
                             for (std::size_t i = n * slice; i < std::min(count, (n + 1) * slice); ++i) {
                                 is_kept[i] = pruner.may_match(*snapshot_.details[i]) ? 1 : 0;
                             }
                         });
    for (std::size_t i = 0; i < count; ++i) {
        if (is_kept[i] != 0) {
            files_.push_back(i);
        }
    }
}

DREDGE_INLINE const TableSchema& Scan::schema() const { return interpreter_->schema(); }

DREDGE_INLINE ScannedFile Scan::describe(std::size_t position) const {
    ScannedFile result{.file = snapshot_.files.at(position), .details = *snapshot_.details[position]};
    result.path = detail::TablePaths(interpreter_->table()).of_data(result.file.path).path;
    result.deleted_rows = detail::deleted_rows_of(result.file);
    for (const std::size_t field : schema().partition_fields) {
        result.partition.push_back(
            interpreter_->partition_value(result.details.partition_values, schema().fields[field], result.path));
    }
    detail::FileStatistics statistics = interpreter_->statistics_of(result.details);
    result.rows = statistics.rows;
    result.has_tight_bounds = statistics.has_tight_bounds;
    for (auto& [id, column] : statistics.columns) {
        result.statistics.push_back({interpreter_->fields().schema.columns[static_cast<std::size_t>(id)], column.nulls,
                                     std::move(column.lower), std::move(column.upper)});
    }
    return result;
}

}  // namespace dredge::delta
