#pragma once

#include <dredge/codec/csv.hpp>
#include <dredge/codec/detail/text/csv_reader.hpp>
#include <dredge/core/detail/linkage.hpp>

#include <string_view>

namespace dredge {

DREDGE_INLINE BatchStream read_csv(const AnyFs& fs, std::string_view path, const RowOptions& options) {
    detail::CsvFiles files(options);
    files.survey({fs, path});
    return files.open({fs, path});
}

}  // namespace dredge
