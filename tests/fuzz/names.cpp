#include <dredge/delta/detail/log/log_name.hpp>
#include <dredge/delta/detail/log/table_paths.hpp>
#include <dredge/hudi/detail/slicing.hpp>
#include <dredge/iceberg/detail/metadata/discovery.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

void require_inside(const dredge::detail::PlacedPath& placed) {
    require(placed.place != dredge::detail::Place::inside || detail::stays_inside(placed.path),
            "a path inside the table cannot leave it");
}

void file_names(std::string_view input) {
    std::ignore = delta::detail::parse_log_name(input);
    std::ignore = delta::detail::companion_owner(input);
    std::ignore = delta::detail::z85_uuid(input);
    std::ignore = iceberg::detail::path_version(input);
    std::ignore = iceberg::detail::catalog_serial(input);
    std::ignore = hudi::detail::parse_file_name(std::string(input), 1);
    std::ignore = hudi::detail::parse_instant_name(input);
    for (const char* table : {"/lake/t", "s3://lake/t"}) {
        delta::detail::TablePaths paths(table);
        is_accepted([&] { require_inside(paths.of_data(input)); });
    }
}

std::vector<std::string> name_seeds() {
    return {"00000000000000000010.checkpoint.0000000001.0000000002.parquet",
            "00000000000000000010.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json",
            "00000000000000000001.00000000000000000005.compacted.json",
            ".00000000000000000003.json.crc",
            "^-aqEH.-t@S}K{vb[*k^",
            "v12.gz.metadata.json",
            "00003-5b8a3c1e.metadata.json.gz",
            "day=1/f1-0_1-2-3_20250331180000123.parquet",
            ".f1-0_20250331180000123.log.2_1-0-1",
            "20250331180000123_20250331180001000.deltacommit",
            "20250331180000123.compaction.requested",
            "file:/lake/t/a%20b/../%2e%2e/c.parquet",
            "s3a://lake/t//x=1/./c.parquet"};
}

const Registration name_target("file_names", {file_names, name_seeds});

}  // namespace
}  // namespace dredge::fuzz
