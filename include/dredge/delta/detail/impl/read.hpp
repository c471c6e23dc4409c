#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/data/inputs.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/read.hpp>
#include <dredge/rewrite/read.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace dredge::delta {

DREDGE_INLINE RowSet read_deleted_rows(const Table& table, const ScannedFile& file) {
    return detail::read_vector(table.state().log().fs(), table.path(), file.file, file.details.vector_bytes);
}

DREDGE_INLINE BatchStream read_rows(const Table& table, const ReadOptions& options) {
    const detail::Log& log = table.state().log();
    const Scan scan(table, options.scan);
    detail::TablePaths paths(table.path());
    std::vector<rewrite::Input> inputs;
    for (const std::size_t position : scan.files()) {
        const detail::PlacedPath placed = paths.of_data(scan.snapshot().files[position].path);
        detail::require_in_reach(placed, table.path());
        inputs.push_back(detail::input_of(scan, position, placed.path));
        inputs.back().record = detail::record_of(scan, position);
    }
    std::ranges::stable_sort(inputs, {}, &rewrite::Input::arrived);
    const auto interpreter = std::make_shared<const detail::FileInterpreter>(table.path(), scan.snapshot().metadata);
    const auto amend = [fs = log.fs(), interpreter](const rewrite::Input& input) {
        return detail::amendments_of(fs, *interpreter, detail::RecordedFile(input, interpreter->table()), true);
    };
    return rewrite::read_rows({log.fs(), table.path(), scan.schema().fields, scan.schema().matches_ids, amend},
                              std::move(inputs),
                              {.filter = options.scan.filter, .columns = options.columns, .threads = log.threads()});
}

}  // namespace dredge::delta
