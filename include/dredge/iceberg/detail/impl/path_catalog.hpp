#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/commit/path_table.hpp>
#include <dredge/iceberg/path_catalog.hpp>

namespace dredge::iceberg {

DREDGE_INLINE void commit_to_path_table(const AnyFs& fs, const Table& base, const Commit& commit) {
    detail::commit_next_version(fs, base, detail::MetadataEdit(detail::reread(fs, base), base).apply(commit));
}

}  // namespace dredge::iceberg
