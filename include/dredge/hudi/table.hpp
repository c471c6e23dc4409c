#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/hudi/table_types.hpp>

#include <string_view>

// What a Hudi table holds: its settings, timeline and file groups. To read rows, see <dredge/hudi/read.hpp>.
namespace dredge::hudi {

/// Reads the properties and the timeline, and lists the data files. It opens none of them, and works
/// on a table whose merge strategy or features `read` would refuse.
///
/// Throws `not_found` if `path` is not a Hudi table or `as_of` has been cleaned away, and `unsupported`
/// unless its version is 6, 8 or 9.
[[nodiscard]] Table open_table(const AnyFs& fs, std::string_view path, const OpenOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path, const OpenOptions& options = {}) {
    return open_table(AnyFs(fs), path, options);
}

/// Throws `refused` for an output in a Hudi table's folder, where it could be taken for one of the table's files.
void require_not_in_table(const AnyFs& fs, std::string_view path);

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/table.hpp>
#endif
