// Folds a stream of upserts into one file, merges the manifests, and reads the rows.
#include <dredge/iceberg/compact.hpp>
#include <dredge/iceberg/compact/manifests.hpp>
#include <dredge/iceberg/scan/rows.hpp>

#include "rewrite/iceberg/row_table.hpp"

#include <iostream>

namespace iceberg = dredge::iceberg;

int main() {
    dredge::test::IcebergRows source;
    for (std::int64_t id = 0; id < 5; ++id) {
        source.upsert({id, id + 1});
    }
    const dredge::AnyFs fs(source.memory);

    const iceberg::TableHandle table = iceberg::load_table(fs, iceberg::PathCatalog(fs), "/lake/rows");
    const iceberg::CompactionReport report = iceberg::compact(table, {.where = "p = 'a'"});
    iceberg::compact_manifests(table, dredge::AnyClock());
    const dredge::BatchStream rows = iceberg::read_rows(fs, table.reload(), {.columns = {"id"}});

    std::cout << report.files_in << " files became " << report.files_out << ", and " << report.delete_files_removed
              << " delete files went\n";
    return report.ok() && report.files_out == 1 && rows.to_table()->num_rows() == 6 ? 0 : 1;
}
