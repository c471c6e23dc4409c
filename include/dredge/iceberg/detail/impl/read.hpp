#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/data/row_source.hpp>
#include <dredge/iceberg/detail/data/uuid_text.hpp>
#include <dredge/iceberg/scan/rows.hpp>
#include <dredge/rewrite/read.hpp>

#include <memory>
#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE BatchStream read_rows(const AnyFs& fs, const Table& table, const RowOptions& options) {
    const auto source = std::make_shared<detail::RowSource>(fs, table, options);
    rewrite::TableFiles files = detail::files_with(fs, table, source->fields());
    files.forgives_stray_deletes = true;
    files.amend = [source](const rewrite::Input& input) { return source->amend(input); };
    const BatchStream rows =
        rewrite::read_rows(std::move(files), source->take_inputs(),
                           {.filter = options.filter, .columns = options.columns, .threads = options.read.threads});
    return options.uuids_as_text ? detail::with_spelt_uuids(rows) : rows;
}

}  // namespace dredge::iceberg
